use chrono::NaiveDate;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Label, PartialDate, PatientId, is_false};

/// A patient's notes, counted by label.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Counts {
    pub current_smoker: u64,
    pub past_smoker: u64,
    pub smoker: u64,
    pub non_smoker: u64,
}

impl Counts {
    /// The patient rule of Sohn and Savova, which ignores time.
    pub fn patient_rule(&self) -> Label {
        if self.current_smoker > 0 && self.current_smoker >= self.past_smoker {
            Label::CurrentSmoker
        } else if self.past_smoker > 0 {
            Label::PastSmoker
        } else if self.smoker > 0 {
            Label::Smoker
        } else if self.non_smoker > 0 {
            Label::NonSmoker
        } else {
            Label::Unknown
        }
    }
}

/// What a clinician would say from the newest dated, informative note.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Latest {
    pub status: Label,
    pub as_of: NaiveDate,
    pub note_id: String,
    /// A `non_smoker` with an explicit lifetime statement.
    #[serde(default, skip_serializing_if = "is_false")]
    pub never: bool,
}

/// The newest dated note that says that the patient smokes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LastSmoking {
    pub as_of: NaiveDate,
    pub note_id: String,
}

/// A patient's status, published whenever its content changes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PatientStatus {
    pub patient_id: PatientId,
    pub status: Label,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub previous_status: Option<Label>,
    /// Only grows.
    pub revision: u64,
    pub counts: Counts,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub latest: Option<Latest>,
    /// The highest documented.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pack_years: Option<f64>,
    /// The note says "more than", so the true figure may be any higher.
    #[serde(default, skip_serializing_if = "is_false")]
    pub pack_years_at_least: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pack_years_note_id: Option<String>,
    /// The date of that note.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pack_years_date: Option<NaiveDate>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quit_date: Option<PartialDate>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quit_date_note_id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_smoking: Option<LastSmoking>,
    /// For a `non_smoker`, the newest note with an explicit lifetime statement.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub never_note_id: Option<String>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patient_rule_weighs_current_against_past_then_falls_back() {
        for ([current_smoker, past_smoker, smoker, non_smoker], expected) in [
            ([2, 2, 9, 9], Label::CurrentSmoker),
            ([1, 2, 9, 9], Label::PastSmoker),
            ([0, 0, 1, 9], Label::Smoker),
            ([0, 0, 0, 1], Label::NonSmoker),
            ([0, 0, 0, 0], Label::Unknown),
        ] {
            let counts = Counts { current_smoker, past_smoker, smoker, non_smoker };
            assert_eq!(counts.patient_rule(), expected);
        }
    }
}
