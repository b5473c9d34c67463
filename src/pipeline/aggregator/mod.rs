//! Document labels in, ledger records and patient statuses out.

mod fold;
mod restore;
mod shelf;

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use anyhow::Result;

use self::{fold::Fold, shelf::Shelf};
use super::{
    faults,
    losses::Losses,
    service::Shared,
    worker::{Stage, Worker, resume_at, seal},
};
use crate::{
    kafka::{Batch, Bookmark, Writer},
    monitor::{Pulse, Role},
    store::StateDir,
};

/// Each stamp names the topics as they were at the start, so a late look loses nothing more.
const CHECK_TOPICS_EVERY: Duration = Duration::from_secs(3);

struct Aggregator<'a> {
    shared: &'a Shared,
    shelf: Shelf<'a>,
    losses: BTreeMap<i32, Losses>,
    topics_checked: Instant,
}

pub fn run(shared: &Shared, state: &StateDir, pulse: &Pulse) -> Result<()> {
    let labels = &shared.deployment.cluster.topics.document_labels;
    let worker = Worker::join(shared, Role::Aggregator, labels)?;
    // After a crash, sled recovers while the group waits for the old session to end.
    let shelf = Shelf::open(shared, state)?;
    let (losses, topics_checked) = (BTreeMap::new(), Instant::now());
    worker.run(Aggregator { shared, shelf, losses, topics_checked }, pulse)
}

impl Stage for Aggregator<'_> {
    const ROLE: Role = Role::Aggregator;

    /// The commit protocol. `docs/guarantees.md` says what a crash after each step leaves behind.
    fn commit(&mut self, batch: Batch, writer: &mut Writer) -> Result<()> {
        // 1. Fold the labels into rows, statuses and a stamp for each partition, in memory only.
        let fold = Fold::of(&batch, &mut self.shelf, &mut self.losses, self.shared)?;

        // 2. Send them in a transaction, where no reader sees them yet.
        let started = Instant::now();
        let transaction = writer.begin(fold.records())?;
        fold.send(&transaction, self.shared)?;
        if faults::store_before_commit() {
            self.shelf.save_all()?;
        }

        // 3. Add the input offsets, which the broker refuses if a partition has another owner.
        // 4. Commit: rows, statuses, stamps and offsets become true together.
        let offsets = batch.offsets(|partition| self.losses[&partition].memo())?;
        let landed = seal(Self::ROLE.as_str(), transaction, &offsets)?;

        // 5. Only now may the changes reach sled, which `tidy` sees to, a few seconds' worth at once.
        self.shelf.committed(&landed);

        fold.report(&self.shared.monitor.metrics, batch.messages.len(), started.elapsed());
        Ok(())
    }

    fn prepare(
        &mut self,
        partition: i32,
        bookmark: Option<&Bookmark>,
        deadline: Instant,
    ) -> Result<Option<i64>> {
        self.shared.deployment.check_partition(partition)?;
        let Some(next) = self.shelf.restore(partition, bookmark, deadline)? else {
            return Ok(None);
        };
        self.losses.insert(partition, bookmark.map(Losses::in_bookmark).unwrap_or_default());
        let cluster = &self.shared.deployment.cluster;
        let topic = &cluster.topics.document_labels;
        resume_at(self.shared, topic, partition, next, cluster.offsets(topic, partition)?).map(Some)
    }

    fn release(&mut self, partition: i32, moved: bool) -> Result<()> {
        self.shelf.release(partition, moved)
    }

    fn tidy(&mut self, stopping: bool) -> Result<()> {
        if stopping {
            return self.shelf.save_all();
        }
        self.shelf.tidy()?;
        if self.topics_checked.elapsed() > CHECK_TOPICS_EVERY {
            self.shared.deployment.check_topics_stand()?;
            self.topics_checked = Instant::now();
        }
        Ok(())
    }
}
