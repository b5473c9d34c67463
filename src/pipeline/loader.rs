//! Publishes the labels of a backfill or a replay: each chunk once, and no faster than asked.

use std::{
    num::NonZeroU32,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::{Deployment, labels::LabelledNote, now_ms, worker::seal};
use crate::{
    kafka::{Bookmark, Bookmarks, Cluster, Group, Writer, patiently},
    ledger::{Trial, record::Record},
};

/// An open transaction holds up the live labels behind it, so each is kept short.
const CHUNKS_PER_SECOND: u32 = 10;
const MAX_CHUNK_NOTES: u32 = 5_000;
const MAX_CHUNK_BYTES: usize = 16 << 20;

/// How far a job has come. It is committed with each chunk, as the memo of a group's offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mark {
    /// When the job first began.
    pub epoch: u64,
    pub notes: u64,
    pub finished: bool,
}

impl Mark {
    pub fn beginning() -> Self {
        Self { epoch: now_ms(), notes: 0, finished: false }
    }
}

/// Notes a second, or no limit.
#[derive(Clone, Copy)]
pub struct Rate(pub Option<NonZeroU32>);

impl Rate {
    pub(super) fn fills_a_chunk(self, notes: usize, bytes: usize) -> bool {
        let paced = self.0.map_or(MAX_CHUNK_NOTES, |rate| rate.get().div_ceil(CHUNKS_PER_SECOND));
        notes >= paced.min(MAX_CHUNK_NOTES) as usize || bytes >= MAX_CHUNK_BYTES
    }
}

/// What becomes of the new labels.
pub enum Target<'a> {
    Service(Rate),
    Trial(&'a mut Trial),
}

pub struct Loader<'a> {
    deployment: &'a Deployment,
    actor: &'static str,
    writer: Writer,
    group: Group,
    rate: Rate,
    next_turn: Instant,
    /// What Kafka holds.
    pub stored: Option<Mark>,
}

impl<'a> Loader<'a> {
    pub fn open(
        deployment: &'a Deployment,
        actor: &'static str,
        job: u64,
        rate: Rate,
    ) -> Result<Self> {
        let (cluster, name) = (&deployment.cluster, job_name(actor, job));
        let writer = Writer::new(cluster, &name)?;
        // An offset needs a topic. On this quiet one, the group shows next to no lag.
        let group = Group::new(cluster, &name, &cluster.topics.dead_letters)?;
        let next_turn = Instant::now();
        let mut loader = Self { deployment, actor, writer, group, rate, next_turn, stored: None };
        loader.stored = patiently(|| loader.fetch_mark())?;
        Ok(loader)
    }

    /// Commits the notes' labels, and `mark` with them.
    pub fn publish(&mut self, notes: &[LabelledNote], mark: Mark) -> Result<()> {
        thread::sleep(self.next_turn.saturating_duration_since(Instant::now()));
        if let Rate(Some(rate)) = self.rate {
            let share = Duration::from_secs(notes.len() as u64) / rate.get();
            self.next_turn = Instant::now() + share;
        }
        let mut in_doubt = false;
        patiently(|| {
            if in_doubt {
                self.writer.reset();
                let found = self.fetch_mark()?;
                if found == Some(mark) {
                    return Ok(());
                }
                ensure!(
                    found == self.stored,
                    "the same {} is running elsewhere; let it finish",
                    self.actor
                );
            }
            in_doubt = true;
            self.commit(notes, mark)
        })?;
        self.stored = Some(mark);
        Ok(())
    }

    /// Commits one record to the ledger.
    pub fn record(&mut self, partition: i32, record: &Record) -> Result<()> {
        let commit = |writer: &mut Writer| {
            let transaction = writer.begin(1)?;
            self.deployment.send_record(&transaction, partition, record)?;
            transaction.commit().map(drop)
        };
        patiently(|| commit(&mut self.writer).inspect_err(|_| self.writer.reset()))
    }

    fn commit(&mut self, notes: &[LabelledNote], mark: Mark) -> Result<()> {
        let bookmark = Bookmark { offset: 0, memo: serde_json::to_string(&mark)? };
        let transaction = self.writer.begin(notes.iter().map(LabelledNote::records).sum())?;
        notes.iter().try_for_each(|note| note.send(&transaction, self.deployment))?;
        seal(self.actor, transaction, &self.group.commit(&Bookmarks::from([(0, bookmark)]))?)?;
        Ok(())
    }

    fn fetch_mark(&mut self) -> Result<Option<Mark>> {
        self.writer.settle()?;
        mark_of(&self.group)
    }
}

/// How far a job has come, asked without disturbing it if it is running.
pub fn peek(cluster: &Cluster, actor: &str, job: u64) -> Result<Option<Mark>> {
    mark_of(&Group::new(cluster, &job_name(actor, job), &cluster.topics.dead_letters)?)
}

fn job_name(actor: &str, job: u64) -> String {
    format!("{actor}.{job:016x}")
}

fn mark_of(group: &Group) -> Result<Option<Mark>> {
    let bookmark = group.bookmarks([0])?.remove(&0);
    Ok(bookmark.and_then(|bookmark| serde_json::from_str(&bookmark.memo).ok()))
}
