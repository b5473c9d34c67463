//! One patient: the rows, and the status last published from them.

use serde::{Deserialize, Serialize};

use super::{Page, PagePath, PageSource, Row, pages::Node, stable_hash};
use crate::domain::{Label, PatientId, PatientStatus};

/// What the next revision of a status needs to know of the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Published {
    pub revision: u64,
    pub status: Label,
    pub previous_status: Option<Label>,
    content_hash: u64,
}

pub struct Chart {
    pub published: Option<Published>,
    rows: Node,
}

impl Default for Chart {
    fn default() -> Self {
        Self::stored(None, Page::Rows(Vec::new()))
    }
}

impl Chart {
    pub fn stored(published: Option<Published>, first_page: Page) -> Self {
        Self { published, rows: first_page.into() }
    }

    /// The note's row, which is empty if the note is new.
    pub fn row<S: PageSource>(&mut self, note_id: &str, pages: &S) -> Result<&mut Row, S::Error> {
        self.rows.row(note_id, &mut Vec::new(), pages)
    }

    /// The status that the rows give now, under the revision last published.
    pub fn status(&mut self, patient_id: &PatientId) -> PatientStatus {
        let content = self.rows.summary().status(patient_id);
        self.numbered(content)
    }

    /// The next revision of the status, if the patient is new or its content has changed.
    pub fn publish(&mut self, patient_id: &PatientId) -> Option<PatientStatus> {
        let content = self.rows.summary().status(patient_id);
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
