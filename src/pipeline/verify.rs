//! Recounts the ledger, and compares the result with the status topic.
//!
//! Beside live traffic the two cannot be read at one instant. So each partition of the ledger is
//! recounted up to a commit, and compared with the revisions published up to that commit. A newer
//! revision is fine only if the ledger, read further, has it too.

use std::collections::HashMap;

use anyhow::Result;
use serde::Serialize;

use super::{Deployment, ledger_feed::LedgerFeed};
use crate::{
    domain::{PatientId, PatientStatus},
    kafka::Reader,
    ledger::{Chart, NothingStored, record::Record},
};

#[derive(Debug, Serialize)]
pub struct Difference {
    pub patient_id: PatientId,
    pub problem: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recounted: Option<PatientStatus>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub published: Option<PatientStatus>,
}

#[derive(Debug, Default)]
pub struct Report {
    pub patients: u64,
    pub differences: u64,
}

#[derive(Default)]
struct Audit {
    recounted: Option<PatientStatus>,
    /// The last record on the status topic, unless that is a tombstone or unreadable.
    last: Option<PatientStatus>,
    /// A record with the recount's revision and another content.
    contradicting: Option<PatientStatus>,
    /// In the ledger, after the status topic was read.
    final_revision: u64,
}

pub fn run(
    deployment: &Deployment,
    progress: impl Fn(usize, usize),
    mut found: impl FnMut(Difference) -> Result<()>,
) -> Result<Report> {
    let cluster = &deployment.cluster;
    let mut feed = LedgerFeed::new(cluster)?;
    let mut statuses = Reader::new(cluster, &cluster.topics.patient_status)?;
    let mut report = Report::default();
    for partition in 0..deployment.label_partitions {
        progress(partition as usize, deployment.label_partitions as usize);
        feed.open(partition, 0)?;
        let mut audits = recount(&mut feed)?;
        read_statuses(deployment, &mut statuses, partition, &mut audits)?;
        feed.extend()?;
        feed.read_rest(|record| {
            if let Record::Published { patient_id, published } = record {
                audits
                    .entry(patient_id)
                    .and_modify(|audit| audit.final_revision = published.revision);
            }
        })?;
        for (patient_id, audit) in audits {
            report.patients += 1;
            if let Some(problem) = audit.problem() {
                report.differences += 1;
                let (recounted, published) = (audit.recounted, audit.contradicting.or(audit.last));
                found(Difference { patient_id, problem, recounted, published })?;
            }
        }
    }
    Ok(report)
}

fn recount(feed: &mut LedgerFeed) -> Result<HashMap<PatientId, Audit>> {
    let mut charts: HashMap<PatientId, Chart> = HashMap::new();
    feed.read_rest(|record| match record {
        Record::Row { patient_id, note_id, row } => {
            let Ok(stored) = charts.entry(patient_id).or_default().row(&note_id, &NothingStored);
            *stored = row;
        }
        Record::Published { patient_id, published } => {
            charts.entry(patient_id).or_default().published = Some(published);
        }
        Record::Stamp(_) => {}
    })?;
    let audit = |(patient_id, mut chart): (PatientId, Chart)| {
        let status = chart.status(&patient_id);
        let final_revision = status.revision;
        (patient_id, Audit { recounted: Some(status), final_revision, ..Audit::default() })
    };
    Ok(charts.into_iter().map(audit).collect())
}

/// Reads the statuses of the patients that belong to one partition of the ledger.
fn read_statuses(
    deployment: &Deployment,
    reader: &mut Reader,
    partition: i32,
    audits: &mut HashMap<PatientId, Audit>,
) -> Result<()> {
    let cluster = &deployment.cluster;
    let aligned = deployment.status_partitions == deployment.label_partitions;
    for source in (0..deployment.status_partitions).filter(|&p| !aligned || p == partition) {
        let held = cluster.offsets(&cluster.topics.patient_status, source)?;
        reader.seek(source, held.start)?;
        reader.read_to(held.end, |message| {
            let key = String::from_utf8_lossy(message.key());
            if aligned || deployment.label_partition(&key) == partition {
                let status = message.value().and_then(|value| serde_json::from_slice(value).ok());
                let patient_id = PatientId::from(&*key);
                // A tombstone is how an operator clears away a stray record.
                if message.value().is_none()
                    && audits.get(&patient_id).is_none_or(|a| a.recounted.is_none())
                {
                    audits.remove(&patient_id);
                } else {
                    audits.entry(patient_id).or_default().hear(status);
                }
            }
            Ok(())
        })?;
    }
    Ok(())
}

impl Audit {
    fn hear(&mut self, status: Option<PatientStatus>) {
        if let (Some(status), Some(recounted)) = (&status, &self.recounted)
            && status.revision == recounted.revision
        {
            self.contradicting = (status != recounted).then(|| status.clone());
        }
        self.last = status;
    }

    fn problem(&self) -> Option<&'static str> {
        let Some(last) = &self.last else { return Some("no readable status is published") };
        if self.contradicting.is_some() {
            Some("the published status differs from the recount")
        } else if last.revision > self.final_revision || self.final_revision == 0 {
            Some("the ledger knows no such revision")
        } else if self.recounted.as_ref().is_some_and(|status| last.revision < status.revision) {
            Some("the published status is out of date")
        } else {
            None
        }
    }
}
