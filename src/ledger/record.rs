//! The records of the ledger topic.
//!
//! A key is a JSON array: `[patient, note]` for a row, `[patient]` for the revision last published,
//! and `[]` for the stamp. A value is the format's number in one byte, and then postcard.

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Published, Row};
use crate::domain::PatientId;

pub const FORMAT: u8 = 1;

/// Ends each transaction in a partition of the ledger.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    /// Drawn at the partition's first commit; tells this ledger from another of the same name.
    pub lineage: u64,
    /// The offset of the first document label not yet counted.
    pub next_input: i64,
    /// The partition counts that placed patients in the label and status topics.
    pub label_partitions: i32,
    pub status_partitions: i32,
    /// Some note that was counted came from the notes topic.
    pub counted_live: bool,
}

impl Stamp {
    /// Whether this may be `earlier` itself, or a later stamp of the same ledger partition.
    pub fn follows(&self, earlier: &Self) -> bool {
        self.lineage == earlier.lineage && self.next_input >= earlier.next_input
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Record {
    Row { patient_id: PatientId, note_id: String, row: Row },
    Published { patient_id: PatientId, published: Published },
    Stamp(Stamp),
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error(
        "it has format {0}, and this smokestream reads up to format {FORMAT}; \
         run the newer smokestream that wrote it"
    )]
    Newer(u8),
    #[error(
        "smokestream did not write it; keep other producers off the ledger, \
         and load the notes again under a new --prefix"
    )]
    Foreign,
}

impl Record {
    pub fn encode(&self) -> (Vec<u8>, Vec<u8>) {
        match self {
            Self::Row { patient_id, note_id, row } => encode(&[patient_id.expose(), note_id], row),
            Self::Published { patient_id, published } => encode(&[patient_id.expose()], published),
            Self::Stamp(stamp) => encode(&[], stamp),
        }
    }

    pub fn decode(key: &[u8], value: &[u8]) -> Result<Self, Unreadable> {
        let body = match value {
            [FORMAT, body @ ..] => body,
            // Formats stay below the printable characters, with which stray text begins.
            [format, ..] if (FORMAT..b' ').contains(format) => {
                return Err(Unreadable::Newer(*format));
            }
            _ => return Err(Unreadable::Foreign),
        };
        let ids: Vec<String> = serde_json::from_slice(key).map_err(|_| Unreadable::Foreign)?;
        let mut ids = ids.into_iter();
        Ok(match (ids.next().map(PatientId::from), ids.next()) {
            (Some(patient_id), Some(note_id)) => {
                Self::Row { patient_id, note_id, row: decode(body)? }
            }
            (Some(patient_id), None) => Self::Published { patient_id, published: decode(body)? },
            (None, _) => Self::Stamp(decode(body)?),
        })
    }
}

fn encode(ids: &[&str], body: &impl Serialize) -> (Vec<u8>, Vec<u8>) {
    let mut value = Vec::with_capacity(64);
    value.push(FORMAT);
    (
        serde_json::to_vec(ids).expect("strings are valid JSON"),
        postcard::to_extend(body, value).expect("every length is known"),
    )
}

fn decode<T: DeserializeOwned>(body: &[u8]) -> Result<T, Unreadable> {
    postcard::from_bytes(body).map_err(|_| Unreadable::Foreign)
}
