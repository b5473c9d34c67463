//! A label for each note, in the order of the input.

use std::io::{self, Write};

use super::{Job, Listener};
use crate::{
    classify::Labelled,
    cohort::Retractions,
    domain::Note,
    formats::{Place, Quote, Quoter, QuotingFormat, Row},
};

/// What one row gave, and the row itself if it may retract earlier notes.
type Rendered<T> = (Option<T>, Place, Option<Note>);

impl Job<'_> {
    /// Each note's label or, if the flag is set, one for each sentence that bears on smoking. It writes
    /// no header, and a batch at a time.
    pub fn write_labels(
        &mut self,
        how: (QuotingFormat, bool),
        out: &mut impl Write,
    ) -> io::Result<()> {
        let render = |note: &Note, labelled: &Labelled| {
            let mut lines = Vec::with_capacity(256);
            write_label(&mut lines, how, note, labelled).map(|()| lines)
        };
        self.label(render, |batch, _| {
            let lines =
                batch.into_iter().map(|(lines, _)| lines).collect::<io::Result<Vec<_>>>()?;
            out.write_all(&lines.concat())
        })
    }

    /// `render` runs on any thread. `deliver` gets a batch of its results at a time, in order.
    pub fn label<T: Send>(
        &mut self,
        render: impl Fn(&Note, &Labelled) -> T + Sync,
        mut deliver: impl FnMut(Vec<(T, Place)>, &mut dyn Listener) -> io::Result<()>,
    ) -> io::Result<()> {
        let (classifier, mut retractions) = (self.classifier, Retractions::default());
        let label = |note: &Note| render(note, &classifier.label(note));
        self.fold_batches(
            |batch: &mut Vec<Rendered<T>>, Row { note, place, .. }| {
                let own = (!note.is_only_an_event()).then(|| label(&note));
                batch.push((own, place, (!note.handles.is_empty()).then(|| note.without_text())));
            },
            |batch, listener| {
                let mut all = Vec::with_capacity(batch.len());
                for (own, place, with_handles) in batch {
                    let (retracted, notice) =
                        with_handles.map(|it| retractions.caused_by(&it)).unwrap_or_default();
                    notice.iter().for_each(|notice| listener.reject(&place, notice));
                    let results = own.into_iter().chain(retracted.iter().map(label));
                    all.extend(results.map(|it| (it, place.clone())));
                }
                deliver(all, listener)
            },
        )
    }
}

fn write_label(
    out: &mut impl Write,
    (format, by_sentence): (QuotingFormat, bool),
    note: &Note,
    labelled: &Labelled,
) -> io::Result<()> {
    let mut quoter = Quoter::new(&note.text);
    let mut quote = |evidence: &_| Quote { note_id: None, text: quoter.quote(evidence).into() };
    if by_sentence {
        let mut labels = labelled.sentence_labels();
        labels.try_for_each(|it| format.write(out, &it, || Ok(vec![quote(&it.evidence)])))
    } else {
        let document = &labelled.document;
        format.write(out, document, || Ok(document.evidence.iter().map(quote).collect()))
    }
}
