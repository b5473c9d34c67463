//! Reads committed records from chosen offsets, outside any group.

use std::{
    cell::Cell,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use rdkafka::{
    Offset, TopicPartitionList,
    consumer::{BaseConsumer, Consumer},
};

use super::{Cluster, Message, cluster::REQUEST_TIMEOUT, failure};

const POLL_WAIT: Duration = Duration::from_millis(10);
const STALLED_AFTER: Duration = Duration::from_secs(120);

/// Reads one partition at a time.
pub struct Reader {
    consumer: BaseConsumer,
    topic: String,
    partition: i32,
    position: Cell<i64>,
    waiting_since: Cell<Option<Instant>>,
}

impl Reader {
    pub fn new(cluster: &Cluster, topic: &str) -> Result<Self> {
        Ok(Self {
            // A fetch that waits at the end of one partition delays the start of the next.
            consumer: connect(cluster, "10")?,
            topic: topic.to_owned(),
            partition: 0,
            position: Cell::new(0),
            waiting_since: Cell::new(None),
        })
    }

    pub fn seek(&mut self, partition: i32, offset: i64) -> Result<()> {
        self.consumer.assign(&starting_at(&self.topic, [(partition, offset)])?)?;
        self.partition = partition;
        self.position.set(offset);
        self.waiting_since.set(None);
        Ok(())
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
        let message = poll(&self.consumer, &self.topic, POLL_WAIT)?;
        let reached = match &message {
            Some(message) => message.offset() + 1,
            // Transaction markers and aborted records move the position without a message.
            None => (self.consumer.position()?.elements().first())
                .and_then(|entry| entry.offset().to_raw())
                .unwrap_or(0),
        };
        if reached > self.position.get() {
            self.position.set(reached);
            self.waiting_since.set(None);
        } else {
            let since = self.waiting_since.get().unwrap_or_else(Instant::now);
            self.waiting_since.set(Some(since));
            ensure!(
                since.elapsed() < STALLED_AFTER,
                "reading {} partition {} has stalled at offset {}; check that its leader is up, \
                 and look for a transaction left open: kafka-transactions.sh find-hanging",
                self.topic,
                self.partition,
                self.position.get()
            );
        }
        Ok(message)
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

/// Reads every partition of a topic, with no end.
pub struct Follower {
    consumer: BaseConsumer,
    topic: String,
}

impl Follower {
    pub fn new(cluster: &Cluster, topic: &str, from_beginning: bool) -> Result<Self> {
        let mut starts = Vec::new();
        for partition in 0..cluster.existing_partition_count(topic)? {
            let held = cluster.offsets(topic, partition)?;
            starts.push((partition, if from_beginning { held.start } else { held.end }));
        }
        let consumer = connect(cluster, "250")?;
        consumer.assign(&starting_at(topic, starts)?)?;
        Ok(Self { consumer, topic: topic.to_owned() })
    }

    pub fn poll(&self, wait: Duration) -> Result<Option<Message<'_>>> {
        poll(&self.consumer, &self.topic, wait)
    }
}

fn connect(cluster: &Cluster, fetch_wait_ms: &str) -> Result<BaseConsumer> {
    let config = cluster.connection.consumer(&[
        // librdkafka wants a group even of a consumer that joins none.
        ("group.id", &cluster.name("reader")),
        ("auto.offset.reset", "earliest"),
        ("fetch.wait.max.ms", fetch_wait_ms),
        ("fetch.queue.backoff.ms", "10"),
        ("queued.max.messages.kbytes", "16384"),
    ]);
    Ok(config.create()?)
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

fn poll<'a>(
    consumer: &'a BaseConsumer,
    topic: &str,
    wait: Duration,
) -> Result<Option<Message<'a>>> {
    match consumer.poll(wait).transpose() {
        Ok(message) => Ok(message.map(Message)),
        // librdkafka recovers from these by itself, and has logged them.
        Err(error) if failure::passes(&error) => Ok(None),
        Err(error) => Err(error).context(format!("reading {topic}")),
    }
}
