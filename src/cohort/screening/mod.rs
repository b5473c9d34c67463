//! The USPSTF's 2021 criteria for lung cancer screening, as a list for review.

mod criteria;
#[cfg(test)]
mod tests;

use chrono::NaiveDate;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::criteria::{Answer, Finding};
use crate::{
    domain::{Conflict, History, Label, PartialDate, PatientId, PatientStatus, Person, QuitRange},
    formats::write::{Tabular, cell, conflicts_cell, list},
};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Eligibility {
    Meets,
    DoesNotMeet,
    CannotBeJudged,
}

impl Eligibility {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Meets => "meets",
            Self::DoesNotMeet => "does_not_meet",
            Self::CannotBeJudged => "cannot_be_judged",
        }
    }
}

/// A fact that is absent, too old or too imprecise to settle a criterion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    BirthDate,
    /// Whether the patient has ever smoked.
    SmokingHistory,
    PackYears,
    /// Whether the patient still smokes.
    CurrentStatus,
    QuitDate,
}

impl Fact {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::BirthDate => "birth_date",
            Self::SmokingHistory => "smoking_history",
            Self::PackYears => "pack_years",
            Self::CurrentStatus => "current_status",
            Self::QuitDate => "quit_date",
        }
    }
}

/// One patient against the criteria.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Screening {
    pub patient_id: PatientId,
    pub as_of: NaiveDate,
    pub result: Eligibility,
    /// What would settle a patient who cannot be judged.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<Fact>,
    /// The findings that give the result, in words.
    pub reasons: Vec<String>,
    /// Left out when a partial birth date allows two ages.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub age: Option<u32>,
    /// That of `latest`.
    pub status: Label,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pack_years: Option<f64>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub pack_years_at_least: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pack_years_range: Option<[f64; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quit_date: Option<PartialDate>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quit_range: Option<QuitRange>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conflicts: Vec<Conflict>,
    /// The notes behind the smoking facts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub note_ids: Vec<String>,
}

/// One criterion that surely fails decides, whatever else is missing.
pub fn screen(patient: &PatientStatus, person: Person, as_of: NaiveDate) -> Screening {
    let history = &patient.history;
    let mut findings = vec![criteria::age(person, as_of)];
    findings.extend(criteria::smoking(history, as_of));
    let fails = |finding: &Finding| finding.answer == Answer::No;
    if findings.iter().any(fails) {
        findings.retain(fails);
    }
    let missing = Vec::from_iter(findings.iter().filter_map(|finding| match finding.answer {
        Answer::Lacks(fact) => Some(fact),
        _ => None,
    }));
    let result = if findings.iter().any(fails) {
        Eligibility::DoesNotMeet
    } else if missing.is_empty() {
        Eligibility::Meets
    } else {
        Eligibility::CannotBeJudged
    };
    Screening {
        patient_id: patient.patient_id.clone(),
        as_of,
        result,
        missing,
        reasons: findings.into_iter().map(|finding| finding.reason).collect(),
        age: person
            .born
            .map(|born| criteria::ages(born, as_of))
            .and_then(|(a, b)| (a == b).then_some(a)),
        status: history.status(),
        pack_years: history.pack_years,
        pack_years_at_least: history.pack_years_at_least,
        pack_years_range: history.pack_years_range,
        quit_date: history.quit_date,
        quit_range: history.quit_range,
        conflicts: history.conflicts.clone(),
        note_ids: note_ids(history),
    }
}

/// The notes behind the smoking facts.
pub fn note_ids(history: &History) -> Vec<String> {
    let last_smoking = history.last_smoking.as_ref().filter(|_| history.quit_date.is_none());
    let sources = [
        history.latest.as_ref().map(|latest| &latest.note_id),
        history.pack_years_note_id.as_ref(),
        history.quit_date_note_id.as_ref(),
        last_smoking.map(|smoking| &smoking.note_id),
        history.never_note_id.as_ref(),
    ];
    let mut note_ids = Vec::from_iter(
        sources.into_iter().flatten().chain(&history.pack_years_other_note_ids).cloned(),
    );
    note_ids.sort();
    note_ids.dedup();
    note_ids
}

impl Tabular for Screening {
    const COLUMNS: &[&str] = &[
        "patient_id",
        "as_of",
        "result",
        "missing",
        "reasons",
        "age",
        "status",
        "pack_years",
        "quit_date",
        "note_ids",
        "pack_years_at_least",
        "pack_years_low",
        "pack_years_high",
        "quit_earliest",
        "quit_latest",
        "conflicts",
    ];

    fn cells(&self) -> Vec<String> {
        vec![
            self.patient_id.expose().to_owned(),
            self.as_of.to_string(),
            self.result.as_str().to_owned(),
            list(self.missing.iter().map(|fact| fact.as_str())),
            list(&self.reasons),
            cell(self.age),
            self.status.to_string(),
            cell(self.pack_years),
            cell(self.quit_date),
            list(&self.note_ids),
            cell(self.pack_years.map(|_| self.pack_years_at_least)),
            cell(self.pack_years_range.map(|[low, _]| low)),
            cell(self.pack_years_range.map(|[_, high]| high)),
            cell(self.quit_range.and_then(|range| range.earliest)),
            cell(self.quit_range.and_then(|range| range.latest)),
            conflicts_cell(&self.conflicts),
        ]
    }
}
