use chrono::NaiveDate;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Correction, Handle, NoteText, PatientId, Taking, is_false};

/// The longest note text that is labelled. Longer ones are refused.
pub const MAX_NOTE_BYTES: usize = 8 << 20;

/// The version of a retraction that no version of the note may undo. This is the largest integer
/// that every JSON reader keeps exact.
pub const FINAL_VERSION: u64 = (1 << 53) - 1;

/// A valid note, or an event about a note or a patient, or both. `formats` builds these from what users send.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Note {
    pub patient_id: PatientId,
    pub note_id: String,
    pub text: NoteText,
    /// The local date of the care.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date: Option<NaiveDate>,
    /// Of several versions of a note, the highest stands.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<u64>,
    /// Retracts the note.
    #[serde(skip_serializing_if = "is_false")]
    pub deleted: bool,
    /// The patient under whom the note was wrongly filed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous_patient_id: Option<PatientId>,
    /// Set when the text is the value of a short form field.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<Field>,
    /// The patient's notes, past and future, count for this one. Naming the patient itself undoes that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub merged_into: Option<PatientId>,
    /// Forgets the patient for good.
    #[serde(skip_serializing_if = "is_false")]
    pub erase: bool,
    /// A person's reading of the note.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub correction: Option<Correction>,
    #[serde(skip)]
    pub handles: Vec<Handle>,
    /// It is an update that leaves out the text, which has not changed.
    #[serde(skip)]
    pub omits_text: bool,
}

impl Note {
    /// A note that belongs to nobody, for explaining and training.
    pub fn of_text(text: &str) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn without_text(&self) -> Self {
        Self {
            patient_id: self.patient_id.clone(),
            note_id: self.note_id.clone(),
            text: NoteText::default(),
            previous_patient_id: self.previous_patient_id.clone(),
            merged_into: self.merged_into.clone(),
            handles: self.handles.clone(),
            ..*self
        }
    }

    /// A retraction of whichever note has the handle, for a sender that does not name the patient.
    pub fn retraction_by(handle: String, version: Option<u64>) -> Self {
        let handles = vec![Handle { name: handle, takes: Some(Taking::Deletion(version)) }];
        Self { handles, ..Self::default() }
    }

    /// For a note of the same patient that this one replaces or cancels, and that may still arrive.
    pub fn final_retraction_of(&self, note_id: String) -> Self {
        let (patient_id, version) = (self.patient_id.clone(), Some(FINAL_VERSION));
        Self { patient_id, note_id, version, deleted: true, ..Self::default() }
    }

    /// It is an update that does not say whose the note was before.
    pub fn may_have_moved(&self) -> bool {
        self.handles.iter().any(|handle| handle.takes == Some(Taking::Move(None)))
    }

    /// It neither files a note under a patient nor retracts one from a patient that it names.
    pub fn is_only_an_event(&self) -> bool {
        let has_event = self.merged_into.is_some() || self.erase || self.correction.is_some();
        let is_for_a_handle = self.patient_id.expose().is_empty() && !self.handles.is_empty();
        let is_bare = !self.deleted && self.text.expose().trim().is_empty();
        is_bare && (has_event || is_for_a_handle || self.omits_text)
    }
}

/// The question that a short form field answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Field {
    Smoking,
    /// One box for both habits, so a bare yes or no says nothing about smoking.
    TobaccoAlcohol,
}
