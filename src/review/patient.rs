//! One patient's page: the history, and the notes behind it with their quotes.

use std::{cmp::Reverse, collections::HashSet, io};

use chrono::NaiveDate;
use serde::Serialize;

use super::{
    collection::{Collection, NoteRef, Standing},
    passages::{Marked, Passage},
    roster::Summary,
};
use crate::{
    classify::Classifier,
    cohort::{Query, note_ids, words},
    domain::{Label, PatientId},
    formats::Quote,
};

/// Of each kind, so many of the newest notes come with each request for more.
const PAGE_NOTES: usize = 100;

#[derive(Serialize)]
pub struct PatientPage {
    pub summary: Summary,
    /// From the oldest. All that the history cites are among them.
    pub notes: Vec<Quoted>,
    /// Those that say nothing on smoking, shown or not.
    pub silent_notes: usize,
    /// Those that another page would add.
    pub earlier_notes: usize,
}

#[derive(Serialize)]
pub struct Quoted {
    pub note: NoteRef,
    pub date: Option<NaiveDate>,
    pub label: Label,
    pub never: bool,
    pub particulars: Vec<String>,
    pub is_reviewed: bool,
    pub is_silent: bool,
    /// It is dated after the day of the history, and so is no part of it.
    pub is_later: bool,
    pub quotes: Vec<Passage>,
}

impl PatientPage {
    pub fn new(
        (patient, pages): (&PatientId, usize),
        notes: &Collection,
        classifier: &Classifier,
        query: &Query,
    ) -> io::Result<Option<Self>> {
        let patient = &notes.survivor(patient);
        let Some(summary) = Summary::of(patient, notes, query) else { return Ok(None) };
        let history = &summary.status.history;
        let in_conflict = history.conflicts.iter().flat_map(|it| it.note_ids.clone());
        let cited: HashSet<String> = note_ids(history).into_iter().chain(in_conflict).collect();
        let is_silent = |note: &Standing| {
            let says_nothing = note.counted.facts().label == Label::Unknown;
            says_nothing
                && note.classifiers_label() == Label::Unknown
                && !cited.contains(note.note_id)
        };
        let mut all = notes.notes_of(patient);
        all.sort_by_key(|it| Reverse((it.counted.filing.facts.day, it.note_id)));
        let (count, mut seen) = (all.len(), [0, 0]);
        all.retain(|note| {
            let of_its_kind = &mut seen[usize::from(is_silent(note))];
            *of_its_kind += 1;
            *of_its_kind <= pages.saturating_mul(PAGE_NOTES) || cited.contains(note.note_id)
        });
        let view = query.view(patient);
        let quoted = |note: &Standing| {
            let (whole, facts) = (notes.read(*note)?, note.counted.facts());
            let explanation = &classifier.explain(&whole);
            Ok(Quoted {
                note: note.to_ref(),
                date: facts.date(),
                label: facts.label_that_day(),
                never: facts.never,
                particulars: words::particulars(&facts),
                is_reviewed: note.counted.correction.is_some(),
                is_silent: is_silent(note),
                is_later: !view.shows(&facts),
                quotes: Marked { text: whole.text.expose(), explanation }.quotes(),
            })
        };
        let shown = all.iter().rev().map(quoted).collect::<io::Result<Vec<_>>>()?;
        let (silent_notes, earlier_notes) = (seen[1], count - shown.len());
        Ok(Some(Self { summary, notes: shown, silent_notes, earlier_notes }))
    }
}

/// The sentences behind the labels of some of a patient's notes, from the oldest note.
pub fn quotes(
    notes: &Collection,
    classifier: &Classifier,
    patient: &PatientId,
    note_ids: &[String],
) -> io::Result<Vec<Quote>> {
    let mut cited = Vec::from_iter(note_ids.iter().flat_map(|id| notes.with_id(patient, id)));
    cited.sort_by_key(|note| note.counted.filing.facts.day);
    let mut quotes = Vec::new();
    for standing in cited {
        let note = notes.read(standing)?;
        let marked = Marked { text: note.text.expose(), explanation: &classifier.explain(&note) };
        for pieces in marked.quotes() {
            let text = String::from_iter(pieces.iter().map(|it| it.text.expose())).into();
            quotes.push(Quote { note_id: Some(note.note_id.clone()), text });
        }
    }
    Ok(quotes)
}
