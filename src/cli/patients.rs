use std::process::ExitCode;

use chrono::NaiveDate;

use super::args::{ClassifierArgs, Input, InputArgs, StatusOutputArgs, ThreadsArgs};
use crate::{classify::Classifier, cohort::LabelledNote, ledger::Ledger};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    threads: ThreadsArgs,
    #[command(flatten)]
    output: StatusOutputArgs,
    #[command(flatten)]
    classifier: ClassifierArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let classifier = args.classifier.load()?;
    let mut input = args.input.open()?;
    let charts = count(&mut input, &classifier, args.threads, None)?.into_charts();
    let mut writer = args.output.writer()?;
    writer.write_all(charts, args.threads.count(), |(id, mut chart)| chart.publish(&id))?;
    writer.finish()?;
    Ok(input.finish())
}

/// Counts the notes dated up to `as_of`, and warns of what looks like a mistake in the input.
pub fn count(
    input: &mut Input,
    classifier: &Classifier,
    threads: ThreadsArgs,
    as_of: Option<NaiveDate>,
) -> anyhow::Result<Ledger> {
    let mut ledger = Ledger::default();
    input.fold_batches(
        threads.count(),
        |entries: &mut Vec<_>, row| entries.push(LabelledNote::new(classifier, row.note, as_of)),
        |entries| {
            entries.into_iter().for_each(|entry| entry.count(&mut ledger));
            Ok(())
        },
    )?;
    input.warn_if_undated();
    if ledger.replaced() > 0 {
        notice!(
            "warning: rows that replaced a different finding with the same patient_id and \
             note_id: {}; if a note spans several rows, join them first",
            ledger.replaced()
        );
    }
    Ok(ledger)
}
