use std::{
    io::{Write, stdout},
    path::PathBuf,
    process::ExitCode,
};

use super::{
    args::{TrainingArgs, read_cases},
    saving::{Destination, Readers},
    steps,
};
use crate::{
    domain::Field,
    learn::{cases::Sheet, compare::compare, report, score::Costs},
};

#[derive(clap::Args)]
#[command(mut_arg("gold", |gold| gold
    .required(true)
    .help("The column of right labels; rows where it is empty are left out")))]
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
    #[command(flatten)]
    training: TrainingArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let files = &args.training.input.files;
    let model_file = Destination::check_if_given(args.out, Readers::Owner, files)?;
    let page = Destination::check_if_given(args.html, Readers::Usual, files)?;
    let costs = Costs::load(args.costs.as_deref())?;
    let classifier = args.training.load(Some(0))?;

    let mut sheet = args.training.sheet()?.expect("--gold is required");
    sheet.field.get_or_insert(Field::Smoking);
    let (train_file, test_file) = files.split_at(1);
    let read = |sheet: &Sheet, file| read_cases(sheet, file, args.training.input.options());
    let train = read(&sheet, train_file)?.cases;
    let test = read(&Sheet { count: None, ..sheet }, test_file)?.cases;

    let progress = steps::show("Fitting and testing models".to_owned());
    let comparison = compare(&train, &test, &classifier, &costs, &progress)?;
    drop(progress);

    if let Some(file) = model_file {
        file.save(|out| comparison.best_svm.write_json(out))?;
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
