//! Keeps an eye on a role's input topic, since librdkafka reads on in one made anew at the old offsets.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::{
    kafka::{Cluster, patiently},
    ledger::TopicId,
};

const IDLE_LOOK_EVERY: Duration = Duration::from_millis(500);

pub struct Lookout<'a> {
    cluster: &'a Cluster,
    topic: &'a str,
    id: Option<TopicId>,
    looked: Instant,
    pub is_missing: bool,
}

impl<'a> Lookout<'a> {
    pub fn new(cluster: &'a Cluster, topic: &'a str) -> Result<Self> {
        let id = patiently(|| cluster.topic_id(topic))?;
        Ok(Self { cluster, topic, id, looked: Instant::now(), is_missing: false })
    }

    /// Call it between reading a batch and committing it: a consumer can get from a deleted topic to its
    /// successor at any moment. Looking also shows the client any new partitions.
    pub fn finds_it_made_anew(&mut self, has_batch: bool) -> Result<bool> {
        if !has_batch && self.looked.elapsed() < IDLE_LOOK_EVERY {
            return Ok(false);
        }
        let started = Instant::now();
        let found = self.cluster.describe(self.topic)?;
        if found.is_none() && !self.is_missing {
            tracing::warn!("the topic {} is gone; waiting for it to be created again", self.topic);
        }
        (self.looked, self.is_missing) = (started, found.is_none());
        let Some(found) = found else { return Ok(false) };
        Ok(TopicId::has_changed(std::mem::replace(&mut self.id, found.id), found.id))
    }
}
