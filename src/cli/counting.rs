//! Counts the input's notes and events, and tells of what looks like a mistake in them.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Context, Result};

use super::args::{Input, ThreadsArgs};
use crate::{
    classify::Classifier,
    cohort::LabelledRow,
    formats::Row,
    ledger::{Chart, Ledger},
    review::{Collection, Shelver, Texts},
};

pub fn count(input: &mut Input, classifier: &Classifier, threads: ThreadsArgs) -> Result<Ledger> {
    count_with(input, (classifier, threads), |_, _| (), |(), _| Ok(()))
}

/// Keeps the text too, encrypted, in `folder`. The input must have `Shelver::columns`.
pub fn collect(
    input: &mut Input,
    classifier: &Classifier,
    threads: ThreadsArgs,
    folder: &Path,
) -> Result<Collection> {
    let no_room = || format!("cannot keep an encrypted copy of the notes in {}", folder.display());
    let (shelver, mut texts) =
        (Shelver::in_folder(folder).with_context(no_room)?, Texts::default());
    let ledger = count_with(
        input,
        (classifier, threads),
        |labelled, row| shelver.shelve(labelled, row),
        |shelved, _| shelved.map(|it| texts.add(it)).with_context(no_room),
    )?;
    Ok(Collection::new(ledger, texts, shelver))
}

/// `also` works on each row on any thread, and `take` gets its results in order, with the row's number.
pub fn count_with<T: Send>(
    input: &mut Input,
    (classifier, threads): (&Classifier, ThreadsArgs),
    also: impl Fn(&LabelledRow, Row) -> T + Sync,
    mut take: impl FnMut(T, i64) -> Result<()>,
) -> Result<Ledger> {
    let (mut ledger, mut numbers, mut merges) = (Ledger::default(), 0.., BTreeMap::new());
    input.fold_batches(
        threads.count(),
        |rows: &mut Vec<_>, row| {
            let (labelled, place) = (LabelledRow::new(classifier, &row.note), row.place.clone());
            let extra = also(&labelled, row);
            rows.push((labelled, place, extra));
        },
        |rows, rejected| {
            for ((row, place, extra), number) in rows.into_iter().zip(&mut numbers) {
                let retired = row.note.merged_into.is_some().then(|| row.note.patient_id.clone());
                row.count(number, &mut ledger);
                take(extra, number)?;
                for notice in ledger.take_notices() {
                    rejected.report(format_args!("{place}: {notice}"));
                }
                merges.extend(retired.map(|id| (id, place)));
            }
            Ok(())
        },
    )?;
    input.warn_if_undated();
    if ledger.replaced() > 0 {
        notice!(
            "warning: rows that replaced a different finding with the same patient_id and \
             note_id: {}; if a note spans several rows, name their order with --map line=NAME",
            ledger.replaced()
        );
    }
    ledger.settle();
    for (patient, place) in &merges {
        if let Some(refusal) = ledger.get(patient).and_then(Chart::refusal) {
            input.rejected.report(format_args!("{place}: {refusal}"));
        }
    }
    Ok(ledger)
}
