//! A place in a consumer group. It says which partitions are ours, and fetches nothing.
//!
//! Given a partition, librdkafka starts fetching before it can be paused, and cannot be moved on
//! from an offset that has expired. So another consumer does the reading, once it knows where from.

use std::{
    mem,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use anyhow::{Context, Result};
use rdkafka::{
    ClientContext, TopicPartitionList,
    consumer::{BaseConsumer, Consumer, ConsumerContext, ConsumerGroupMetadata},
    error::{KafkaError, RDKafkaErrorCode},
    types::RDKafkaRespErr,
};

use super::{Bookmarks, Cluster, GroupCommit, connection::Alarm, failure, group::fetch_bookmarks};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Assigned(i32),
    /// The group gave it to another member.
    Revoked(i32),
    /// Our session ended. The partition may well come back.
    Lost(i32),
}

pub struct Membership {
    consumer: BaseConsumer<Listener>,
    topic: String,
}

impl Membership {
    pub fn join(cluster: &Cluster, group: &str, topic: &str) -> Result<Self> {
        let consumer: BaseConsumer<Listener> = (cluster.connection)
            .consumer(&[
                ("group.id", &cluster.name(group)),
                ("partition.assignment.strategy", "cooperative-sticky"),
                // A crashed instance keeps its partitions for this long.
                ("session.timeout.ms", "8000"),
                ("heartbeat.interval.ms", "1000"),
                // Added partitions are found this soon.
                ("topic.metadata.refresh.interval.ms", "3000"),
            ])
            .create_with_context(Listener(Mutex::default(), cluster.connection.alarm()))?;
        consumer.subscribe(&[topic])?;
        Ok(Self { consumer, topic: topic.to_owned() })
    }

    /// The changes since the last call. Call it between batches: a revoked partition is another's
    /// from then on.
    pub fn changes(&self) -> Result<Vec<Change>> {
        // With no time at all, a poll would serve one log event and return.
        while let Some(event) = self.consumer.poll(Duration::from_micros(100)) {
            match event {
                Err(error) if !failure::passes(&error) => {
                    return Err(error).context(format!("joining the readers of {}", self.topic));
                }
                // librdkafka recovers from the others by itself, and has logged them.
                _ => {}
            }
        }
        Ok(mem::take(&mut self.consumer.context().heard().changes))
    }

    pub fn has_joined(&self) -> bool {
        self.consumer.context().heard().proof.is_some()
    }

    /// Fails after a short wait if a former owner's transaction is still open.
    pub fn bookmarks(&self, partitions: impl IntoIterator<Item = i32>) -> Result<Bookmarks> {
        fetch_bookmarks(&self.consumer, &self.topic, partitions, Duration::from_secs(2))
    }

    pub fn commit(&self, bookmarks: &Bookmarks) -> Result<GroupCommit> {
        let proof = self.consumer.context().heard().proof.clone();
        let proof = proof.ok_or(KafkaError::Rebalance(RDKafkaErrorCode::AssignmentLost))?;
        GroupCommit::new(&self.topic, bookmarks, proof)
    }
}

#[derive(Default)]
struct Heard {
    changes: Vec<Change>,
    /// As of the last rebalance. Asked for later, it might be that of an expelled member, which is
    /// blank, and the broker lets a blank one commit anything.
    proof: Option<Arc<ConsumerGroupMetadata>>,
}

struct Listener(Mutex<Heard>, Alarm);

impl Listener {
    fn heard(&self) -> MutexGuard<'_, Heard> {
        self.0.lock().expect("never held across a panic")
    }
}

impl ClientContext for Listener {
    fn error(&self, error: KafkaError, reason: &str) {
        self.1.error(error, reason);
    }
}

impl ConsumerContext for Listener {
    fn rebalance(
        &self,
        consumer: &BaseConsumer<Self>,
        event: RDKafkaRespErr,
        partitions: &mut TopicPartitionList,
    ) {
        let assigned = event == RDKafkaRespErr::RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
        let proof = consumer.group_metadata().map(Arc::new);
        let lost = consumer.assignment_lost();
        let change = match (assigned, lost) {
            (true, _) => Change::Assigned,
            (false, false) => Change::Revoked,
            (false, true) => Change::Lost,
        };
        let mut heard = self.heard();
        heard.changes.extend(partitions.elements().iter().map(|entry| change(entry.partition())));
        heard.proof = proof.filter(|_| !lost);
        drop(heard);

        // An empty list lets the rebalance go on, with nothing to fetch.
        let nothing = TopicPartitionList::new();
        let answer =
            if assigned { Consumer::incremental_assign } else { Consumer::incremental_unassign };
        if let Err(error) = answer(consumer, &nothing) {
            tracing::warn!("could not answer a rebalance: {error}");
        }
    }
}
