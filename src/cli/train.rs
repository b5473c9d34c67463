use std::{
    collections::BTreeMap,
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
    learn::{
        fit::svm::DEFAULT_C,
        report,
        train::{Options, Part, TrainingSet, train, write_features},
    },
    model::Model,
};

#[derive(clap::Args)]
pub struct Args {
    /// The model file to write
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,
    /// The SVM's penalty on training errors; lower it when labels are noisy
    #[arg(long, value_name = "C", default_value_t = DEFAULT_C, value_parser = penalty)]
    penalty: f64,
    /// Folds of cross-validation; 0 skips it
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = folds)]
    folds: usize,
    /// Use the sparse solver even for a sentence model that linfa-svm can fit; it is quicker
    #[arg(long)]
    sparse: bool,
    /// Also write each row's label and features as JSON Lines; this holds note text
    #[arg(long, value_name = "FILE")]
    features: Option<PathBuf>,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    training: TrainingArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let files = &args.training.input.files;
    let destination = Destination::check(&args.out, Readers::Usual, files)?;
    let features_file = Destination::check_if_given(args.features, Readers::Owner, files)?;
    let lexicon = args.training.load_lexicon()?;
    let sheet = args.training.sheet();
    let cases = read_cases(&sheet, files, args.training.input.options())?.cases;
    let set = TrainingSet::new(&lexicon, &cases, &steps::show("Finding features".to_owned()))?;
    if let Some(file) = features_file {
        file.save(|out| write_features(out, &lexicon, &cases))?;
    }
    drop(cases);
    if let [first, ..] = &set.without_keyword[..] {
        eprintln!(
            "Left out for having no smoking for the model to date: {} (the first is {first}). \
             Rules settle denials and other people. For the rest, add keywords with --lexicon \
             or, if these are values of a form field, give --field.",
            set.without_keyword.len()
        );
    }

    let options = Options { c: args.penalty, folds: args.folds, sparse: args.sparse };
    let mut model = Model::empty(&args.training.language);
    let mut summaries = BTreeMap::new();
    for (part, examples) in set.parts {
        let progress = steps::show(format!("Fitting the {} model", part.name()));
        let (linear, summary) = train(part, examples, options, &progress)?;
        match part {
            Part::Sentence => model.sentence = Some(linear),
            Part::Field => model.field = Some(linear),
        }
        summaries.insert(part, summary);
    }
    destination.save(|out| model.write_json(out))?;

    let out = &mut stdout().lock();
    if args.json {
        writeln!(out, "{}", serde_json::to_string(&summaries)?)?;
    } else {
        summaries.iter().try_for_each(|(part, it)| report::text::training(out, *part, it))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn penalty(typed: &str) -> Result<f64, &'static str> {
    typed.parse().ok().filter(|c| (0.001..=1000.0).contains(c)).ok_or("use 0.001 to 1000")
}

fn folds(typed: &str) -> Result<usize, &'static str> {
    typed.parse().ok().filter(|folds| matches!(folds, 0 | 2..=100)).ok_or("use 0, or 2 to 100")
}
