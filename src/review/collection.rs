//! Counted notes whose text can be had again.

use std::{io, path::Path};

use serde::{Deserialize, Serialize};

use super::{
    mark::Mark,
    sample::Sample,
    shelf::{Kept, Said, Shelved, Subject, Texts},
    vault::Vault,
};
use crate::{
    cohort::LabelledRow,
    domain::{Correction, Label, Note, PatientId},
    formats::Column,
    jobs::Job,
    ledger::{Chart, Counted, Ledger},
};

/// Names a note that counts.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct NoteRef {
    /// The one for whom it counts.
    pub patient_id: PatientId,
    pub note_id: String,
    /// Merged patients can each have a note with one id.
    pub row: i64,
}

/// A note that counts.
#[derive(Clone, Copy)]
pub struct Standing<'a> {
    pub patient_id: &'a PatientId,
    pub note_id: &'a str,
    pub counted: Counted<'a>,
    pub kept: &'a Kept,
}

impl Standing<'_> {
    pub fn to_ref(self) -> NoteRef {
        let (patient_id, note_id) = (self.patient_id.clone(), self.note_id.to_owned());
        NoteRef { patient_id, note_id, row: self.counted.filing.origin.offset }
    }

    /// The patient under whom it was filed. A correction names that one, and so outlasts an undone merge.
    pub fn owner(&self) -> &PatientId {
        self.counted.owner.unwrap_or(self.patient_id)
    }

    pub fn subject(&self) -> Subject {
        (self.owner().clone(), self.note_id.to_owned(), self.counted.filing.version)
    }

    pub fn classifiers_label(&self) -> Label {
        self.counted.filing.facts.label
    }
}

pub struct Collection {
    ledger: Ledger,
    texts: Texts,
    vault: Vault,
}

impl Collection {
    /// Those that the job's reader must have.
    pub fn columns() -> Vec<Column> {
        vec![Column::optional(Mark::COLUMN)]
    }

    /// Counts the job's rows, and keeps their text, encrypted, in `folder`.
    pub fn read_in(mut job: Job, folder: &Path) -> io::Result<Self> {
        let no_room = |error: io::Error| {
            let failed =
                format!("cannot keep an encrypted copy of the notes in {}", folder.display());
            io::Error::new(error.kind(), format!("{failed}: {error}"))
        };
        let (vault, mut texts) = (Vault::in_folder(folder).map_err(no_room)?, Texts::default());
        let count = || {
            job.count_with(
                |labelled, row| Shelved::new(labelled, row, &vault),
                |shelved, _| shelved.map(|it| texts.add(it)).map_err(no_room),
            )
        };
        let ledger = vault.filled_by(count).map_err(no_room)??;
        Ok(Self { ledger: ledger.into_ledger(), texts, vault })
    }

    /// Those of the patients who are not merged into another, in no order.
    pub fn charts(&self) -> impl Iterator<Item = (&PatientId, &Chart)> {
        self.ledger.charts().filter(|(_, chart)| chart.survivor().is_none())
    }

    pub fn chart(&self, patient: &PatientId) -> Option<&Chart> {
        self.ledger.get(patient)
    }

    /// The patient itself, unless it is merged into another.
    pub fn survivor(&self, patient: &PatientId) -> PatientId {
        self.chart(patient).and_then(Chart::survivor).unwrap_or_else(|| patient.clone())
    }

    /// In no order.
    pub fn notes(&self) -> impl Iterator<Item = Standing<'_>> {
        self.charts().flat_map(|(patient, _)| self.notes_of(patient))
    }

    pub fn notes_of<'a>(&'a self, patient: &'a PatientId) -> Vec<Standing<'a>> {
        let mut notes = Vec::new();
        if let Some(chart) = self.chart(patient) {
            chart.each_row(|note_id, row| {
                row.each_counted(|counted| notes.extend(self.standing(patient, note_id, counted)));
            });
        }
        notes
    }

    /// Nearly always one.
    pub fn with_id<'a>(&'a self, patient: &'a PatientId, note_id: &'a str) -> Vec<Standing<'a>> {
        let mut notes = Vec::new();
        if let Some(row) = self.chart(patient).and_then(|chart| chart.find_row(note_id)) {
            row.each_counted(|counted| notes.extend(self.standing(patient, note_id, counted)));
        }
        notes
    }

    pub fn find<'a>(&'a self, note: &'a NoteRef) -> Option<Standing<'a>> {
        let is_it = |it: &Standing| it.counted.filing.origin.offset == note.row;
        self.with_id(&note.patient_id, &note.note_id).into_iter().find(is_it)
    }

    /// The note that a correction is about, if that still counts.
    pub fn locate(&self, subject @ (patient, note_id, _): &Subject) -> Option<NoteRef> {
        let survivor = self.survivor(patient);
        let mut notes = self.with_id(&survivor, note_id).into_iter();
        notes.find(|it| it.subject() == *subject).map(Standing::to_ref)
    }

    fn standing<'a>(
        &'a self,
        patient_id: &'a PatientId,
        note_id: &'a str,
        counted: Counted<'a>,
    ) -> Option<Standing<'a>> {
        let Texts { rows, movable, .. } = &self.texts;
        let moved_from = || {
            let fingerprint = counted.filing.text_read?.fingerprint;
            rows[*movable.get(&(note_id.to_owned(), fingerprint))?].as_ref()
        };
        let kept = rows[counted.filing.origin.offset as usize].as_ref().or_else(moved_from)?;
        Some(Standing { patient_id, note_id, counted, kept })
    }

    /// The note with its text.
    pub fn read(&self, note: Standing) -> io::Result<Note> {
        let filing = note.counted.filing;
        Ok(Note {
            patient_id: note.patient_id.clone(),
            note_id: note.note_id.to_owned(),
            text: self.vault.get(note.kept.slot)?,
            date: filing.facts.date(),
            version: filing.version,
            field: note.kept.field,
            ..Note::default()
        })
    }

    /// The last correction that was sent about it, whether or not that applies.
    pub fn last_said(&self, subject: &Subject) -> Option<&Said> {
        self.texts.said.get(subject)
    }

    /// Makes `last_said` forget a line of a work file. The ledger keeps it.
    pub fn forget_if_last(&mut self, subject: &Subject, correction: Correction) {
        if self
            .last_said(subject)
            .is_some_and(|it| it.mark.is_some() && it.correction == correction)
        {
            self.texts.said.remove(subject);
        }
    }

    /// That of the correction in force, if the page made it.
    pub fn mark(&self, note: Standing) -> Option<&Mark> {
        let in_force = note.counted.correction?;
        self.last_said(&note.subject()).filter(|it| it.correction == in_force)?.mark.as_ref()
    }

    /// Those that the work files hold.
    pub fn samples(&self) -> &[Sample] {
        &self.texts.samples
    }

    pub fn correct(&mut self, subject: Subject, said: Said) {
        let (patient_id, note_id, version) = subject.clone();
        let correction = Some(said.correction);
        let note = Note { patient_id, note_id, version, correction, ..Note::default() };
        LabelledRow { note, labelled: None }
            .count(self.texts.rows.len() as i64, |id, event| self.ledger.add(id, event));
        self.ledger.settle();
        self.texts.add(Shelved::of_correction(subject, said));
    }
}
