use std::{
    io::{BufWriter, Write, stdout},
    path::PathBuf,
    process::ExitCode,
};

use anyhow::{Context, Result, ensure};
use chrono::NaiveDate;
use serde::Serialize;

use super::{
    args::{
        ClassifierArgs, InputArgs, LabelledArgs, Rejected, day, label_name, read_cases,
        read_people, try_people,
    },
    reviewed,
    saving::{Destination, Readers},
    steps,
};
use crate::{
    classify::Classifier,
    cohort::Query,
    domain::Label,
    formats::ReadOptions,
    learn::{
        cases::{Cases, Sheet},
        evaluate::{Evaluation, Evaluator, Mistake, Predictor},
        report,
        score::{Costs, amounts::Unit},
    },
    review,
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
    /// Score each patient's history against this table, which has the --gold column
    #[arg(long, value_name = "FILE", help_heading = "Patients")]
    #[arg(conflicts_with_all = ["predicted", "rules_only"])]
    patients: Option<PathBuf>,
    /// The day of the answers, for patients whose row has no as_of [default: after all the notes]
    #[arg(long, value_name = "DATE", value_parser = day, requires = "patients")]
    #[arg(help_heading = "Patients")]
    as_of: Option<NaiveDate>,
    /// A file of birth dates [default: the table of patients, if it has them]
    #[arg(long, value_name = "FILE", requires = "patients", help_heading = "Patients")]
    birth_dates: Option<PathBuf>,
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

pub fn run(args: Args) -> Result<ExitCode> {
    let files = &[&args.input.files, args.patients.as_slice()].concat();
    let page = Destination::check_if_given(args.html.clone(), Readers::Owner, files)?;
    let costs = Costs::load(args.costs.as_deref())?;
    let classifier = args.predicted.is_none().then(|| args.classifier.load()).transpose()?;
    let (predictor, scored) = match &classifier {
        None => (Predictor::Column, format!("Column {}", args.predicted.as_deref().unwrap_or(""))),
        Some(it) if args.rules_only => (Predictor::Rules(it), format!("The rules of {}", it.id())),
        Some(it) => (Predictor::Classifier(it), format!("Classifier {}", it.id())),
    };
    let needs_gold = args.predicted.is_some() || args.by.is_some() || args.patients.is_some();
    let sheet = args.labelled.sheet(needs_gold)?.map(|sheet| Sheet {
        predicted: args.predicted.clone(),
        group: args.by.clone(),
        amounts: matches!(predictor, Predictor::Classifier(_)),
        ..sheet
    });
    let gold = sheet.as_ref().map_or("a review".to_owned(), |sheet| sheet.gold.clone());
    let evaluator = Evaluator {
        unit: Unit::Row,
        costs: &costs,
        score_as: args.score_as.iter().copied().collect(),
        keeps_mistakes: args.errors || page.is_some(),
        strata: Vec::new(),
    };
    let (read, evaluation) = match (sheet, args.patients.as_ref().zip(classifier.as_ref())) {
        (Some(sheet), Some((table, classifier))) => {
            of_patients(&args, (table, sheet), classifier, evaluator)?
        }
        (Some(sheet), None) => {
            let read = read_cases(&sheet, files, args.input.options())?;
            let evaluation =
                evaluator.run(&read.cases, predictor, &steps::show("Labelling".to_owned()));
            (read, evaluation)
        }
        (None, _) => {
            let classifier = classifier.as_ref().context("--predicted needs --gold")?;
            (Cases::default(), of_review(&args, classifier, predictor, evaluator)?)
        }
    };

    if let Some(page) = page {
        let subject = format!("{scored} against {gold} in {}", report::names(files));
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

fn of_review(
    args: &Args,
    classifier: &Classifier,
    predictor: Predictor,
    evaluator: Evaluator,
) -> Result<Evaluation> {
    let mut read = review::for_evaluation(&reviewed::read(&args.input, classifier)?)?;
    read.cases.iter_mut().filter(|_| args.rules_only).for_each(|case| case.amounts.clear());
    let (count, is_sample) = (read.cases.len(), !read.strata.is_empty());
    let evaluator = Evaluator { strata: read.strata, ..evaluator };
    let evaluation = evaluator.run(&read.cases, predictor, &steps::show("Labelling".to_owned()));
    if is_sample {
        notice!("Labelled notes of the random sample: {count}; others left out: {}", read.left_out);
    }
    if evaluation.sample.is_none() {
        notice!(
            "warning: these {count} notes do not stand for the rest, so neither does their score; \
             label {} the random sample in `review`",
            if is_sample { "more of" } else { "some of" }
        );
    }
    Ok(evaluation)
}

fn of_patients(
    args: &Args,
    (table, sheet): (&PathBuf, Sheet),
    classifier: &Classifier,
    evaluator: Evaluator,
) -> Result<(Cases, Evaluation)> {
    let options = ReadOptions { format: None, path_pattern: None, ..args.input.options() };
    let sheet = Sheet { unit: Unit::Patient, ..sheet };
    let read = read_cases(&sheet, std::slice::from_ref(table), options.clone())?;
    let (mut rejected, as_of) = (Rejected::default(), args.as_of);
    let people = match &args.birth_dates {
        Some(path) => read_people(Some(path), as_of, &options, &mut rejected)?,
        None => try_people(table, as_of, &options, &mut rejected)?.ok(),
    };
    ensure!(rejected.count == 0, "nothing was done; correct those rows first");
    let mut screened = read.cases.iter().filter(|case| case.screening.is_some());
    ensure!(
        screened.all(|case| people.is_some() && case.note.date.or(as_of).is_some()),
        "the screen column needs a day and birth dates; give --as-of and --birth-dates, or the \
         columns as_of and birth_date"
    );
    let notes = reviewed::read(&args.input, classifier)?;
    let absent = read.cases.iter().filter(|it| notes.chart(&it.note.patient_id).is_none()).count();
    ensure!(
        absent < read.cases.len(),
        "no id in --patients matches a note's; check for lost leading zeros"
    );
    if absent > 0 {
        notice!("warning: patients who have no note, and so count as unknown: {absent}");
    }
    let query = Query { as_of, keeps_undated: true, people };
    let evaluation = Evaluator { unit: Unit::Patient, ..evaluator }.run_with(
        &read.cases,
        review::of_patients(&notes, classifier, &query),
        &steps::show("Scoring".to_owned()),
    )?;
    Ok((read, evaluation))
}

fn label_pair(typed: &str) -> Result<(Label, Label), String> {
    let (from, to) = label_name(typed)?;
    Ok((from.parse().map_err(|fault| format!("before =, {fault}"))?, to))
}
