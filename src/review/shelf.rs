//! What is kept of each input row, beside what the ledger counts of it.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
    io,
};

use super::{
    mark::Mark,
    sample::Sample,
    vault::{Slot, Vault},
};
use crate::{
    classify::Labelled,
    cohort::LabelledRow,
    domain::{Correction, Field, Note, PatientId},
    formats::{Place, Row},
};

/// What the ledger does not keep of a note.
#[derive(Clone)]
pub struct Kept {
    pub slot: Slot,
    pub field: Option<Field>,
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

impl Shelved {
    pub fn of_correction(subject: Subject, said: Said) -> Self {
        Self { kept: None, movable: None, corrected: Some((subject, said)) }
    }

    pub fn new(row: &LabelledRow, source: Row, vault: &Vault) -> io::Result<Self> {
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
            slot: vault.put(note.text)?,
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
    pub rows: Vec<Option<Kept>>,
    pub movable: HashMap<(String, u32), usize>,
    pub said: HashMap<Subject, Said>,
    pub samples: Vec<Sample>,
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
