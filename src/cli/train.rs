use std::{
    io::{Write, stdout},
    path::PathBuf,
    process::ExitCode,
};

use super::{
    args::{TrainingArgs, read_cases},
    reviewed,
    saving::{Destination, Readers},
    steps,
};
use crate::{
    learn::{
        fit::svm::DEFAULT_C,
        report,
        train::{Options, privacy::FEWEST_PATIENTS, train, write_features},
    },
    review,
};

#[derive(clap::Args)]
pub struct Args {
    /// The model file to write; only its owner can read it
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,
    /// The SVM's penalty on training errors; lower it when labels are noisy
    #[arg(long, value_name = "C", default_value_t = DEFAULT_C, value_parser = penalty)]
    penalty: f64,
    /// Folds of cross-validation; 0 skips it
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = folds)]
    folds: usize,
    /// A quit is past after this many months in the gold labels [default: 12 for en, 0 for sv]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=1200))]
    quit_months: Option<u32>,
    /// With no shipped model to add to, use the sparse solver and not linfa-svm; it is quicker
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
    let destination = Destination::check(&args.out, Readers::Owner, files)?;
    let features_file = Destination::check_if_given(args.features, Readers::Owner, files)?;
    let shipped = args.training.load(args.quit_months)?;
    let cases = match args.training.sheet()? {
        Some(sheet) => read_cases(&sheet, files, args.training.input.options())?.cases,
        None => {
            let taught = review::for_training(&reviewed::read(&args.training.input, &shipped)?)?;
            notice!(
                "Labelled notes: {}; copies of them in other charts: {}; left out as the random sample: {}",
                taught.cases.len() - taught.copies,
                taught.copies,
                taught.held_out
            );
            taught.cases
        }
    };
    if cases.iter().any(|case| case.note.patient_id.expose().is_empty()) {
        notice!(
            "Rows with no patient_id count as one patient each, so a name in {FEWEST_PATIENTS} or \
             more of them can enter the model."
        );
    }

    let options = Options { c: args.penalty, folds: args.folds, sparse: args.sparse };
    let (model, summaries) = train(&shipped, &cases, options, &steps::show("Training".to_owned()))?;
    if let Some(file) = features_file {
        let trained = shipped.with_site(model.clone())?;
        file.save(|out| write_features(out, &trained, &shipped, &cases))?;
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
