use chrono::NaiveDate;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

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
    pub fn add(&mut self, label: Label) {
        match label {
            Label::CurrentSmoker => self.current_smoker += 1,
            Label::PastSmoker => self.past_smoker += 1,
            Label::Smoker => self.smoker += 1,
            Label::NonSmoker => self.non_smoker += 1,
            Label::Unknown => {}
        }
    }

    pub fn absorb(&mut self, other: Self) {
        self.current_smoker += other.current_smoker;
        self.past_smoker += other.past_smoker;
        self.smoker += other.smoker;
        self.non_smoker += other.non_smoker;
    }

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

/// The status that a chart abstractor would conclude from all the notes. Any quit is past.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Latest {
    pub status: Label,
    /// The date of the note, which is the newest that bears the status out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub as_of: Option<NaiveDate>,
    pub note_id: String,
    /// A `non_smoker` with an explicit lifetime statement.
    #[serde(default, skip_serializing_if = "is_false")]
    pub never: bool,
}

/// The newest dated note that shows that the patient smokes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LastSmoking {
    pub as_of: NaiveDate,
    pub note_id: String,
}

/// The days between which the quit lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct QuitRange {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub earliest: Option<NaiveDate>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub latest: Option<NaiveDate>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ConflictKind {
    /// Whether the patient has ever smoked.
    EverSmoked,
    /// Whether the patient smokes now.
    Status,
    QuitDate,
    PackYears,
    /// The patient's merge into another is refused.
    Merge,
}

/// Something on which the notes cannot be reconciled.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Conflict {
    pub kind: ConflictKind,
    pub note_ids: Vec<String>,
}

/// What a chart abstractor would conclude from all of a patient's notes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct History {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub latest: Option<Latest>,
    /// Smoked up to the quit, or up to `pack_years_date`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pack_years: Option<f64>,
    /// The figure is a floor.
    #[serde(default, skip_serializing_if = "is_false")]
    pub pack_years_at_least: bool,
    /// The least and the most, where a note gives a range or the notes conflict.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pack_years_range: Option<[f64; 2]>,
    /// The note that the figure starts from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pack_years_note_id: Option<String>,
    /// The other notes that went into it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pack_years_other_note_ids: Vec<String>,
    /// The date of the newest of those notes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pack_years_date: Option<NaiveDate>,
    /// The newest rate documented for a patient who smokes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub packs_a_day: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quit_date: Option<PartialDate>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quit_date_note_id: Option<String>,
    /// Given for a patient who has quit, where the notes allow more than `quit_date` does, or give none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quit_range: Option<QuitRange>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_smoking: Option<LastSmoking>,
    /// For a `non_smoker`, the newest note with an explicit lifetime statement.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub never_note_id: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conflicts: Vec<Conflict>,
}

impl History {
    /// `unknown` if no note speaks of smoking.
    pub fn status(&self) -> Label {
        self.latest.as_ref().map_or(Label::Unknown, |latest| latest.status)
    }

    /// A rate under one cigarette a day is not daily.
    pub fn smokes_daily(&self) -> bool {
        self.packs_a_day.is_some_and(|packs| packs >= 0.05)
    }

    pub fn has_conflict(&self, kind: ConflictKind) -> bool {
        self.conflicts.iter().any(|conflict| conflict.kind == kind)
    }
}

/// A patient's status, published whenever its content changes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PatientStatus {
    pub patient_id: PatientId,
    /// The day asked for by `--index-dates`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub index_date: Option<NaiveDate>,
    /// The patient for whom this one's notes now count, at the end of any chain of merges.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub merged_into: Option<PatientId>,
    /// The patients that were merged directly into this one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub merged_from: Vec<PatientId>,
    #[serde(flatten)]
    pub history: History,
    /// The rule of Sohn and Savova (2009), which counts notes and ignores time. `latest` is the better answer.
    pub status: Label,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub previous_status: Option<Label>,
    /// Only grows. It is 0 in an answer that was worked out for a day or with birth dates.
    pub revision: u64,
    pub counts: Counts,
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
