//! Counts each note once: a patient's rows and a claim give changed rows and a status.
//!
//! The result depends on which claims were seen, never on their order or on how often each came.

mod chart;
mod claim;
mod cursor;
mod memory;
mod pages;
pub mod record;
mod row;
mod summary;

pub use chart::{Chart, Published};
pub use claim::{Claim, Facts, Kind, Origin, filings};
pub use cursor::{Cursor, TopicId};
pub use memory::Ledger;
pub use pages::{NothingStored, Page, PagePath, PageSource};
pub use row::Row;

use sha2::{Digest, Sha256};

/// A hash that is stored, and so must be the same in every build.
pub fn stable_hash(bytes: &[u8]) -> u64 {
    Sha256::digest(bytes)[..8].iter().fold(0, |hash, &byte| hash << 8 | u64::from(byte))
}

#[cfg(test)]
mod tests;
