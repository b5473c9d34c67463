//! Reads committed records from chosen offsets, outside any group.

use std::{
    cell::Cell,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use rdkafka::{
    Offset, TopicPartitionList,
    consumer::{BaseConsumer, Consumer},
    error::{KafkaError, KafkaResult},
    message::BorrowedMessage,
};

use super::{Cluster, Message, cluster::REQUEST_TIMEOUT, connection::Alarm, failure};

const POLL_WAIT: Duration = Duration::from_millis(10);
const STALLED_AFTER: Duration = Duration::from_secs(120);
const OUTRUN_AFTER: Duration = Duration::from_secs(300);

/// Reads one partition at a time.
pub struct Reader {
    consumer: BaseConsumer<Alarm>,
    topic: String,
    partition: i32,
    position: Cell<i64>,
    waiting_since: Cell<Option<Instant>>,
    goal: i64,
    past_goal_since: Cell<Option<Instant>>,
    /// The last fetch found no committed record left to read.
    has_caught_up: Cell<bool>,
}

impl Reader {
    pub fn new(cluster: &Cluster, topic: &str) -> Result<Self> {
        Ok(Self {
            // Only a fetch that waits in vain shows the end, so it must fit between two commits.
            consumer: connect(cluster, topic, "2")?,
            topic: topic.to_owned(),
            partition: 0,
            position: Cell::new(0),
            waiting_since: Cell::new(None),
            goal: i64::MAX,
            past_goal_since: Cell::new(None),
            has_caught_up: Cell::new(false),
        })
    }

    pub fn seek(&mut self, partition: i32, offset: i64) -> Result<()> {
        self.consumer.assign(&starting_at(&self.topic, [(partition, offset)])?)?;
        self.partition = partition;
        self.position.set(offset);
        self.has_caught_up.set(false);
        self.aim_for(i64::MAX);
        Ok(())
    }

    /// Sets out to read up to `goal`, and on until no committed record is left. Stopping at any
    /// fixed offset would miss the keys that compaction has meanwhile moved beyond it.
    pub fn aim_for(&mut self, goal: i64) {
        self.goal = goal;
        self.past_goal_since.set(None);
        self.waiting_since.set(None);
    }

    /// At least so many offsets are still to be read.
    pub fn remaining(&self) -> i64 {
        (self.goal - self.position()).max((!self.has_caught_up.get()).into())
    }

    /// Stops fetching until the next `seek`.
    pub fn rest(&self) -> Result<()> {
        Ok(self.consumer.unassign()?)
    }

    /// Every record below this offset has been returned.
    pub fn position(&self) -> i64 {
        self.position.get()
    }

    /// The offset of the partition's first open transaction, or else its end.
    pub fn settled_end(&self, partition: i32) -> Result<i64> {
        Ok(self.consumer.fetch_watermarks(&self.topic, partition, REQUEST_TIMEOUT)?.1)
    }

    /// The first offset stamped at or after a time in milliseconds.
    pub fn offset_at(&self, partition: i32, time: i64) -> Result<Option<i64>> {
        let query = starting_at(&self.topic, [(partition, time)])?;
        let answer = self.consumer.offsets_for_times(query, REQUEST_TIMEOUT)?;
        let entry = &answer.elements()[0];
        entry.error()?;
        Ok(entry.offset().to_raw().filter(|&offset| offset >= 0))
    }

    /// The next record, if one comes in a moment. Call it only while more are due: it fails once
    /// nothing has come for two minutes.
    pub fn poll(&self) -> Result<Option<Message<'_>>> {
        let event = self.consumer.poll(POLL_WAIT);
        let is_end = matches!(event, Some(Err(KafkaError::PartitionEOF(_))));
        let message = message_of(event, &self.topic)?;
        let reached = match &message {
            Some(message) => message.offset() + 1,
            // Transaction markers and aborted records move the position without a message.
            None => (self.consumer.position()?.elements().first())
                .and_then(|entry| entry.offset().to_raw())
                .unwrap_or(0),
        };
        if reached > self.position.get() {
            self.position.set(reached);
            self.has_caught_up.set(false);
            self.waiting_since.set(None);
            ensure!(
                reached <= self.goal || time_since(&self.past_goal_since) < OUTRUN_AFTER,
                "{} partition {} is written faster than it can be read here; \
                 try again nearer the brokers, or once the backfill has ended",
                self.topic,
                self.partition
            );
        } else {
            ensure!(
                time_since(&self.waiting_since) < STALLED_AFTER,
                "reading {} partition {} has stalled at offset {}; check that its leader is up, \
                 and look for a transaction left open: kafka-transactions.sh find-hanging",
                self.topic,
                self.partition,
                self.position.get()
            );
        }
        self.has_caught_up.update(|so_far| so_far || is_end);
        Ok(message)
    }

    /// Visits the records that `aim_for` set out to read. They hold every key's newest value.
    pub fn read_rest(&self, mut visit: impl FnMut(Message) -> Result<()>) -> Result<()> {
        while self.remaining() > 0 {
            self.poll()?.map(&mut visit).transpose()?;
        }
        Ok(())
    }

    /// Visits the records from the position up to `end`.
    pub fn read_to(&self, end: i64, mut visit: impl FnMut(Message) -> Result<()>) -> Result<()> {
        while self.position() < end {
            if let Some(message) = self.poll()?.filter(|message| message.offset() < end) {
                visit(message)?;
            }
        }
        Ok(())
    }
}

