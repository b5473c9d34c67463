//! The notes that count towards one patient's status.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{Deployment, ledger_feed::LedgerFeed};
use crate::{
    domain::PatientId,
    ledger::{Facts, record::Record},
};

/// Each standing note's id and facts: the undated ones, then the rest from the oldest.
pub fn of_patient(deployment: &Deployment, patient: &PatientId) -> Result<Vec<(String, Facts)>> {
    let mut feed = LedgerFeed::new(&deployment.cluster)?;
    let mut rows = BTreeMap::new();
    feed.open(deployment.label_partition(patient.expose()), 0)?;
    feed.read_rest(|record| {
        if let Record::Row { patient_id, note_id, row } = record
            && patient_id == *patient
        {
            rows.insert(note_id, row);
        }
    })?;
    let standing = rows.into_iter().filter_map(|(id, row)| Some((id, row.standing()?.facts)));
    let mut notes = Vec::from_iter(standing);
    notes.sort_by_key(|(_, facts)| facts.date());
    Ok(notes)
}
