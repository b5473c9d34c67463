//! Counts the input's notes and events, and tells of what looks like a mistake in them.

use std::{collections::BTreeMap, io};

use super::{Job, warn_if_undated};
use crate::{
    cohort::LabelledRow,
    formats::Row,
    ledger::{Backlog, Chart},
};

impl Job<'_> {
    pub fn count(&mut self) -> io::Result<Backlog> {
        self.count_with(|_, _| (), |(), _| Ok(()))
    }

    /// `also` works on each row on any thread, and `take` gets its results in order, with the row's number.
    pub fn count_with<T: Send>(
        &mut self,
        also: impl Fn(&LabelledRow, Row) -> T + Sync,
        mut take: impl FnMut(T, i64) -> io::Result<()>,
    ) -> io::Result<Backlog> {
        let (mut ledger, mut numbers, mut merges) = (Backlog::default(), 0.., BTreeMap::new());
        let classifier = self.classifier;
        self.fold_batches(
            |rows: &mut Vec<_>, row| {
                let (labelled, place) =
                    (LabelledRow::new(classifier, &row.note), row.place.clone());
                let extra = also(&labelled, row);
                rows.push((labelled, place, extra));
            },
            |rows, listener| {
                for ((row, place, extra), number) in rows.into_iter().zip(&mut numbers) {
                    let retired =
                        row.note.merged_into.is_some().then(|| row.note.patient_id.clone());
                    row.count(number, |id, event| ledger.add(id, event));
                    take(extra, number)?;
                    ledger
                        .eventful()
                        .take_notices()
                        .iter()
                        .for_each(|notice| listener.reject(&place, notice));
                    merges.extend(retired.map(|id| (id, place)));
                }
                Ok(())
            },
        )?;
        warn_if_undated(self.reader, self.listener);
        if let replaced @ 1.. = ledger.replaced() {
            self.listener.warn(&format_args!(
                "rows that replaced a different finding with the same patient_id and note_id: {replaced}; \
                 if a note spans several rows, name their order with --map line=NAME"
            ));
        }
        ledger.settle();
        for (patient, place) in &merges {
            let refusal = ledger.eventful().get(patient).and_then(Chart::refusal);
            refusal.iter().for_each(|refusal| self.listener.reject(place, refusal));
        }
        Ok(ledger)
    }
}
