//! What one message says about one note of one patient.

use chrono::{Datelike, NaiveDate};
use serde::{Deserialize, Serialize};

use crate::domain::{DocumentLabel, Label, PartialDate, PatientId};

/// Where a message stood in its source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// The partition of the notes topic, or none for a row of a file.
    pub partition: Option<i32>,
    /// When reading began, in milliseconds. Offsets start again in each backfill and in a topic
    /// made anew, so they compare only within an epoch.
    pub epoch: u64,
    pub offset: i64,
    /// Orders messages of different partitions. For a row of a file, when that was first loaded.
    pub timestamp: i64,
    /// When the replay that labelled the message again began, or 0.
    pub replay: u64,
}

impl Origin {
    pub fn of_file_row(epoch: u64, row: i64) -> Self {
        Self { epoch, offset: row, timestamp: epoch as i64, ..Self::default() }
    }

    /// It came on the notes topic.
    pub fn is_live(&self) -> bool {
        self.partition.is_some()
    }

    pub(super) fn place(&self) -> (Option<i32>, u64, i64) {
        (self.partition, self.epoch, self.offset)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Filed,
    /// Filed here, and taken from another patient.
    MovedIn,
    /// Taken from this patient. Unlike a deletion, a later move undoes it at the same version.
    MovedOut,
    Deleted,
}

/// The part of a document label that a status is made from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    /// Days of the common era: a page is rewritten often, and formatting dates would dominate.
    day: Option<i32>,
    pub label: Label,
    pub never: bool,
    pub recently_quit: bool,
    pub pack_years: Option<f64>,
    pub pack_years_at_least: bool,
    pub quit_date: Option<PartialDate>,
}

impl Facts {
    pub fn date(&self) -> Option<NaiveDate> {
        self.day.and_then(NaiveDate::from_num_days_from_ce_opt)
    }

    /// The label if any quit counts as past, however recent.
    pub fn label_that_day(&self) -> Label {
        if self.recently_quit { Label::PastSmoker } else { self.label }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    pub version: Option<u64>,
    pub kind: Kind,
    pub origin: Origin,
    pub facts: Facts,
}

impl Claim {
    pub fn new(label: &DocumentLabel, kind: Kind, origin: Origin) -> Self {
        let facts = Facts {
            day: label.date.map(|date| date.num_days_from_ce()),
            label: label.label,
            never: label.never,
            recently_quit: label.recently_quit,
            pack_years: label.pack_years,
            pack_years_at_least: label.pack_years_at_least,
            quit_date: label.quit_date,
        };
        Self { version: label.version, kind, origin, facts }
    }

    pub(super) fn files_the_note(&self) -> bool {
        matches!(self.kind, Kind::Filed | Kind::MovedIn)
    }
}

/// A note's label for its patient and, if the note was moved, its retraction for the previous one.
pub fn filings(
    label: DocumentLabel,
    previous_patient: Option<&PatientId>,
) -> impl Iterator<Item = (DocumentLabel, Kind)> + use<> {
    let retraction =
        previous_patient.filter(|&id| *id != label.patient_id).map(|id| DocumentLabel {
            patient_id: id.clone(),
            note_id: label.note_id.clone(),
            version: label.version,
            deleted: true,
            classifier: label.classifier.clone(),
            ..DocumentLabel::default()
        });
    let kind = match (label.deleted, &retraction) {
        (true, _) => Kind::Deleted,
        (false, Some(_)) => Kind::MovedIn,
        (false, None) => Kind::Filed,
    };
    [(label, kind)].into_iter().chain(retraction.map(|label| (label, Kind::MovedOut)))
}
