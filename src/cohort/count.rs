//! Counts notes into patients, in the ledger that the service uses.

use crate::{
    classify::{Classifier, Labelled},
    domain::{Note, PatientId},
    ledger::{Event, Filing, Naming, Origin, TextRead, of_note},
};

/// A row of the input, labelled and ready to be counted.
pub struct LabelledRow {
    /// Without its text.
    pub note: Note,
    /// None for a row that is only an event.
    pub labelled: Option<(Labelled, TextRead)>,
}

impl LabelledRow {
    pub fn new(classifier: &Classifier, note: &Note) -> Self {
        let labelled = (!note.is_only_an_event())
            .then(|| (classifier.label_in_detail(note), TextRead::of(note, 0)));
        Self { note: note.without_text(), labelled }
    }

    /// Where no version tells two notes apart, the one with the higher `number` is in force.
    pub fn count(self, number: i64, mut add: impl FnMut(&PatientId, Event)) {
        let (origin, note) = (Origin::of_file_row(0, number), self.note);
        if let Some((Labelled { document, mut details, .. }, text_read)) = self.labelled {
            for (label, kind) in of_note(document, &note) {
                let filing =
                    Filing::new(&label, kind, origin).with(Some(text_read), details.take());
                add(&label.patient_id, Event::Filed { note_id: label.note_id, filing });
            }
        }
        Naming::all_in(&note, origin).for_each(|it| add(&note.patient_id, Event::Named(it)));
        Event::beside(&note, origin.sent()).for_each(|event| add(&note.patient_id, event));
    }
}
