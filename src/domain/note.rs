use chrono::NaiveDate;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{NoteText, PatientId, is_false};

/// The longest note text that is labelled. Longer ones are refused.
pub const MAX_NOTE_BYTES: usize = 8 << 20;

/// A valid note. `formats` builds these from what users send.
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
}

impl Note {
    /// A note that belongs to nobody, for explaining and training.
    pub fn of_text(text: &str) -> Self {
        Self { text: text.into(), ..Self::default() }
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
