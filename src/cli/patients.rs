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
    let mut is_dated = None;
    input.fold_batches(
        threads.count(),
        |labels: &mut Vec<_>, mut row| {
            if !counts(&row.note) {
                row.note.text = "".into();
            }
            labels.push((classifier.label(&row.note).document, row.note.previous_patient_id));
        },
        |labels| {
            for (label, previous) in labels {
                is_dated = is_dated.max(Some(label.date.is_some()));
                ledger.add(label, previous.as_ref());
            }
            Ok(())
        },
    )?;
    if is_dated == Some(false) {
        eprintln!(
            "warning: no note has a date, so no patient has a latest status; name the date's \
             column with --map date=NAME"
        );
    }
    if ledger.replaced() > 0 {
        eprintln!(
            "warning: rows that replaced a different finding with the same patient_id and \
             note_id: {}; if a note spans several rows, join them first",
            ledger.replaced()
        );
    }
    Ok(ledger)
}
