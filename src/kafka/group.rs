//! A consumer group's committed offsets.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use anyhow::{Context, Result};
use rdkafka::{
    Offset, TopicPartitionList,
    consumer::{BaseConsumer, CommitMode, Consumer, ConsumerContext, ConsumerGroupMetadata},
};

use super::{Cluster, connection::Alarm};

/// Kafka aborts a dead producer's transaction well within this.
const SETTLE_TIMEOUT: Duration = Duration::from_secs(60);

/// A committed offset, and the text that Kafka keeps beside it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bookmark {
    pub offset: i64,
    pub memo: String,
}

pub type Bookmarks = BTreeMap<i32, Bookmark>;

/// Bookmarks to commit in a transaction, with the proof of membership that the broker checks.
#[derive(Clone)]
pub struct GroupCommit {
    pub(super) offsets: TopicPartitionList,
    pub(super) membership: Arc<ConsumerGroupMetadata>,
}

impl GroupCommit {
    pub(super) fn new(
        topic: &str,
        bookmarks: &Bookmarks,
        membership: Arc<ConsumerGroupMetadata>,
    ) -> Result<Self> {
        let mut offsets = TopicPartitionList::new();
        for (&partition, bookmark) in bookmarks {
            let mut entry = offsets.add_partition(topic, partition);
            entry.set_offset(Offset::Offset(bookmark.offset))?;
            if !bookmark.memo.is_empty() {
                entry.set_metadata(&bookmark.memo);
            }
        }
        Ok(Self { offsets, membership })
    }
}

/// A group's offsets in one topic, seen without joining the group.
pub struct Group {
    consumer: BaseConsumer<Alarm>,
    topic: String,
}

impl Group {
    pub fn new(cluster: &Cluster, name: &str, topic: &str) -> Result<Self> {
        Self::connect(cluster, name, topic, "read_committed")
    }

    /// Does not wait for open transactions, one of which may be the caller's own from before a crash.
    pub fn without_waiting(cluster: &Cluster, name: &str, topic: &str) -> Result<Self> {
        Self::connect(cluster, name, topic, "read_uncommitted")
    }

    fn connect(cluster: &Cluster, name: &str, topic: &str, isolation: &str) -> Result<Self> {
        let consumer = (cluster.connection.consumer(&[("group.id", &cluster.name(name))]))
            .set("isolation.level", isolation)
            .create_with_context(cluster.connection.alarm())?;
        Ok(Self { consumer, topic: topic.to_owned() })
    }

    pub fn bookmarks(&self, partitions: impl IntoIterator<Item = i32>) -> Result<Bookmarks> {
        fetch_bookmarks(&self.consumer, &self.topic, partitions, SETTLE_TIMEOUT)
    }

    /// Commits at once and outside any transaction, for a group that has no members.
    pub fn store(&self, bookmarks: &Bookmarks) -> Result<()> {
        (self.consumer.commit(&self.commit(bookmarks)?.offsets, CommitMode::Sync))
            .with_context(|| format!("committing offsets of {}", self.topic))
    }

    /// For a group that has no members.
    pub fn commit(&self, bookmarks: &Bookmarks) -> Result<GroupCommit> {
        let membership = self.consumer.group_metadata().expect("the consumer has a group id");
        GroupCommit::new(&self.topic, bookmarks, Arc::new(membership))
    }
}

/// Waits for any open transaction that holds offsets of these partitions.
pub(super) fn fetch_bookmarks<C: ConsumerContext>(
    consumer: &BaseConsumer<C>,
    topic: &str,
    partitions: impl IntoIterator<Item = i32>,
    timeout: Duration,
) -> Result<Bookmarks> {
    let asking = || format!("asking for the committed offsets of {topic}");
    let committed = consumer.committed_offsets(partition_list(topic, partitions), timeout);
    let mut bookmarks = Bookmarks::new();
    for entry in committed.with_context(asking)?.elements() {
        entry.error().with_context(asking)?;
        if let Offset::Offset(offset) = entry.offset() {
            let bookmark = Bookmark { offset, memo: entry.metadata().to_owned() };
            bookmarks.insert(entry.partition(), bookmark);
        }
    }
    Ok(bookmarks)
}

pub(super) fn partition_list(
    topic: &str,
    partitions: impl IntoIterator<Item = i32>,
) -> TopicPartitionList {
    let mut list = TopicPartitionList::new();
    for partition in partitions {
        list.add_partition(topic, partition);
    }
    list
}
