use std::process::ExitCode;

use super::args::{ClassifierArgs, Input, InputArgs, StatusOutputArgs, ThreadsArgs};
use crate::{classify::Classifier, domain::Note, ledger::Ledger};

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
    let charts = count(&mut input, &classifier, args.threads, |_| true)?.into_charts();
    let mut writer = args.output.writer()?;
    writer.write_all(charts, args.threads.count(), |(id, mut chart)| chart.publish(&id))?;
    writer.finish()?;
    Ok(input.finish())
}

/// Counts the notes in the ledger that the service uses. A note that does not `count` is taken
/// to say nothing, but still stands in for its earlier versions.
pub fn count(
    input: &mut Input,
    classifier: &Classifier,
    threads: ThreadsArgs,
    counts: impl Fn(&Note) -> bool + Sync,
) -> anyhow::Result<Ledger> {
    let mut ledger = Ledger::default();
    input.fold_batches(
        threads.count(),
        |labels: &mut Vec<_>, mut row| {
            if !counts(&row.note) {
                row.note.text = "".into();
            }
            labels.push((classifier.label(&row.note).document, row.note.previous_patient_id));
        },
        |labels| {
            labels.into_iter().for_each(|(label, previous)| ledger.add(label, previous.as_ref()));
            Ok(())
        },
    )?;
    Ok(ledger)
}