/// Starts the clock if it is not running.
fn time_since(start: &Cell<Option<Instant>>) -> Duration {
    let since = start.get().unwrap_or_else(Instant::now);
    start.set(Some(since));
    since.elapsed()
}

/// Reads every partition of a topic, with no end.
pub struct Follower {
    consumer: BaseConsumer<Alarm>,
    topic: String,
}

impl Follower {
    pub fn new(cluster: &Cluster, topic: &str, from_beginning: bool) -> Result<Self> {
        let mut starts = Vec::new();
        for partition in 0..cluster.existing_partition_count(topic)? {
            let held = cluster.offsets(topic, partition)?;
            starts.push((partition, if from_beginning { held.start } else { held.end }));
        }
        let consumer = connect(cluster, topic, "250")?;
        consumer.assign(&starting_at(topic, starts)?)?;
        Ok(Self { consumer, topic: topic.to_owned() })
    }

    pub fn poll(&self, wait: Duration) -> Result<Option<Message<'_>>> {
        message_of(self.consumer.poll(wait), &self.topic)
    }
}

fn connect(cluster: &Cluster, topic: &str, fetch_wait_ms: &str) -> Result<BaseConsumer<Alarm>> {
    let config = cluster.connection.consumer(&[
        // librdkafka wants a group even of a consumer that joins none.
        ("group.id", &cluster.name("reader")),
        ("auto.offset.reset", "earliest"),
        ("enable.partition.eof", "true"),
        ("fetch.max.bytes", cluster.fetch_bytes(topic)),
        ("fetch.wait.max.ms", fetch_wait_ms),
        ("fetch.queue.backoff.ms", "10"),
        ("queued.max.messages.kbytes", "16384"),
    ]);
    Ok(config.create_with_context(cluster.connection.alarm())?)
}

pub(super) fn starting_at(
    topic: &str,
    starts: impl IntoIterator<Item = (i32, i64)>,
) -> Result<TopicPartitionList> {
    let mut list = TopicPartitionList::new();
    for (partition, offset) in starts {
        list.add_partition_offset(topic, partition, Offset::Offset(offset))?;
    }
    Ok(list)
}

fn message_of<'a>(
    event: Option<KafkaResult<BorrowedMessage<'a>>>,
    topic: &str,
) -> Result<Option<Message<'a>>> {
    match event.transpose() {
        Ok(message) => Ok(message.map(Message)),
        // librdkafka recovers from these by itself, and has logged them.
        Err(error) if failure::passes(&error) => Ok(None),
        Err(error) => Err(error).context(format!("reading {topic}")),
    }
}
