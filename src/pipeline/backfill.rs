//! Labels history straight into the label topics.

use std::{collections::BTreeMap, ops::ControlFlow};

use anyhow::Result;
use rayon::prelude::*;

use super::{
    Deployment,
    labels::LabelledNote,
    loader::{Loader, Mark, Rate},
};
use crate::{
    classify::Classifier,
    domain::{Label, Note},
    ledger::Origin,
};

pub struct Backfill<'a> {
    loader: Loader<'a>,
    classifier: &'a Classifier,
    rate: Rate,
    mark: Mark,
    /// Of the notes that this process published.
    pub labels: BTreeMap<Label, u64>,
}

impl<'a> Backfill<'a> {
    /// `job` must be the same for the same notes in the same order, and differ otherwise.
    /// Unless told to start `again`, goes on from where that job last stopped.
    pub fn open(
        deployment: &'a Deployment,
        classifier: &'a Classifier,
        job: u64,
        rate: Rate,
        again: bool,
    ) -> Result<Self> {
        let loader = Loader::open(deployment, "backfill", job, rate)?;
        let mark = loader.stored.filter(|_| !again).unwrap_or_else(Mark::beginning);
        Ok(Self { loader, classifier, rate, mark, labels: BTreeMap::new() })
    }

    /// How many notes are published, by this run and earlier ones.
    pub fn notes_done(&self) -> u64 {
        self.mark.notes
    }

    pub fn is_finished(&self) -> bool {
        self.mark.finished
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
        let label = |(index, note)| {
            LabelledNote::new(
                classifier,
                note,
                Origin::of_file_row(epoch, done as i64 + index as i64),
            )
        };
        let labelled: Vec<_> = chunk.into_par_iter().enumerate().map(label).collect();
        let mark = Mark { epoch, notes: done + labelled.len() as u64, finished };
        self.loader.publish(&labelled, mark)?;
        self.mark = mark;
        labelled.iter().for_each(|note| *self.labels.entry(note.label()).or_default() += 1);
        Ok(())
    }
}
