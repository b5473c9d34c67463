//! The ledger with no broker and no disk.

use std::{
    collections::{HashMap, VecDeque},
    convert::Infallible,
};

use super::{
    Changes, Chart, Charts, Erasure, Event, Filing, Holders, IdHash, Kind, NothingStored, Notice,
    Row, apply,
};
use crate::domain::PatientId;

#[derive(Default)]
pub struct Ledger {
    charts: HashMap<PatientId, Chart>,
    erasures: HashMap<IdHash, Erasure>,
    holders: HashMap<IdHash, Holders>,
    /// Events from chart to chart wait until all the input is in, so that no undoing comes too late.
    changes: Changes,
    replaced: u64,
}

impl Ledger {
    pub fn add(&mut self, patient: &PatientId, event: Event) {
        if let Event::Filed { note_id, filing } = &event
            && let Some(chart) = self.charts.get_mut(patient)
        {
            let is_plain = |it: &Filing| it.kind == Kind::Filed && it.version.is_none();
            let finding = |it: &Filing| {
                (it.facts.day, it.facts.label, it.facts.pack_years, it.facts.quit_date)
            };
            let Ok(row) = chart.row(note_id, &NothingStored);
            let old = row.own.filings().in_force().filter(|old| is_plain(old) && is_plain(filing));
            self.replaced += u64::from(old.is_some_and(|old| finding(old) != finding(filing)));
        }
        let mut changes = std::mem::take(&mut self.changes);
        let Ok(_) = apply(self, patient, event, &mut changes);
        changes.records.clear();
        self.changes = changes;
    }

    /// What the senders of the events added since the last call must hear.
    pub fn take_notices(&mut self) -> Vec<Notice> {
        std::mem::take(&mut self.changes.notices)
    }

    /// How many notes overwrote a different finding, with no version to say that they should.
    pub fn replaced(&self) -> u64 {
        self.replaced
    }

    /// Carries out the merges, and the retractions by a handle.
    pub fn settle(&mut self) {
        self.settle_watched(|_, _| ());
    }

    /// `before` is called before each event reaches its patient.
    pub(super) fn settle_watched(&mut self, mut before: impl FnMut(&mut Self, &PatientId)) {
        let mut waiting = VecDeque::from(std::mem::take(&mut self.changes.events));
        while let Some((patient, event)) = waiting.pop_front() {
            before(self, &patient);
            self.add(&patient, event);
            waiting.extend(self.changes.events.drain(..));
        }
    }

    pub fn get(&self, patient: &PatientId) -> Option<&Chart> {
        self.charts.get(patient)
    }

    /// In no order.
    pub fn charts(&self) -> impl Iterator<Item = (&PatientId, &Chart)> {
        self.charts.iter()
    }

    /// Settles, and gives every patient's chart in the order of their ids.
    pub fn into_charts(mut self) -> Vec<(PatientId, Chart)> {
        self.settle();
        let mut charts = Vec::from_iter(self.charts);
        charts.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        charts
    }
}

impl Charts for Ledger {
    type Error = Infallible;

    fn chart(&mut self, patient: &PatientId) -> Result<&mut Chart, Infallible> {
        if !self.charts.contains_key(patient) {
            self.charts.insert(patient.clone(), Chart::default());
        }
        Ok(self.charts.get_mut(patient).expect("inserted above"))
    }

    fn whole_chart(&mut self, patient: &PatientId) -> Result<&mut Chart, Infallible> {
        self.chart(patient)
    }

    fn row(&mut self, patient: &PatientId, note_id: &str) -> Result<&mut Row, Infallible> {
        self.chart(patient)?.row(note_id, &NothingStored)
    }

    fn forget(&mut self, patient: &PatientId) -> Result<(), Infallible> {
        self.charts.remove(patient);
        Ok(())
    }

    fn erasure(&mut self, patient: &PatientId) -> Result<Option<Erasure>, Infallible> {
        let may_be_erased = !self.erasures.is_empty() && !self.charts.contains_key(patient);
        Ok(may_be_erased.then(|| self.erasures.get(&IdHash::of(patient)).cloned()).flatten())
    }

    fn holders(&mut self, handle: IdHash) -> Result<Holders, Infallible> {
        Ok(self.holders.get(&handle).cloned().unwrap_or_default())
    }

    fn set_holders(&mut self, handle: IdHash, holders: Holders) {
        self.holders.insert(handle, holders);
    }

    fn set_erasure(&mut self, patient: IdHash, erasure: Option<Erasure>) {
        match erasure {
            Some(erasure) => self.erasures.insert(patient, erasure),
            None => self.erasures.remove(&patient),
        };
    }
}
