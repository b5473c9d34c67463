//! How far a consumer is behind.

use std::{collections::BTreeMap, sync::Mutex, time::Duration};

use rdkafka::{ClientContext, Statistics, consumer::ConsumerContext, error::KafkaError};

use super::connection::Alarm;

pub struct Lag {
    pub partition: i32,
    /// Those of open transactions count too, since they hold up whatever follows them.
    pub offsets: i64,
    /// How long offsets have waited with none being read.
    pub stalled_for: Duration,
}

/// Hears where each partition ended at the last fetch.
pub struct Ends {
    ends: Mutex<BTreeMap<i32, i64>>,
    alarm: Alarm,
}

impl Ends {
    pub fn new(alarm: Alarm) -> Self {
        Self { ends: Mutex::default(), alarm }
    }

    /// None before the partition's first fetch.
    pub fn of(&self, partition: i32) -> Option<i64> {
        let ends = self.ends.lock().expect("never held across a panic");
        ends.get(&partition).copied().filter(|&end| end >= 0)
    }
}

impl ClientContext for Ends {
    fn stats(&self, statistics: Statistics) {
        let partitions = statistics.topics.values().flat_map(|topic| topic.partitions.values());
        let ends = partitions.map(|partition| (partition.partition, partition.hi_offset)).collect();
        *self.ends.lock().expect("never held across a panic") = ends;
    }

    fn error(&self, error: KafkaError, reason: &str) {
        self.alarm.error(error, reason);
    }
}

impl ConsumerContext for Ends {}
