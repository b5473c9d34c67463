//! The records of the ledger topic.
//!
//! A key is a JSON array: `[patient, note]` for a row, `[patient]` for the revision last published,
//! and `[]` for the stamp. A cursor's key is the number of its partition of the notes topic, and
//! a load's is `load ` and the fingerprint of its files.
//! A value is one byte, for the first format that could hold it, and then postcard.

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Cursor, Published, Row, TopicId};
use crate::domain::PatientId;

/// Format 2 adds the cursors, the loads, and the topics' ids in a stamp.
pub const FORMAT: u8 = 2;
const LOAD_PREFIX: &str = "load ";

/// Ends each of the aggregator's transactions in a partition of the ledger.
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

/// The topics whose offsets and rows a stamp speaks of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TopicIds {
    pub labels: Option<TopicId>,
    pub ledger: Option<TopicId>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Record {
    Row {
        patient_id: PatientId,
        note_id: String,
        row: Row,
    },
    Published {
        patient_id: PatientId,
        published: Published,
    },
    Stamp(Stamp, TopicIds),
    Cursor {
        partition: i32,
        cursor: Cursor,
    },
    /// When the first backfill of these files began, in milliseconds.
    Load {
        files: u64,
        began: u64,
    },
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
    /// All cursors and loads lie in one partition, so that they add only one to a transaction.
    pub const SHARED_PARTITION: i32 = 0;
    pub const STAMP_KEY: &[u8] = b"[]";

    pub fn cursor_key(partition: i32) -> Vec<u8> {
        partition.to_string().into_bytes()
    }

    pub fn load_key(files: u64) -> Vec<u8> {
        format!("{LOAD_PREFIX}{files}").into_bytes()
    }

    pub fn encode(&self) -> (Vec<u8>, Vec<u8>) {
        let key = |ids: &[&str]| serde_json::to_vec(ids).expect("strings are valid JSON");
        match self {
            Self::Row { patient_id, note_id, row } => {
                (key(&[patient_id.expose(), note_id]), encode(1, row))
            }
            Self::Published { patient_id, published } => {
                (key(&[patient_id.expose()]), encode(1, published))
            }
            Self::Stamp(stamp, topics) => (Self::STAMP_KEY.into(), encode(2, &(stamp, topics))),
            Self::Cursor { partition, cursor } => (Self::cursor_key(*partition), encode(2, cursor)),
            Self::Load { files, began } => (Self::load_key(*files), encode(2, began)),
        }
    }

    pub fn decode(key: &[u8], value: &[u8]) -> Result<Self, Unreadable> {
        let (format, body) = match value {
            [format @ 1..=FORMAT, body @ ..] => (*format, body),
            // Formats stay below the printable characters, with which stray text begins.
            [format, ..] if (FORMAT..b' ').contains(format) => {
                return Err(Unreadable::Newer(*format));
            }
            _ => return Err(Unreadable::Foreign),
        };
        if let Some(files) = key.strip_prefix(LOAD_PREFIX.as_bytes()) {
            let files = serde_json::from_slice(files).map_err(|_| Unreadable::Foreign)?;
            return Ok(Self::Load { files, began: decode(body)? });
        }
        if !key.starts_with(b"[") {
            let partition = serde_json::from_slice(key).map_err(|_| Unreadable::Foreign)?;
            return Ok(Self::Cursor { partition, cursor: decode(body)? });
        }
        let ids: Vec<String> = serde_json::from_slice(key).map_err(|_| Unreadable::Foreign)?;
        let mut ids = ids.into_iter();
        Ok(match (ids.next().map(PatientId::from), ids.next()) {
            (Some(patient_id), Some(note_id)) => {
                Self::Row { patient_id, note_id, row: decode(body)? }
            }
            (Some(patient_id), None) => Self::Published { patient_id, published: decode(body)? },
            (None, _) if format == 1 => Self::Stamp(decode(body)?, TopicIds::default()),
            (None, _) => decode(body).map(|(stamp, topics)| Self::Stamp(stamp, topics))?,
        })
    }
}

fn encode(format: u8, body: &impl Serialize) -> Vec<u8> {
    let mut value = Vec::with_capacity(64);
    value.push(format);
    postcard::to_extend(body, value).expect("every length is known")
}

fn decode<T: DeserializeOwned>(body: &[u8]) -> Result<T, Unreadable> {
    postcard::from_bytes(body).map_err(|_| Unreadable::Foreign)
}
