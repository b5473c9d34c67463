//! Counts each note once: a patient's chart and an event give changed records and a status.
//!
//! The result depends on which events were seen, never on their order or on how often each came.

mod apply;
mod backlog;
mod chart;
mod charts;
mod corrections;
mod cursor;
mod dossier;
mod erasure;
mod event;
mod filing;
mod filings;
pub mod format_1;
mod holders;
mod links;
mod memory;
mod notice;
mod origin;
mod pages;
pub mod record;
mod row;
mod summary;
mod trial;

pub use apply::{Changes, apply};
pub use backlog::{Backlog, PackedChart};
pub use chart::{Chart, Published, View};
pub use charts::Charts;
pub use corrections::SentCorrection;
pub use cursor::{Cursor, TopicId};
pub use dossier::Dossier;
pub use erasure::{Erasure, IdHash};
pub use event::Event;
pub use filing::{Filing, Kind, TextRead, by_patient, of_note};
pub use filings::Filings;
pub use holders::{Holders, Naming};
pub use links::{Answer, Link, Links, Refusal};
pub use memory::Ledger;
pub use notice::Notice;
pub use origin::{Origin, Sent};
pub use pages::{NothingStored, Page, PagePath, PageSource};
pub use row::{Counted, Row};
pub use trial::Trial;

use sha2::{Digest, Sha256};

/// Identifies the code that works out a status.
pub fn history_rules() -> u64 {
    stable_hash(env!("HISTORY_DIGEST").as_bytes())
}

/// A hash that is stored, and so must be the same in every build.
pub fn stable_hash(bytes: &[u8]) -> u64 {
    Sha256::digest(bytes)[..8].iter().fold(0, |hash, &byte| hash << 8 | u64::from(byte))
}

#[cfg(test)]
mod tests;
