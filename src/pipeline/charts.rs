//! Patients' whole charts, from the ledger topic.

use anyhow::Result;

use super::{Deployment, ledger_feed::LedgerFeed};
use crate::{
    domain::PatientId,
    ledger::{Chart, Charts, Ledger},
};

pub fn of_patient(deployment: &Deployment, patient: &PatientId) -> Result<Option<Chart>> {
    let partition = deployment.label_partition(patient.expose());
    let mut charts = LedgerFeed::new(&deployment.cluster)?.charts(partition, |id| id == patient)?;
    Ok(charts.pop().map(|(_, chart)| chart))
}

/// Visits the charts that are `wanted`. Memory holds one partition's at a time.
pub fn each(
    deployment: &Deployment,
    wanted: impl Fn(&PatientId) -> bool,
    mut visit: impl FnMut(PatientId, Chart) -> Result<()>,
) -> Result<()> {
    let mut feed = LedgerFeed::new(&deployment.cluster)?;
    for partition in 0..deployment.label_partitions {
        feed.charts(partition, &wanted)?
            .into_iter()
            .try_for_each(|(id, chart)| visit(id, chart))?;
    }
    Ok(())
}

/// The whole ledger, in memory.
pub fn all(deployment: &Deployment) -> Result<Ledger> {
    let (mut feed, mut ledger) = (LedgerFeed::new(&deployment.cluster)?, Ledger::default());
    for partition in 0..deployment.label_partitions {
        feed.open(partition, 0)?;
        feed.read_rest(|record| {
            let Ok(()) = ledger.put(record);
        })?;
    }
    Ok(ledger)
}
