//! The ledger with no broker and no disk.

use std::collections::HashMap;

use super::{Chart, Claim, Kind, NothingStored, Origin, filings};
use crate::domain::{DocumentLabel, PatientId, PatientStatus};

#[derive(Default)]
pub struct Ledger {
    charts: HashMap<PatientId, Chart>,
    notes: i64,
    replaced: u64,
}

impl Ledger {
    /// Counts a note. Where no version tells two apart, the one added later stands.
    pub fn add(&mut self, label: DocumentLabel, previous_patient: Option<&PatientId>) {
        let origin = Origin::of_file_row(0, self.notes);
        self.notes += 1;
        for (label, kind) in filings(label, previous_patient) {
            let claim = Claim::new(&label, kind, origin);
            let chart = self.charts.entry(label.patient_id).or_default();
            let Ok(row) = chart.row(&label.note_id, &NothingStored);
            let is_plain = |claim: &Claim| claim.kind == Kind::Filed && claim.version.is_none();
            let differs = |old: &Claim| is_plain(old) && old.facts != claim.facts;
            self.replaced += u64::from(is_plain(&claim) && row.claims().iter().any(differs));
            row.merge(claim);
        }
    }

    /// How many notes overwrote a different finding, with no version to say that they should.
    pub fn replaced(&self) -> u64 {
        self.replaced
    }

    /// Every patient's status at revision 1, in the order of their ids.
    pub fn into_statuses(self) -> impl Iterator<Item = PatientStatus> {
        self.into_charts().into_iter().filter_map(|(id, mut chart)| chart.publish(&id))
    }

    /// Every patient's chart, in the order of their ids.
    pub fn into_charts(self) -> Vec<(PatientId, Chart)> {
        let mut charts = Vec::from_iter(self.charts);
        charts.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        charts
    }
}
