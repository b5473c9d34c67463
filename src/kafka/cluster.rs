//! One deployment on one cluster: its names, and questions about its topics.

use std::{ops::Range, time::Duration};

use anyhow::{Context, Result, bail};
use rdkafka::{
    consumer::{BaseConsumer, Consumer},
    error::{KafkaError, RDKafkaErrorCode},
};

use super::connection::Connection;

pub(super) const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Topics {
    pub notes: String,
    pub sentence_labels: String,
    pub document_labels: String,
    pub patient_status: String,
    pub dead_letters: String,
    pub ledger: String,
    pub observations: String,
}

pub struct Cluster {
    pub topics: Topics,
    pub(super) connection: Connection,
    prefix: String,
    client: BaseConsumer,
}

impl Cluster {
    pub fn new(connection: Connection, prefix: &str, notes_topic: &str) -> Result<Self> {
        let name = |suffix| format!("{prefix}.{suffix}");
        let topics = Topics {
            notes: notes_topic.to_owned(),
            sentence_labels: name("sentence-labels"),
            document_labels: name("document-labels"),
            patient_status: name("patient-status"),
            dead_letters: name("dead-letters"),
            ledger: name("ledger"),
            observations: name("observations"),
        };
        // A committed reader is told that a topic ends at its first open transaction, which hides
        // what was committed after it. This client reads no records.
        let client =
            connection.consumer(&[]).set("isolation.level", "read_uncommitted").create()?;
        Ok(Self { topics, connection, prefix: prefix.to_owned(), client })
    }

    /// The name of one of the deployment's consumer groups or transactional ids.
    pub fn name(&self, suffix: &str) -> String {
        format!("{}.{suffix}", self.prefix)
    }

    pub fn id(&self) -> Result<String> {
        let id = self.client().client().fetch_cluster_id(REQUEST_TIMEOUT);
        id.ok_or(KafkaError::MetadataFetch(RDKafkaErrorCode::OperationTimedOut))
            .with_context(|| format!("{} gave no cluster id", self.connection.brokers()))
    }

    pub(super) fn broker_count(&self) -> Result<usize> {
        Ok(self
            .client()
            .fetch_metadata(Some(&self.topics.ledger), REQUEST_TIMEOUT)?
            .brokers()
            .len())
    }

    /// None if there is no such topic.
    pub fn partition_count(&self, topic: &str) -> Result<Option<i32>> {
        let looking = || format!("looking up the topic {topic} on {}", self.connection.brokers());
        let metadata = self.client().fetch_metadata(Some(topic), REQUEST_TIMEOUT);
        let metadata = metadata.with_context(looking)?;
        let Some(found) = metadata.topics().first() else { return Ok(None) };
        match found.error().map(RDKafkaErrorCode::from) {
            None => Ok(Some(found.partitions().len() as i32)),
            Some(
                RDKafkaErrorCode::UnknownTopicOrPartition | RDKafkaErrorCode::LeaderNotAvailable,
            ) => Ok(None),
            Some(code) => Err(KafkaError::MetadataFetch(code)).with_context(looking),
        }
    }

    pub fn existing_partition_count(&self, topic: &str) -> Result<i32> {
        match self.partition_count(topic)? {
            Some(count) => Ok(count),
            None if topic == self.topics.notes => {
                bail!("there is no topic {topic}; check --notes-topic and --brokers")
            }
            None => bail!(
                "there is no topic {topic}; check --prefix and --brokers, \
                 or start `smokestream run`, which creates it"
            ),
        }
    }

    /// The offsets that a partition holds now, open transactions included.
    pub fn offsets(&self, topic: &str, partition: i32) -> Result<Range<i64>> {
        let (first, end) = (self.client().fetch_watermarks(topic, partition, REQUEST_TIMEOUT))
            .with_context(|| format!("asking where {topic} partition {partition} ends"))?;
        Ok(first..end)
    }

    /// Nothing else polls this client, so its log events would pile up.
    fn client(&self) -> &BaseConsumer {
        while self.client.poll(Duration::ZERO).is_some() {}
        &self.client
    }
}

/// The partition that a Java client would choose for the key.
pub fn partition_of(key: &str, partitions: i32) -> i32 {
    (murmur2::murmur2(key.as_bytes(), murmur2::KAFKA_SEED) & 0x7fff_ffff) as i32 % partitions
}
