//! One deployment on one cluster: its names, and questions about its topics.

use std::{ops::Range, time::Duration};

use anyhow::{Context, Result, bail};
use rdkafka::{
    consumer::{BaseConsumer, Consumer},
    error::{KafkaError, RDKafkaErrorCode},
    metadata::{Metadata, MetadataTopic},
};

use super::{
    connection::{Alarm, Connection},
    topic_id,
};
use crate::ledger::TopicId;

pub(super) const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);

/// librdkafka unpacks all of a fetch at once, and zstd can shrink a note several thousand times.
const NOTES_FETCH_BYTES: &str = "32768";
const OWN_FETCH_BYTES: &str = "1048576";

pub struct Topics {
    pub notes: String,
    pub sentence_labels: String,
    pub document_labels: String,
    pub patient_status: String,
    pub dead_letters: String,
    pub ledger: String,
    pub observations: String,
}

/// A topic as it is now.
#[derive(Clone, Copy)]
pub struct Description {
    pub id: Option<TopicId>,
    pub partitions: i32,
}

pub struct Cluster {
    pub topics: Topics,
    pub(super) connection: Connection,
    prefix: String,
    client: BaseConsumer<Alarm>,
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
        let client = (connection.consumer(&[]).set("isolation.level", "read_uncommitted"))
            .create_with_context(connection.alarm())?;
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

    /// The value of `fetch.max.bytes` for a reader of the topic.
    pub(super) fn fetch_bytes(&self, topic: &str) -> &'static str {
        if topic == self.topics.notes { NOTES_FETCH_BYTES } else { OWN_FETCH_BYTES }
    }

    /// The live brokers, and the topic's partitions if it exists.
    pub(super) fn metadata(&self, topic: &str) -> Result<Metadata> {
        let metadata = self.client().fetch_metadata(Some(topic), REQUEST_TIMEOUT);
        let checked = metadata.and_then(|metadata| {
            let error = metadata.topics().first().and_then(MetadataTopic::error);
            match error.map(RDKafkaErrorCode::from) {
                None
                | Some(
                    RDKafkaErrorCode::UnknownTopicOrPartition
                    | RDKafkaErrorCode::LeaderNotAvailable,
                ) => Ok(metadata),
                Some(code) => Err(KafkaError::MetadataFetch(code)),
            }
        });
        checked.with_context(|| {
            format!("looking up the topic {topic} on {}", self.connection.brokers())
        })
    }

    /// None if there is no such topic.
    pub fn partition_count(&self, topic: &str) -> Result<Option<i32>> {
        Ok(partition_count(&self.metadata(topic)?))
    }

    /// None if there is no such topic.
    pub fn describe(&self, topic: &str) -> Result<Option<Description>> {
        let metadata = self.metadata(topic)?;
        let Some(partitions) = partition_count(&metadata) else { return Ok(None) };
        // The broker that has just answered is surely up.
        let broker = Some(metadata.orig_broker_id()).filter(|&id| id >= 0);
        let id = topic_id::fetch(self.client().client(), broker, topic, REQUEST_TIMEOUT)
            .with_context(|| format!("asking for the id of the topic {topic}"))?;
        Ok(Some(Description { id, partitions }))
    }

    /// Fails, for now, if there is no such topic.
    pub fn topic_id(&self, topic: &str) -> Result<Option<TopicId>> {
        let missing = KafkaError::MetadataFetch(RDKafkaErrorCode::UnknownTopicOrPartition);
        let found = self.describe(topic)?.ok_or(missing);
        Ok(found.with_context(|| format!("looking up the topic {topic}"))?.id)
    }

    /// Whether some instance is in one of the deployment's groups.
    pub fn has_members(&self, group: &str) -> Result<bool> {
        let name = self.name(group);
        let found = (self.client().fetch_group_list(Some(&name), REQUEST_TIMEOUT))
            .with_context(|| format!("looking up the group {name}"))?;
        Ok(found.groups().iter().any(|group| !matches!(group.state(), "Empty" | "Dead")))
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
    fn client(&self) -> &BaseConsumer<Alarm> {
        while self.client.poll(Duration::ZERO).is_some() {}
        &self.client
    }
}

fn partition_count(metadata: &Metadata) -> Option<i32> {
    let topic = metadata.topics().first().filter(|topic| topic.error().is_none())?;
    Some(topic.partitions().len() as i32)
}

/// The partition that a Java client would choose for the key.
pub fn partition_of(key: &str, partitions: i32) -> i32 {
    (murmur2::murmur2(key.as_bytes(), murmur2::KAFKA_SEED) & 0x7fff_ffff) as i32 % partitions
}
