//! Counted notes whose text can be had again.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
    io,
    path::Path,
};

use serde::{Deserialize, Serialize};

use super::{
    mark::Mark,
    sample::Sample,
    vault::{Slot, Vault},
};
use crate::{
    classify::Labelled,
    cohort::LabelledRow,
    domain::{Correction, Field, Label, Note, PatientId},
    formats::{Column, Place, Row},
    ledger::{Chart, Counted, Ledger},
};

/// What the ledger does not keep of a note.
#[derive(Clone)]
pub struct Kept {
    slot: Slot,
    field: Option<Field>,
    pub place: Place,
    pub confidence: f32,
    pub has_keyword: bool,
    /// The same for notes that say the same on smoking, and get the same label.
    pub wording: u64,
}

/// One input row on its way from the thread that labelled it to `Texts::add`.
pub struct Shelved {
    kept: Option<Kept>,
    /// With its fingerprint, for a note that a later row may move without giving its text.
    movable: Option<(String, u32)>,
    corrected: Option<(Subject, Said)>,
}

/// A patient, a note and a version, as a correction names them.
pub type Subject = (PatientId, String, Option<u64>);

#[derive(Clone, Default)]
pub struct Said {
    pub correction: Correction,
    pub mark: Option<Mark>,
}

pub struct Shelver(Vault);

impl Shelver {
    /// The folder needs room for all the text.
    pub fn in_folder(folder: &Path) -> io::Result<Self> {
        Vault::in_folder(folder).map(Self)
    }

    /// Those that `shelve` needs of each row.
    pub fn columns() -> Vec<Column> {
        vec![Column::optional(Mark::COLUMN)]
    }

    pub fn shelve(&self, row: &LabelledRow, source: Row) -> io::Result<Shelved> {
        let Row { note, columns, place } = source;
        let said = |correction| Said { correction, mark: Mark::in_columns(&columns) };
        let corrected = note.correction.map(|it| (subject_of(&note), said(it)));
        let Some((labelled, text_read)) = &row.labelled else {
            return Ok(Shelved { kept: None, movable: None, corrected });
        };
        let kept = Kept {
            field: note.field,
            place,
            confidence: labelled.document.confidence.unwrap_or(1.0) as f32,
            has_keyword: !labelled.read.is_empty(),
            wording: wording(note.text.expose(), labelled),
            slot: self.0.put(note.text)?,
        };
        let movable = (!note.handles.is_empty()).then_some((note.note_id, text_read.fingerprint));
        Ok(Shelved { kept: Some(kept), movable, corrected })
    }
}

fn subject_of(note: &Note) -> Subject {
    (note.patient_id.clone(), note.note_id.clone(), note.version)
}

fn wording(text: &str, labelled: &Labelled) -> u64 {
    let mut hasher = DefaultHasher::new();
    labelled.document.label.hash(&mut hasher);
    if labelled.read.is_empty() {
        crc32fast::hash(text.as_bytes()).hash(&mut hasher);
        text.len().hash(&mut hasher);
    }
    let sentences = labelled.read.iter().map(|span| text[span.clone()].to_lowercase());
    for sentence in sentences {
        sentence.split_whitespace().for_each(|word| word.hash(&mut hasher));
    }
    hasher.finish()
}

/// All that is shelved, by the number of its row.
#[derive(Default)]
pub struct Texts {
    rows: Vec<Option<Kept>>,
    movable: HashMap<(String, u32), usize>,
    said: HashMap<Subject, Said>,
    samples: Vec<Sample>,
}

impl Texts {
    /// In the order in which the rows are counted.
    pub fn add(&mut self, Shelved { kept, movable, corrected }: Shelved) {
        self.movable.extend(movable.map(|key| (key, self.rows.len())));
        self.rows.push(kept);
        if let Some((subject, mut said)) = corrected {
            let sample = said.mark.as_mut().and_then(|mark| mark.sample.take());
            let is_new = |sample: &Sample| !self.samples.contains(sample);
            self.samples.extend(sample.filter(is_new));
            self.said.insert(subject, said);
        }
    }
}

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
    pub fn new(ledger: Ledger, texts: Texts, shelver: Shelver) -> Self {
        Self { ledger, texts, vault: shelver.0 }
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
        LabelledRow { note, labelled: None }.count(self.texts.rows.len() as i64, &mut self.ledger);
        self.ledger.settle();
        self.texts.add(Shelved { kept: None, movable: None, corrected: Some((subject, said)) });
    }
}
