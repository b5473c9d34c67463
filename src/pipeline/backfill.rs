//! Labels history straight into the label topics.

use std::{collections::BTreeMap, ops::ControlFlow};

use anyhow::Result;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    Deployment,
    labels::LabelledNote,
    ledger_feed::{LedgerFeed, OpenTransactions},
    loader::{self, Loader, Mark, Rate, Target},
    tally::Tally,
};
use crate::{
    classify::Classifier,
    domain::{Label, Note},
    formats::Fingerprint,
    kafka::{Bookmark, Bookmarks, Cluster, Group, patiently},
    ledger::{Origin, Trial, record::Record},
};

const ACTOR: &str = "backfill";

/// Backfills in a row with the same settings. What one of an earlier series loaded may since have
/// been labelled otherwise, so it does not count as loaded.
#[derive(Serialize, Deserialize)]
struct Series {
    settings: u64,
    id: u64,
}

impl Series {
    fn group(cluster: &Cluster) -> Result<Group> {
        Group::new(cluster, ACTOR, &cluster.topics.dead_letters)
    }

    /// Backfills that start together find the same predecessor, and so agree on the id.
    fn next(cluster: &Cluster, settings: u64) -> Result<Self> {
        let last = Self::group(cluster)?.bookmarks([0])?.remove(&0);
        let last = last.and_then(|bookmark| serde_json::from_str::<Self>(&bookmark.memo).ok());
        let id = match last {
            Some(last) if last.settings == settings => last.id,
            Some(last) => last.id.wrapping_add(1),
            None => 0,
        };
        Ok(Self { settings, id })
    }

    fn store(&self, cluster: &Cluster) -> Result<()> {
        let memo = serde_json::to_string(self)?;
        Self::group(cluster)?.store(&Bookmarks::from([(0, Bookmark { offset: 0, memo })]))
    }

    fn job(&self, files: Option<u64>) -> u64 {
        (files.unwrap_or_else(|| fastrand::u64(..)) ^ self.settings).wrapping_add(self.id)
    }
}

enum Sink<'a> {
    Service(Box<Loader<'a>>),
    Trial(&'a mut Trial),
}

pub struct Backfill<'a> {
    sink: Sink<'a>,
    classifier: &'a Classifier,
    rate: Rate,
    mark: Mark,
    /// When the deletions and moves count as sent. Loaded again, they must not undo later messages.
    first_loaded: u64,
    /// The files hold the current text of the notes that came live before texts had a fingerprint.
    pub vouches_for_text: bool,
    /// Of the notes that this process published.
    pub labels: BTreeMap<Label, u64>,
}

impl<'a> Backfill<'a> {
    /// Unless told to start `again`, goes on from where the same job last stopped.
    pub fn open(
        deployment: &'a Deployment,
        classifier: &'a Classifier,
        job: Fingerprint,
        target: Target<'a>,
        again: bool,
    ) -> Result<Self> {
        let cluster = &deployment.cluster;
        let series = patiently(|| Series::next(cluster, job.settings))?;
        let (mut sink, stored, rate) = match target {
            Target::Service(rate) => {
                patiently(|| series.store(cluster))?;
                let loader = Loader::open(deployment, ACTOR, series.job(job.files), rate)?;
                let stored = loader.stored;
                (Sink::Service(Box::new(loader)), stored, rate)
            }
            Target::Trial(trial) => {
                let stored = patiently(|| loader::peek(cluster, ACTOR, series.job(job.files)))?;
                (Sink::Trial(trial), stored, Rate(None))
            }
        };
        let mark = stored.filter(|_| !again).unwrap_or_else(Mark::beginning);
        let first_loaded = match job.files {
            Some(files) => first_load(cluster, &mut sink, files, mark.epoch)?,
            None => mark.epoch,
        };
        Ok(Self {
            sink,
            classifier,
            rate,
            mark,
            first_loaded,
            vouches_for_text: false,
            labels: BTreeMap::new(),
        })
    }

    /// How many notes are published, by this run and earlier ones.
    pub fn notes_done(&self) -> u64 {
        self.mark.notes
    }

    pub fn is_finished(&self) -> bool {
        self.mark.finished
    }

    /// How many of its rows lost to a live message, by the aggregators' bookmarks once they are counted.
    pub fn rows_lost(&self, counted: &Bookmarks) -> u64 {
        counted
            .values()
            .map(|bookmark| Tally::in_bookmark(bookmark).rows_lost_by(self.mark.epoch))
            .sum()
    }

    /// Takes all the job's notes, from the first. `progress` hears `notes_done` after each chunk.
    pub fn load(
        &mut self,
        notes: impl Iterator<Item = Note>,
        mut progress: impl FnMut(u64) -> ControlFlow<()>,
    ) -> Result<()> {
        let mut notes = notes.skip(self.mark.notes as usize).peekable();
        while !self.mark.finished {
            let (mut chunk, mut bytes) = (Vec::new(), 0);
            while !self.rate.fills_a_chunk(chunk.len(), bytes)
                && let Some(note) = notes.next()
            {
                bytes += note.text.expose().len();
                chunk.push(note);
            }
            self.publish(chunk, notes.peek().is_none())?;
            if progress(self.mark.notes).is_break() {
                break;
            }
        }
        Ok(())
    }

    fn publish(&mut self, chunk: Vec<Note>, finished: bool) -> Result<()> {
        let (Mark { epoch, notes: done, .. }, classifier) = (self.mark, self.classifier);
        let (timestamp, vouches) = (self.first_loaded as i64, self.vouches_for_text);
        let label = |(index, note): (usize, Note)| {
            // An old update is seldom a move, and must not take the note from a later one's patient.
            let timestamp = if note.may_have_moved() && !note.deleted { 0 } else { timestamp };
            let row = Origin::of_file_row(epoch, done as i64 + index as i64);
            let mut labelled =
                LabelledNote::new(classifier, note, Origin { timestamp, ..row }, epoch);
            labelled.text_read.is_vouched_for = vouches;
            labelled
        };
        let labelled: Vec<_> = chunk.into_par_iter().enumerate().map(label).collect();
        let mark = Mark { epoch, notes: done + labelled.len() as u64, finished };
        match &mut self.sink {
            Sink::Service(loader) => loader.publish(&labelled, mark)?,
            Sink::Trial(trial) => labelled.iter().for_each(|note| note.try_on(trial)),
        }
        self.mark = mark;
        labelled
            .iter()
            .filter_map(LabelledNote::label)
            .for_each(|label| *self.labels.entry(label).or_default() += 1);
        Ok(())
    }
}

/// When the files were first loaded. If the ledger does not know them, it learns that this `began` then.
fn first_load(cluster: &Cluster, sink: &mut Sink, files: u64, began: u64) -> Result<u64> {
    let (key, open) = (Record::load_key(files), OpenTransactions::WaitedFor);
    let known =
        patiently(|| LedgerFeed::new(cluster)?.newest(Record::SHARED_PARTITION, &key, open))?;
    match (known, sink) {
        (Some(Record::Load { began, .. }), _) => Ok(began),
        (_, Sink::Trial(_)) => Ok(began),
        (_, Sink::Service(loader)) => {
            loader.record(Record::SHARED_PARTITION, &Record::Load { files, began }).map(|()| began)
        }
    }
}
