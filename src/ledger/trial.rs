//! Events tried on a copy of the ledger, to see whose charts they would change.

use std::collections::BTreeMap;

use super::{Chart, Event, Filing, Kind, Ledger};
use crate::domain::PatientId;

pub struct Trial {
    ledger: Ledger,
    /// The charts that events have reached, as they were before. None for a new patient.
    before: BTreeMap<PatientId, Option<Chart>>,
}

impl Trial {
    pub fn on(ledger: Ledger) -> Self {
        Self { ledger, before: BTreeMap::new() }
    }

    pub fn add(&mut self, patient: &PatientId, event: Event) {
        if let Event::Filed { note_id, filing } = &event
            && self.repeats_the_only_filing(patient, note_id, filing)
        {
            return;
        }
        if event.handle().is_none() {
            keep(&mut self.before, &self.ledger, patient);
        }
        self.ledger.add(patient, event);
    }

    /// Most of a replay does, and passing over it spares a second copy of every chart.
    fn repeats_the_only_filing(&self, patient: &PatientId, note_id: &str, new: &Filing) -> bool {
        let row = self.ledger.get(patient).and_then(|chart| chart.find_row(note_id));
        let Some([old]) = row.map(|row| row.own.filings().all()) else { return false };
        let is_same_message = old.origin.place() == new.origin.place();
        is_same_message
            && (old.kind, new.kind) == (Kind::Filed, Kind::Filed)
            && (old.version, old.fingerprint()) == (new.version, new.fingerprint())
            && old.facts == new.facts
    }

    /// Each chart that an event reached, before and after, in the order of the ids.
    pub fn outcome(&mut self) -> impl Iterator<Item = (&PatientId, [Option<&Chart>; 2])> {
        self.ledger.settle_watched(|ledger, patient| keep(&mut self.before, ledger, patient));
        self.before.iter().map(|(id, before)| (id, [before.as_ref(), self.ledger.get(id)]))
    }
}

fn keep(before: &mut BTreeMap<PatientId, Option<Chart>>, ledger: &Ledger, patient: &PatientId) {
    if !before.contains_key(patient) {
        before.insert(patient.clone(), ledger.get(patient).cloned());
    }
}
