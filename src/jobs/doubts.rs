//! What is worth a warning once a command has gone through the patients' charts.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use super::Listener;
use crate::{
    cohort::{IndexRows, Query},
    domain::{Label, PatientId},
    ledger::{Chart, View},
};

pub struct Doubts<'a> {
    pub(super) query: &'a Query,
    leaves_out_undated: bool,
    has_birth_date: AtomicBool,
    undated_notes: AtomicU64,
}

impl<'a> Doubts<'a> {
    pub fn new(query: &'a Query, index: Option<&IndexRows>) -> Self {
        let leaves_out_undated = index.is_some() || (query.as_of.is_some() && !query.keeps_undated);
        Self { query, leaves_out_undated, has_birth_date: false.into(), undated_notes: 0.into() }
    }

    pub fn look_at(&self, patient: &PatientId, chart: &Chart) {
        self.has_birth_date.fetch_or(self.query.person(patient).born.is_some(), Relaxed);
        if self.leaves_out_undated && chart.survivor().is_none() {
            let notes = chart.notes(&View::default());
            let undated = notes
                .iter()
                .filter(|(_, facts)| facts.day.is_none() && facts.label != Label::Unknown);
            self.undated_notes.fetch_add(undated.count() as u64, Relaxed);
        }
    }

    pub fn warn(self, index: Option<&IndexRows>, listener: &mut dyn Listener) {
        if self.query.people.is_some() && !self.has_birth_date.into_inner() {
            listener
                .warn(&"no id in --birth-dates matches a patient; check for lost leading zeros");
        }
        if index.is_some_and(|index| !index.has_found_any()) {
            listener
                .warn(&"no id in --index-dates matches a patient; check for lost leading zeros");
        }
        if let count @ 1.. = self.undated_notes.into_inner() {
            listener.warn(&format_args!(
                "notes on smoking that were left out for having no date: {count}"
            ));
        }
    }
}
