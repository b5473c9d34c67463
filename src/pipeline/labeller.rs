//! Notes in, labels and dead letters out. All that it remembers is kept beside its offsets.

use std::{
    collections::BTreeMap,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow, bail};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    DeadLetter, Labelling,
    labels::{LabelledNote, Outcome},
    ledger_feed::LedgerFeed,
    now_ms,
    service::Shared,
    worker::{Stage, Worker, resume_at, seal},
};
use crate::{
    kafka::{self, Batch, Bookmark, Group, Writer},
    monitor::{Pulse, Role},
};

/// Below this, handing notes to other threads costs more than labelling them.
const NOTES_PER_THREAD: usize = 128;

/// Committed with each offset of the notes topic.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Memo {
    /// See `Origin::epoch`.
    pub epoch: u64,
    /// Dead letters since the last valid note. Kept, so that a restart gets no new budget.
    refused_in_a_row: u64,
}

impl Memo {
    pub fn of(bookmark: &Bookmark) -> Option<Self> {
        serde_json::from_str(&bookmark.memo).ok()
    }
}

struct Labeller<'a> {
    shared: &'a Shared,
    labelling: &'a Labelling,
    memos: BTreeMap<i32, Memo>,
}

pub fn run(shared: &Shared, labelling: &Labelling, pulse: &Pulse) -> Result<()> {
    let Some(partitions) = wait_for_notes_topic(shared, pulse)? else { return Ok(()) };
    if !shared.settings.skip_expired {
        kafka::patiently(|| check_offsets_are_kept(shared, partitions))?;
    }
    let worker = Worker::join(shared, Role::Labeller, &shared.deployment.cluster.topics.notes)?;
    worker.run(Labeller { shared, labelling, memos: BTreeMap::new() }, pulse)
}

impl Stage for Labeller<'_> {
    const ROLE: Role = Role::Labeller;

    fn prepare(
        &mut self,
        partition: i32,
        bookmark: Option<&Bookmark>,
        _: Instant,
    ) -> Result<Option<i64>> {
        let cluster = &self.shared.deployment.cluster;
        let held = cluster.offsets(&cluster.topics.notes, partition)?;
        let next = bookmark.map_or(held.start, |bookmark| bookmark.offset);
        let fresh = Memo { epoch: now_ms(), refused_in_a_row: 0 };
        self.memos.insert(partition, bookmark.and_then(Memo::of).unwrap_or(fresh));
        resume_at(self.shared, &cluster.topics.notes, partition, next, held).map(Some)
    }

    fn commit(&mut self, mut batch: Batch, writer: &mut Writer) -> Result<()> {
        let deployment = &self.shared.deployment;
        let topics = &deployment.cluster.topics;
        let (labelling, memos) = (self.labelling, &self.memos);
        let mut outcomes: Vec<Outcome> = (batch.messages.par_iter().with_min_len(NOTES_PER_THREAD))
            .map(|message| {
                labelling.message(&topics.notes, message, memos[&message.partition()].epoch)
            })
            .collect();
        let overspent = self.spend_budget(&mut batch, &mut outcomes);
        let notes = || outcomes.iter().flat_map(|outcome| &outcome.notes);
        let dead_letters = || outcomes.iter().flat_map(|outcome| &outcome.dead_letters);

        let started = Instant::now();
        let records = notes().map(LabelledNote::records).sum::<usize>() + dead_letters().count();
        let transaction = writer.begin(records)?;
        notes().try_for_each(|note| note.send(&transaction, deployment))?;
        dead_letters().try_for_each(|letter| letter.send(&transaction, topics))?;
        let memo = |partition| serde_json::to_string(&self.memos[&partition]).expect("two numbers");
        seal(Self::ROLE.as_str(), transaction, &batch.offsets(memo)?)?;

        let metrics = &self.shared.monitor.metrics;
        metrics.committed(Self::ROLE, outcomes.len() as u64, started.elapsed());
        notes().for_each(|note| metrics.labelled(note.label(), 1));
        metrics.dead_lettered(dead_letters().count() as u64);
        if let Some(DeadLetter { partition, offset, reason, .. }) = dead_letters().next() {
            let count = dead_letters().count();
            tracing::warn!(
                count,
                partition,
                offset,
                "sent to dead letters, the first for: {reason}"
            );
        }
        overspent
    }

    fn release(&mut self, partition: i32, _: bool) -> Result<()> {
        self.memos.remove(&partition);
        Ok(())
    }
}

impl Labeller<'_> {
    /// Cuts the batch short at the dead letter that is one too many, and gives the error to stop with.
    fn spend_budget(&mut self, batch: &mut Batch, outcomes: &mut Vec<Outcome>) -> Result<()> {
        let budget = self.shared.settings.dead_letter_budget;
        let over = batch.messages.iter().zip(&*outcomes).position(|(message, outcome)| {
            let refused = outcome.notes.is_empty();
            if refused && self.memos.values().map(|m| m.refused_in_a_row).sum::<u64>() >= budget {
                return true;
            }
            self.memos.entry(message.partition()).and_modify(|memo| {
                memo.refused_in_a_row = if refused { memo.refused_in_a_row + 1 } else { 0 };
            });
            false
        });
        let Some(index) = over else { return Ok(()) };
        let DeadLetter { topic, partition, offset, reason, .. } = &outcomes[index].dead_letters[0];
        let error = anyhow!(
            "over the dead-letter budget: more than {budget} messages in a row were not valid \
             notes. Stopped before {topic} partition {partition} offset {offset}: {reason}. \
             Correct the settings and start again, or raise --dead-letter-budget to pass over them"
        );
        batch.truncate(index);
        outcomes.truncate(index);
        Err(error)
    }
}

/// The topic's partition count, or none if the service stops first.
fn wait_for_notes_topic(shared: &Shared, pulse: &Pulse) -> Result<Option<i32>> {
    let cluster = &shared.deployment.cluster;
    let topic = &cluster.topics.notes;
    for attempt in (0_u64..).take_while(|_| !shared.is_stopping()) {
        match cluster.partition_count(topic) {
            Ok(Some(count)) => return Ok(Some(count)),
            Err(error) if !kafka::is_transient(&error) => return Err(error),
            _ if attempt % 120 > 0 => {}
            _ => tracing::warn!("waiting for the topic {topic}; create it, or check --notes-topic"),
        }
        pulse.beat(false);
        thread::sleep(Duration::from_millis(250));
    }
    Ok(None)
}

/// Kafka forgets an idle group's offsets, by default as soon as it expires notes. A deployment that
/// was down so long would look new, and start at the earliest note that is left.
fn check_offsets_are_kept(shared: &Shared, partitions: i32) -> Result<()> {
    let cluster = &shared.deployment.cluster;
    let topic = &cluster.topics.notes;
    let starts = (0..partitions).map(|partition| Ok(cluster.offsets(topic, partition)?.start));
    if starts.sum::<Result<i64>>()? == 0 {
        return Ok(());
    }
    let mut feed = LedgerFeed::new(cluster)?;
    let mut counted_live = false;
    for partition in 0..shared.deployment.label_partitions {
        counted_live = counted_live || feed.last_stamp(partition)?.is_some_and(|s| s.counted_live);
    }
    if counted_live
        && Group::has_no_offsets(cluster, Role::Labeller.as_str(), topic, 0..partitions)?
    {
        bail!(
            "Kafka no longer knows how far {topic} was read, and its oldest notes have expired, \
             perhaps unread; load any that were missed with `smokestream backfill`, and run once \
             with --skip-expired"
        );
    }
    Ok(())
}
