//! Counts notes into patients, in the ledger that the service uses.

use chrono::NaiveDate;

use crate::{
    classify::Classifier,
    domain::{DocumentLabel, Note, PatientId},
    ledger::Ledger,
};

/// A labelled note, ready to be counted.
pub struct LabelledNote {
    label: DocumentLabel,
    previous_patient: Option<PatientId>,
}

impl LabelledNote {
    /// A note dated after `as_of` is taken to say nothing, but still stands in for its earlier versions.
    pub fn new(classifier: &Classifier, mut note: Note, as_of: Option<NaiveDate>) -> Self {
        if note.date.zip(as_of).is_some_and(|(date, as_of)| date > as_of) {
            note.text = "".into();
        }
        Self { label: classifier.label(&note).document, previous_patient: note.previous_patient_id }
    }

    /// Where no version tells two notes apart, the one counted later stands.
    pub fn count(self, ledger: &mut Ledger) {
        ledger.add(self.label, self.previous_patient.as_ref());
    }
}
