//! Waits for the aggregators to count what has been labelled.

use std::{
    ops::ControlFlow,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};

use super::Deployment;
use crate::{
    kafka::{Group, patiently},
    monitor::Role,
};

const WARN_AFTER: Duration = Duration::from_secs(20);
const GIVE_UP_AFTER: Duration = Duration::from_secs(300);

/// Waits until the statuses reflect every label published so far, and tells whether they do.
/// `progress` hears how many offsets are left.
pub fn wait_until_counted(
    deployment: &Deployment,
    mut progress: impl FnMut(u64) -> ControlFlow<()>,
) -> Result<bool> {
    let cluster = &deployment.cluster;
    let (topic, partitions) = (&cluster.topics.document_labels, 0..deployment.label_partitions);
    let end = |partition| patiently(|| Ok(cluster.offsets(topic, partition)?.end));
    let ends = partitions.clone().map(end).collect::<Result<Vec<_>>>()?;
    let group = Group::new(cluster, Role::Aggregator.as_str(), topic)?;
    let (mut least, mut moved, mut warned) = (u64::MAX, Instant::now(), false);
    loop {
        let bookmarks = patiently(|| group.bookmarks(partitions.clone()))?;
        let behind = |(p, end): (i32, &i64)| end - bookmarks.get(&p).map_or(0, |b| b.offset);
        let left = (0..).zip(&ends).map(behind).map(|offsets| offsets.max(0) as u64).sum();
        if left == 0 || progress(left).is_break() {
            return Ok(left == 0);
        }
        if left < least {
            (least, moved) = (left, Instant::now());
        }
        let stalled = "nothing is counting the labels; they are safe in Kafka, and the statuses \
                       will follow once `smokestream run` is serving";
        ensure!(moved.elapsed() < GIVE_UP_AFTER, stalled);
        if moved.elapsed() > WARN_AFTER && !std::mem::replace(&mut warned, true) {
            tracing::warn!("{stalled}");
        }
        thread::sleep(Duration::from_millis(100));
    }
}
