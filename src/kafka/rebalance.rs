//! What librdkafka tells a group member from inside `poll`.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard},
};

use rdkafka::{
    ClientContext, Offset, Statistics,
    consumer::{BaseConsumer, Consumer, ConsumerContext, ConsumerGroupMetadata, Rebalance},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// The partition is ours, and paused until `Member::read_from`.
    Assigned(i32),
    /// The group gave it to another member.
    Revoked(i32),
    /// Our session ended. The partition may well come back.
    Lost(i32),
}

#[derive(Default)]
pub(super) struct Heard {
    pub changes: Vec<Change>,
    /// As of the last rebalance. Asked for later, it might be that of an expelled member, which is
    /// blank, and the broker lets a blank membership commit anything.
    pub membership: Option<Arc<ConsumerGroupMetadata>>,
    /// Where each partition's committed records ended at the last fetch.
    pub ends: BTreeMap<i32, i64>,
}

#[derive(Default)]
pub(super) struct Listener(Mutex<Heard>);

impl Listener {
    pub fn heard(&self) -> MutexGuard<'_, Heard> {
        self.0.lock().expect("never held across a panic")
    }
}

impl ClientContext for Listener {
    fn stats(&self, statistics: Statistics) {
        let partitions = statistics.topics.values().flat_map(|topic| topic.partitions.values());
        self.heard().ends = partitions.map(|p| (p.partition, p.ls_offset)).collect();
    }
}

impl ConsumerContext for Listener {
    fn pre_rebalance(&self, consumer: &BaseConsumer<Self>, rebalance: &Rebalance<'_>) {
        let changes = match rebalance {
            Rebalance::Assign(partitions) => {
                // Any absolute offset keeps librdkafka from looking one up and overriding our seek.
                for mut entry in partitions.elements() {
                    entry.set_offset(Offset::Offset(0)).expect("zero is an offset");
                }
                // Should this fail, `Member` drops what is fetched early.
                _ = consumer.pause(partitions);
                Some((partitions, Change::Assigned as fn(i32) -> Change))
            }
            Rebalance::Revoke(partitions) if consumer.assignment_lost() => {
                Some((partitions, Change::Lost as _))
            }
            Rebalance::Revoke(partitions) => Some((partitions, Change::Revoked as _)),
            Rebalance::Error(_) => None,
        };
        let member = !consumer.assignment_lost();
        let membership = consumer.group_metadata().filter(|_| member).map(Arc::new);
        let mut heard = self.heard();
        if let Some((partitions, change)) = changes {
            heard.changes.extend(partitions.elements().iter().map(|p| change(p.partition())));
        }
        heard.membership = membership;
    }
}
