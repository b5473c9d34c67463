//! One patient: the rows, the merges, and the status last published from them.

use std::borrow::Cow;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::{
    Links, Page, PagePath, PageSource, Refusal, Row, pages::Node, stable_hash, summary::Summary,
};
use crate::{
    domain::{Conflict, ConflictKind, Facts, Label, PartialDate, PatientId, PatientStatus},
    history,
};

/// What the next revision of a status needs to know of the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Published {
    pub revision: u64,
    pub status: Label,
    pub previous_status: Option<Label>,
    content_hash: u64,
}

impl Published {
    /// Any status differs from this one.
    pub(super) fn blank(revision: u64) -> Self {
        Self { revision, status: Label::Unknown, previous_status: None, content_hash: 0 }
    }
}

/// A way to look at a chart other than the one that is published.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct View {
    /// Leaves out the notes dated after this day, and those with no date.
    pub as_of: Option<NaiveDate>,
    pub keeps_undated: bool,
    pub born: Option<PartialDate>,
}

impl View {
    pub fn shows(&self, facts: &Facts) -> bool {
        self.as_of.is_none_or(|as_of| facts.date().map_or(self.keeps_undated, |date| date <= as_of))
    }
}

#[derive(Clone)]
pub struct Chart {
    pub published: Option<Published>,
    pub links: Option<Box<Links>>,
    rows: Node,
}

impl Default for Chart {
    fn default() -> Self {
        Self::stored(None, None, Page::Rows(Vec::new()))
    }
}

impl Chart {
    pub fn stored(
        published: Option<Published>,
        links: Option<Box<Links>>,
        first_page: Page,
    ) -> Self {
        Self { published, links, rows: first_page.into() }
    }

    /// The note's row, which is empty if the note is new.
    pub fn row<S: PageSource>(&mut self, note_id: &str, pages: &S) -> Result<&mut Row, S::Error> {
        self.rows.row(note_id, &mut Vec::new(), pages)
    }

    pub fn load_all<S: PageSource>(&mut self, pages: &S) -> Result<(), S::Error> {
        self.rows.load_all(&mut Vec::new(), pages)
    }

    /// All rows must be loaded.
    pub fn find_row(&self, note_id: &str) -> Option<&Row> {
        self.rows.find(note_id, 0)
    }

    /// Visits each row that is not empty. All must be loaded.
    pub fn each_row<'a>(&'a self, mut visit: impl FnMut(&'a str, &'a Row)) {
        self.rows.each_row(&mut visit);
    }

    /// The notes that count in `view`, in no order. All rows must be loaded.
    pub fn notes(&self, view: &View) -> Vec<(&str, Cow<'_, Facts>)> {
        let mut notes = Vec::new();
        self.each_row(|note_id, row| row.each_counted(|it| notes.push((note_id, it.facts()))));
        notes.retain(|(_, facts)| view.shows(facts));
        notes
    }

    /// The patient for whom this one's notes count.
    pub fn survivor(&self) -> Option<PatientId> {
        self.links.as_ref()?.outcome()?.ok()
    }

    pub fn refusal(&self) -> Option<Refusal> {
        self.links.as_ref()?.outcome()?.err()
    }

    /// The status in `view`, under revision 0. All rows must be loaded.
    pub fn status_in(&self, patient_id: &PatientId, view: &View) -> PatientStatus {
        self.content(patient_id, &Summary::of_notes(&self.notes(view)), view.born)
    }

    /// The status that the rows give now, under the revision last published.
    pub fn status(&mut self, patient_id: &PatientId) -> PatientStatus {
        let content = self.current_content(patient_id);
        self.numbered(content)
    }

    /// The next revision of the status, if the patient is new or its content has changed.
    pub fn publish(&mut self, patient_id: &PatientId) -> Option<PatientStatus> {
        let content = self.current_content(patient_id);
        let json = serde_json::to_vec(&content).expect("a status has only string keys");
        let content_hash = stable_hash(&json);
        let (revision, previous_status) = match self.published {
            None => (1, None),
            Some(last) if last.content_hash == content_hash => return None,
            Some(last) if last.status == content.status => {
                (last.revision + 1, last.previous_status)
            }
            Some(last) => (last.revision + 1, Some(last.status)),
        };
        self.published =
            Some(Published { revision, status: content.status, previous_status, content_hash });
        Some(self.numbered(content))
    }

    /// The status once more, under a revision above both the last one and `revision`.
    pub fn publish_above(&mut self, patient_id: &PatientId, revision: u64) -> PatientStatus {
        self.publish(patient_id);
        if let Some(published) = &mut self.published {
            published.revision = published.revision.max(revision) + 1;
        }
        self.status(patient_id)
    }

    fn current_content(&mut self, patient_id: &PatientId) -> PatientStatus {
        self.rows.summarise();
        self.content(patient_id, self.rows.summary(), None)
    }

    fn content(
        &self,
        patient_id: &PatientId,
        summary: &Summary,
        born: Option<PartialDate>,
    ) -> PatientStatus {
        let blank = PatientStatus { patient_id: patient_id.clone(), ..PatientStatus::default() };
        if let merged_into @ Some(_) = self.survivor() {
            return PatientStatus { merged_into, ..blank };
        }
        let mut history = history::conclude(&summary.entries, born);
        let refused = |_| Conflict { kind: ConflictKind::Merge, note_ids: Vec::new() };
        history.conflicts.extend(self.refusal().map(refused));
        let merged_from =
            self.links.iter().flat_map(|links| links.merged_from(patient_id)).collect();
        let counts = summary.counts;
        PatientStatus { merged_from, history, status: counts.patient_rule(), counts, ..blank }
    }

    fn numbered(&self, content: PatientStatus) -> PatientStatus {
        PatientStatus {
            revision: self.published.map_or(0, |last| last.revision),
            previous_status: self.published.and_then(|last| last.previous_status),
            ..content
        }
    }

    /// Hands over every page that was loaded or made.
    pub fn unload(self, mut store: impl FnMut(&PagePath, Page)) {
        self.rows.unload(&mut Vec::new(), &mut store);
    }
}
