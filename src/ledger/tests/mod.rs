mod corrections;
mod recount;
mod statuses;
mod stored;

use super::*;
use crate::domain::{DocumentLabel, Label};

fn note(patient: &str, note_id: &str, label: Label) -> DocumentLabel {
    DocumentLabel {
        patient_id: patient.into(),
        note_id: note_id.to_owned(),
        label,
        ..DocumentLabel::default()
    }
}

fn live(partition: i32, offset: i64, timestamp: i64) -> Origin {
    Origin { partition: Some(partition), epoch: 1, offset, timestamp, replay: 0 }
}
