use std::{
    io::{BufWriter, Write, stdout},
    path::PathBuf,
    process::ExitCode,
};

use serde::Serialize;

use super::{
    args::{ClassifierArgs, InputArgs, LabelledArgs, label_name, read_cases},
    saving::{Destination, Readers},
    steps,
};
use crate::{
    domain::Label,
    learn::{
        cases::Sheet,
        evaluate::{Evaluation, Evaluator, Mistake, Predictor},
        report,
        score::Costs,
    },
};

#[derive(clap::Args)]
pub struct Args {
    /// Score this column of labels instead of the classifier
    #[arg(long, value_name = "COLUMN")]
    predicted: Option<String>,
    /// Score the lexicon's rules alone, with no model
    #[arg(long, conflicts_with = "predicted")]
    rules_only: bool,
    /// Count a predicted label as another, such as smoker=current_smoker; repeatable
    #[arg(long, value_name = "PREDICTED=LABEL", value_parser = label_pair)]
    score_as: Vec<(Label, Label)>,
    /// Also give the accuracy for each value of this column
    #[arg(long, value_name = "COLUMN")]
    by: Option<String>,
    /// A TOML file of error costs [default: those of Caccamisi et al.]
    #[arg(long, value_name = "FILE")]
    costs: Option<PathBuf>,
    /// List each error with its deciding sentences; this prints note text
    #[arg(long)]
    errors: bool,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    /// Also write the results and errors as a web page; it holds note text
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    labelled: LabelledArgs,
    #[command(flatten)]
    classifier: ClassifierArgs,
    #[command(flatten)]
    input: InputArgs,
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    classifier: Option<&'a str>,
    rows_without_gold: u64,
    rows_skipped: u64,
    #[serde(flatten)]
    evaluation: &'a Evaluation,
    #[serde(skip_serializing_if = "Option::is_none")]
    errors: Option<&'a [Mistake]>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let files = &args.input.files;
    let page = Destination::check_if_given(args.html, Readers::Owner, files)?;
    let costs = Costs::load(args.costs.as_deref())?;
    let classifier = args.predicted.is_none().then(|| args.classifier.load()).transpose()?;
    let (predictor, scored) = match &classifier {
        None => (Predictor::Column, format!("Column {}", args.predicted.as_deref().unwrap_or(""))),
        Some(it) if args.rules_only => (Predictor::Rules(it), format!("The rules of {}", it.id())),
        Some(it) => (Predictor::Classifier(it), format!("Classifier {}", it.id())),
    };
    let sheet = Sheet {
        predicted: args.predicted,
        group: args.by,
        amounts: matches!(predictor, Predictor::Classifier(_)),
        ..args.labelled.sheet()
    };
    let read = read_cases(&sheet, files, args.input.options())?;

    let score_as = args.score_as.into_iter().collect();
    let evaluation = Evaluator::new(predictor, &costs, score_as, args.errors || page.is_some())
        .run(&read.cases, &steps::show("Labelling".to_owned()));

    if let Some(page) = page {
        let subject = format!("{scored} against {} in {}", sheet.gold, report::names(files));
        page.save(|out| out.write_all(report::html::evaluation(&evaluation, &subject).as_bytes()))?;
    }
    let errors = args.errors.then_some(&evaluation.mistakes[..]);
    let out = &mut BufWriter::new(stdout().lock());
    if args.json {
        let json = Json {
            classifier: classifier.as_ref().map(|it| it.id()),
            rows_without_gold: read.without_gold,
            rows_skipped: read.skipped,
            evaluation: &evaluation,
            errors,
        };
        writeln!(out, "{}", serde_json::to_string(&json)?)?;
    } else {
        report::text::mistakes(out, errors.unwrap_or_default())?;
        report::text::evaluation(out, &evaluation)?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn label_pair(typed: &str) -> Result<(Label, Label), String> {
    let (from, to) = label_name(typed)?;
    Ok((from.parse().map_err(|fault| format!("before =, {fault}"))?, to))
}
