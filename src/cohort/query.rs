//! Statuses on a day, or on each patient's own day, and with birth dates.

use std::collections::HashMap;

use chrono::NaiveDate;

use super::{Screening, screen};
use crate::{
    domain::{PatientId, PatientStatus, Person},
    formats::People,
    ledger::{Chart, View},
};

#[derive(Default)]
pub struct Query {
    pub as_of: Option<NaiveDate>,
    /// Undated notes count even with an `as_of`.
    pub keeps_undated: bool,
    pub people: Option<People>,
}

impl Query {
    /// It asks for nothing but the published status.
    pub fn is_plain(&self) -> bool {
        self.as_of.is_none() && self.people.is_none()
    }

    pub fn person(&self, patient: &PatientId) -> Person {
        self.people.as_ref().map(|people| people.of(patient)).unwrap_or_default()
    }

    pub fn status(&self, patient: &PatientId, chart: &Chart) -> PatientStatus {
        chart.status_in(patient, &self.view(patient))
    }

    /// None without a day.
    pub fn screening(&self, status: &PatientStatus) -> Option<Screening> {
        Some(screen(status, self.person(&status.patient_id), self.as_of?))
    }

    pub fn view(&self, patient: &PatientId) -> View {
        View {
            as_of: self.as_of,
            keeps_undated: self.keeps_undated,
            born: self.person(patient).born,
        }
    }
}

/// One status for each row of a study's list, which is filled in as the charts are offered.
pub struct IndexRows {
    /// In the list's order. A patient with no chart stays `unknown`.
    statuses: Vec<PatientStatus>,
    /// The rows that wait for each patient's chart.
    waiting: HashMap<PatientId, Vec<usize>>,
    has_found_any: bool,
}

impl IndexRows {
    pub fn new(rows: Vec<(PatientId, NaiveDate)>) -> Self {
        let mut waiting: HashMap<_, Vec<_>> = HashMap::new();
        rows.iter()
            .enumerate()
            .for_each(|(at, (id, _))| waiting.entry(id.clone()).or_default().push(at));
        let blank = |(patient_id, day)| PatientStatus {
            patient_id,
            index_date: Some(day),
            ..PatientStatus::default()
        };
        Self { statuses: rows.into_iter().map(blank).collect(), waiting, has_found_any: false }
    }

    pub fn wanted(&self) -> impl Iterator<Item = &PatientId> {
        self.waiting.keys()
    }

    /// Tells whether the chart is a retired patient's, whose rows now wait for the survivor's.
    pub fn offer(&mut self, query: &Query, patient: &PatientId, chart: &Chart) -> bool {
        let Some(rows) = self.waiting.remove(patient) else { return false };
        self.has_found_any = true;
        if let Some(survivor) = chart.survivor() {
            rows.iter().for_each(|&at| self.statuses[at].merged_into = Some(survivor.clone()));
            self.waiting.entry(survivor).or_default().extend(rows);
            return true;
        }
        for at in rows {
            let PatientStatus { patient_id, index_date, merged_into, .. } =
                self.statuses[at].clone();
            let born = query.person(&patient_id).born.or(query.person(patient).born);
            let status =
                chart.status_in(patient, &View { as_of: index_date, keeps_undated: false, born });
            self.statuses[at] = PatientStatus { patient_id, index_date, merged_into, ..status };
        }
        false
    }

    pub fn has_found_any(&self) -> bool {
        self.has_found_any
    }

    pub fn into_statuses(self) -> Vec<PatientStatus> {
        self.statuses
    }
}
