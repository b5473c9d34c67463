use std::{
    io::{Write, stdout},
    path::PathBuf,
    process::ExitCode,
};

use super::{
    args::{InputArgs, LabelledArgs, LanguageArgs, read_cases},
    saving::{Destination, Readers},
    steps,
};
use crate::{
    classify::{Classifier, Settings},
    domain::Field,
    learn::{cases::Sheet, compare::compare, report, score::Costs},
    model::Model,
};

#[derive(clap::Args)]
#[command(mut_arg("files", |files| files
    .value_names(["TRAIN", "TEST"])
    .num_args(2)
    .required(true)
    .action(clap::ArgAction::Set)
    .help("The labelled form fields to train on, and those to test on")))]
pub struct Args {
    /// Save the SVM with the lowest error cost as this model file
    #[arg(long, value_name = "MODEL")]
    out: Option<PathBuf>,
    /// A TOML file of error costs [default: those of Caccamisi et al.]
    #[arg(long, value_name = "FILE")]
    costs: Option<PathBuf>,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    /// Also write the results as a web page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// The column of TRAIN that says how often each text occurred [default: its rows are counted]
    #[arg(long, value_name = "COLUMN", help_heading = "Labels")]
    frequency: Option<String>,
    #[command(flatten)]
    labelled: LabelledArgs,
    #[command(flatten)]
    language: LanguageArgs,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let files = &args.input.files;
    let model_file = Destination::check_if_given(args.out, Readers::Usual, files)?;
    let page = Destination::check_if_given(args.html, Readers::Usual, files)?;
    let costs = Costs::load(args.costs.as_deref())?;
    let lexicon = args.language.lexicon()?;
    let LanguageArgs { language, lexicon: site } = args.language;
    let settings = Settings { language, lexicon: site, quit_months: Some(0), model: None };
    let classifier = Classifier::load(&settings)?;

    let mut sheet = args.labelled.sheet();
    sheet.field.get_or_insert(Field::Smoking);
    let (train_file, test_file) = files.split_at(1);
    let counted = Sheet { count: args.frequency, ..sheet.clone() };
    let train = read_cases(&counted, train_file, args.input.options())?.cases;
    let test = read_cases(&sheet, test_file, args.input.options())?.cases;

    let progress = steps::show("Fitting and testing models".to_owned());
    let comparison = compare(&train, &test, &lexicon, &classifier, &costs, &progress)?;
    drop(progress);

    if let Some(file) = model_file {
        let field = Some(comparison.best_svm.clone());
        file.save(|out| Model { field, ..Model::empty(&settings.language) }.write_json(out))?;
    }
    if let Some(page) = page {
        let [train, test] = [train_file, test_file].map(report::names);
        let subject = format!("Trained on {train} and tested on {test}");
        page.save(|out| out.write_all(report::html::comparison(&comparison, &subject).as_bytes()))?;
    }
    let out = &mut stdout().lock();
    if args.json {
        writeln!(out, "{}", serde_json::to_string(&comparison)?)?;
    } else {
        report::text::comparison(out, &comparison)?;
    }
    Ok(ExitCode::SUCCESS)
}
