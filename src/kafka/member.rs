//! A member of a consumer group, which reads a partition only once told where to start.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    mem,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use rdkafka::{
    Offset,
    consumer::{BaseConsumer, Consumer},
    error::{KafkaError, RDKafkaErrorCode},
};

use super::{
    Bookmark, Bookmarks, Change, Cluster, GroupCommit, Message,
    cluster::REQUEST_TIMEOUT,
    failure,
    group::{fetch_bookmarks, partition_list},
    rebalance::Listener,
};

const BATCH_MESSAGES: usize = 10_000;
const BATCH_BYTES: usize = 16 << 20;
/// How long a batch stays open after its first message, so that a trickle shares transactions.
const LINGER: Duration = Duration::from_millis(10);
/// Transaction markers take offsets but are no messages. Unless they too are committed as read, an
/// idle group shows a lag, and their expiry looks like lost input.
const IDLE_COMMIT_EVERY: Duration = Duration::from_millis(500);

pub struct Member {
    consumer: BaseConsumer<Listener>,
    topic: String,
    reading: RefCell<BTreeMap<i32, Progress>>,
    last_batch: Cell<Instant>,
}

struct Progress {
    next: i64,
    /// The group has not been told of `next`.
    uncommitted: bool,
}

impl Progress {
    fn advance(&mut self, next: i64) {
        if next > self.next {
            *self = Self { next, uncommitted: true };
        }
    }
}

/// Messages in offset order, and the offset that each partition reaches with them.
pub struct Batch<'a> {
    pub messages: Vec<Message<'a>>,
    pub next: BTreeMap<i32, i64>,
    member: &'a Member,
}

impl Member {
    pub fn join(cluster: &Cluster, group: &str, topic: &str) -> Result<Self> {
        let consumer: BaseConsumer<Listener> = (cluster.connection)
            .consumer(&[
                ("group.id", &cluster.name(group)),
                ("partition.assignment.strategy", "cooperative-sticky"),
                ("auto.offset.reset", "error"),
                // A crashed instance keeps its partitions for this long.
                ("session.timeout.ms", "8000"),
                ("heartbeat.interval.ms", "1000"),
                ("fetch.wait.max.ms", "100"),
                ("fetch.queue.backoff.ms", "10"),
                ("fetch.max.bytes", "16777216"),
                ("queued.max.messages.kbytes", "32768"),
                ("topic.metadata.refresh.interval.ms", "30000"),
                ("statistics.interval.ms", "2000"),
            ])
            .create_with_context(Listener::default())?;
        consumer.subscribe(&[topic])?;
        let last_batch = Cell::new(Instant::now());
        Ok(Self { consumer, topic: topic.to_owned(), reading: RefCell::default(), last_batch })
    }

    pub fn has_joined(&self) -> bool {
        self.consumer.context().heard().membership.is_some()
    }

    /// Fails after a short wait if a former owner's transaction is still open.
    pub fn bookmarks(&self, partitions: impl IntoIterator<Item = i32>) -> Result<Bookmarks> {
        fetch_bookmarks(&self.consumer, &self.topic, partitions, Duration::from_secs(2))
    }

    pub fn read_from(&self, partition: i32, offset: i64) -> Result<()> {
        self.consumer.resume(&partition_list(&self.topic, [partition]))?;
        self.consumer.seek(&self.topic, partition, Offset::Offset(offset), REQUEST_TIMEOUT)?;
        self.reading.borrow_mut().insert(partition, Progress { next: offset, uncommitted: true });
        Ok(())
    }

    /// The partitions being read.
    pub fn partitions(&self) -> Vec<i32> {
        self.reading.borrow().keys().copied().collect()
    }

    /// Pauses the partitions being read, and names them.
    pub fn stop_reading(&self) -> Vec<i32> {
        let partitions = Vec::from_iter(self.reading.take().into_keys());
        // Should this fail, `poll` drops what is fetched.
        _ = self.consumer.pause(&partition_list(&self.topic, partitions.iter().copied()));
        partitions
    }

    /// The changes of ownership since the last call.
    pub fn changes(&self) -> Vec<Change> {
        mem::take(&mut self.consumer.context().heard().changes)
    }

    /// How many offsets each partition being read is behind.
    pub fn lags(&self) -> Vec<(i32, i64)> {
        let (heard, reading) = (self.consumer.context().heard(), self.reading.borrow());
        reading.iter().filter_map(|(p, at)| Some((*p, heard.ends.get(p)? - at.next))).collect()
    }

    /// The next batch, which must be committed before the next call, or `stop_reading` called.
    pub fn poll(&self, wait: Duration) -> Result<Batch<'_>> {
        let mut messages = self.collect(wait)?;
        let mut reading = self.reading.borrow_mut();
        for change in &self.consumer.context().heard().changes {
            let (Change::Assigned(partition)
            | Change::Revoked(partition)
            | Change::Lost(partition)) = change;
            reading.remove(partition);
        }
        messages.retain(|message| {
            let progress = reading.get_mut(&message.partition());
            progress.map(|progress| progress.advance(message.offset() + 1)).is_some()
        });

        let mut next = BTreeMap::new();
        if !messages.is_empty() || self.last_batch.get().elapsed() > IDLE_COMMIT_EVERY {
            self.last_batch.set(Instant::now());
            let positions = self.consumer.position()?;
            for (&partition, progress) in reading.iter_mut() {
                let position = positions.find_partition(&self.topic, partition).map(|p| p.offset());
                if let Some(Offset::Offset(offset)) = position {
                    progress.advance(offset);
                }
                if mem::take(&mut progress.uncommitted) {
                    next.insert(partition, progress.next);
                }
            }
        }
        Ok(Batch { messages, next, member: self })
    }

    fn collect(&self, wait: Duration) -> Result<Vec<Message<'_>>> {
        let (mut messages, mut bytes) = (Vec::new(), 0);
        let mut closes = Instant::now() + wait;
        while messages.len() < BATCH_MESSAGES && bytes < BATCH_BYTES {
            match self.consumer.poll(closes.saturating_duration_since(Instant::now())) {
                None => break,
                Some(Ok(message)) => {
                    if messages.is_empty() {
                        closes = Instant::now() + LINGER;
                    }
                    let message = Message(message);
                    bytes += message.value().map_or(0, <[u8]>::len);
                    messages.push(message);
                }
                // librdkafka recovers from these by itself, and has logged them.
                Some(Err(error)) if failure::passes(&error) && !is_out_of_range(&error) => break,
                Some(Err(error)) => return Err(error).context(format!("reading {}", self.topic)),
            }
        }
        Ok(messages)
    }
}

fn is_out_of_range(error: &KafkaError) -> bool {
    error.rdkafka_error_code() == Some(RDKafkaErrorCode::AutoOffsetReset)
}

impl Batch<'_> {
    /// Leaves the messages from `length` on uncommitted. The member must not be polled again.
    pub fn truncate(&mut self, length: usize) {
        for message in self.messages.drain(length..).rev() {
            self.next.insert(message.partition(), message.offset());
        }
    }

    /// The batch's offsets, each with its partition's memo.
    pub fn offsets(&self, memo: impl Fn(i32) -> String) -> Result<GroupCommit> {
        let membership = self.member.consumer.context().heard().membership.clone();
        let membership =
            membership.ok_or(KafkaError::Rebalance(RDKafkaErrorCode::AssignmentLost))?;
        let bookmarks =
            self.next.iter().map(|(&p, &offset)| (p, Bookmark { offset, memo: memo(p) }));
        GroupCommit::new(&self.member.topic, &bookmarks.collect(), membership)
    }
}
