//! A cluster whose topics have been checked against each other and against the ledger.

use anyhow::{Result, ensure};

use super::ledger_feed::LedgerFeed;
use crate::{
    kafka::{Cluster, partition_of, patiently},
    ledger::record::Stamp,
};

const CANNOT_MOVE: &str = "patients would be split between partitions; start a deployment under a \
                           new --prefix, and load the notes into it again";

pub struct Deployment {
    pub cluster: Cluster,
    /// Of the document labels, and so of the ledger. Fixed for the life of the process, so that
    /// partitions added by mistake are never written to.
    pub(super) label_partitions: i32,
    pub(super) status_partitions: i32,
}

impl Deployment {
    pub fn open(cluster: Cluster) -> Result<Self> {
        let topics = &cluster.topics;
        let count = |topic| patiently(|| cluster.existing_partition_count(topic));
        let label_partitions = count(&topics.document_labels)?;
        let status_partitions = count(&topics.patient_status)?;
        let ledger_partitions = count(&topics.ledger)?;
        let deployment = Self { cluster, label_partitions, status_partitions };
        if let Some(stamp) = patiently(|| LedgerFeed::new(&deployment.cluster)?.last_stamp(0))? {
            deployment.check_partition_counts(&stamp)?;
        }
        let topics = &deployment.cluster.topics;
        ensure!(
            ledger_partitions >= label_partitions,
            "the partition count of {} is {ledger_partitions}, and that of {} is \
             {label_partitions}; give them the same count",
            topics.ledger,
            topics.document_labels
        );
        Ok(deployment)
    }

    pub(super) fn check_partition_counts(&self, stamp: &Stamp) -> Result<()> {
        let topics = &self.cluster.topics;
        for (topic, was, is) in [
            (&topics.document_labels, stamp.label_partitions, self.label_partitions),
            (&topics.patient_status, stamp.status_partitions, self.status_partitions),
        ] {
            ensure!(
                was == is,
                "the partition count of {topic} has changed from {was} to {is}: {CANNOT_MOVE}"
            );
        }
        Ok(())
    }

    /// Fails for a label partition that was added while the service ran.
    pub(super) fn check_partition(&self, partition: i32) -> Result<()> {
        ensure!(
            partition < self.label_partitions,
            "the partition count of {} has changed from {}: {CANNOT_MOVE}",
            self.cluster.topics.document_labels,
            self.label_partitions
        );
        Ok(())
    }

    pub(super) fn label_partition(&self, patient_id: &str) -> i32 {
        partition_of(patient_id, self.label_partitions)
    }

    pub(super) fn status_partition(&self, patient_id: &str) -> i32 {
        partition_of(patient_id, self.status_partitions)
    }
}
