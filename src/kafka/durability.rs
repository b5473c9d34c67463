//! How many copies the output topics should have. The brokers that answer today are no guide to
//! that, since one may be down.

use std::collections::BTreeSet;

use anyhow::Result;
use rdkafka::admin::ResourceSpecifier;

use super::{
    Cluster,
    admin::{Admin, Properties},
};

/// Three copies, of which two confirm each write, outlast the loss of a broker.
pub const ENOUGH_REPLICAS: i32 = 3;
const ENOUGH_IN_SYNC: i32 = 2;

#[derive(Clone, Copy)]
pub struct Durability {
    pub replicas: i32,
    /// The cluster's own `min.insync.replicas`, if it may be read.
    default_in_sync: Option<i32>,
}

impl Durability {
    /// The most that the cluster is known to hold, up to `ENOUGH_REPLICAS` or its own default.
    pub fn of(cluster: &Cluster, admin: &Admin) -> Result<Self> {
        let metadata = cluster.metadata(&cluster.topics.ledger)?;
        let live = Vec::from_iter(metadata.brokers().iter().map(|broker| broker.id()));
        let mut brokers = BTreeSet::from_iter(live.iter().copied());
        // A backfill needs no right to the notes topic.
        for metadata in cluster.metadata(&cluster.topics.notes).into_iter().chain([metadata]) {
            let partitions = metadata.topics().iter().flat_map(|topic| topic.partitions());
            brokers.extend(partitions.flat_map(|partition| partition.replicas()));
        }
        let asked = live.first().map(|&broker| admin.properties(ResourceSpecifier::Broker(broker)));
        let defaults = asked.transpose()?;
        let default = |name| defaults.as_ref()?.get::<i32>(name);
        let for_transactions = default("transaction.state.log.replication.factor").unwrap_or(1);
        let known = (brokers.len() as i32).max(for_transactions).min(ENOUGH_REPLICAS);
        Ok(Self {
            replicas: known.max(default("default.replication.factor").unwrap_or(1)),
            default_in_sync: default("min.insync.replicas"),
        })
    }

    /// The `min.insync.replicas` for a topic with so many replicas, or none for the cluster's default.
    pub fn in_sync(self, replicas: i32) -> Option<i32> {
        let enough = (replicas >= ENOUGH_REPLICAS).then_some(ENOUGH_IN_SYNC);
        enough.max(self.default_in_sync).map(|count| count.min(replicas))
    }

    /// Each way in which an existing topic could lose records that the cluster could keep, with its remedy.
    pub fn weaknesses(self, replicas: i32, topic: &Properties) -> Vec<String> {
        let mut found = Vec::new();
        if replicas < self.replicas {
            found.push(format!(
                "its replication factor is {replicas}, so raise it to {} with \
                 kafka-reassign-partitions.sh",
                self.replicas
            ));
        }
        if let Some((is, wanted)) =
            topic.get::<i32>("min.insync.replicas").zip(self.in_sync(replicas))
            && is < wanted
        {
            found.push(format!("it has min.insync.replicas={is}, so set that to {wanted}"));
        }
        if topic.get("unclean.leader.election.enable") == Some(true) {
            found.push("it has unclean.leader.election.enable=true, so set that to false".into());
        }
        found
    }
}
