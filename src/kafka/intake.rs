//! Reads a role's partitions in batches.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    mem,
    sync::Mutex,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use rdkafka::{
    ClientContext, Offset, Statistics,
    consumer::{BaseConsumer, Consumer, ConsumerContext},
    error::{KafkaError, RDKafkaErrorCode},
};

use super::{
    Bookmark, Cluster, GroupCommit, Membership, Message, failure, group::partition_list,
    reader::starting_at,
};

const BATCH_MESSAGES: usize = 10_000;
const BATCH_BYTES: usize = 16 << 20;
/// How long a batch stays open after its first message, so that a trickle shares transactions.
const LINGER: Duration = Duration::from_millis(10);
/// Transaction markers take offsets but are no messages. Unless they too are committed as read, an
/// idle group shows a lag, and their expiry looks like lost input.
const IDLE_COMMIT_EVERY: Duration = Duration::from_millis(500);

pub struct Intake {
    consumer: BaseConsumer<Ends>,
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
    owner: &'a Membership,
}

impl Intake {
    pub fn new(cluster: &Cluster, group: &str, topic: &str) -> Result<Self> {
        let consumer = (cluster.connection)
            .consumer(&[
                ("group.id", &cluster.name(group)),
                ("auto.offset.reset", "error"),
                ("fetch.wait.max.ms", "100"),
                ("fetch.queue.backoff.ms", "10"),
                ("fetch.max.bytes", "16777216"),
                ("queued.max.messages.kbytes", "32768"),
                ("topic.metadata.refresh.interval.ms", "30000"),
                ("statistics.interval.ms", "2000"),
            ])
            .create_with_context(Ends::default())?;
        let last_batch = Cell::new(Instant::now());
        Ok(Self { consumer, topic: topic.to_owned(), reading: RefCell::default(), last_batch })
    }

    pub fn start(&mut self, partition: i32, offset: i64) -> Result<()> {
        self.consumer.incremental_assign(&starting_at(&self.topic, [(partition, offset)])?)?;
        self.reading.get_mut().insert(partition, Progress { next: offset, uncommitted: true });
        Ok(())
    }

    pub fn stop(&mut self, partition: i32) -> Result<()> {
        if self.reading.get_mut().remove(&partition).is_some() {
            self.consumer.incremental_unassign(&partition_list(&self.topic, [partition]))?;
        }
        Ok(())
    }

    /// The partitions being read.
    pub fn partitions(&self) -> Vec<i32> {
        self.reading.borrow().keys().copied().collect()
    }

    /// How many offsets each partition being read is behind.
    pub fn lags(&self) -> Vec<(i32, i64)> {
        let ends = self.consumer.context().0.lock().expect("never held across a panic");
        self.reading
            .borrow()
            .iter()
            .filter_map(|(p, at)| Some((*p, ends.get(p)? - at.next)))
            .collect()
    }

    /// The next batch. Unless it is committed, every partition must be stopped and started again.
    pub fn poll<'a>(&'a self, owner: &'a Membership, wait: Duration) -> Result<Batch<'a>> {
        let mut messages = self.collect(wait)?;
        let mut reading = self.reading.borrow_mut();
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
        Ok(Batch { messages, next, owner })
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
    /// Leaves the messages from `length` on uncommitted, and so counts as a failed commit.
    pub fn truncate(&mut self, length: usize) {
        for message in self.messages.drain(length..).rev() {
            self.next.insert(message.partition(), message.offset());
        }
    }

    /// The batch's offsets, each with its partition's memo.
    pub fn offsets(&self, memo: impl Fn(i32) -> String) -> Result<GroupCommit> {
        let bookmark = |(&p, &offset)| (p, Bookmark { offset, memo: memo(p) });
        self.owner.commit(&self.next.iter().map(bookmark).collect())
    }
}

/// Where each partition's committed records ended at the last fetch.
#[derive(Default)]
struct Ends(Mutex<BTreeMap<i32, i64>>);

impl ClientContext for Ends {
    fn stats(&self, statistics: Statistics) {
        let partitions = statistics.topics.values().flat_map(|topic| topic.partitions.values());
        let ends = partitions.map(|partition| (partition.partition, partition.ls_offset)).collect();
        *self.0.lock().expect("never held across a panic") = ends;
    }
}

impl ConsumerContext for Ends {}
