//! How many rows of each recent backfill lost to a live message. Only the aggregator can tell, so
//! it keeps the counts beside its offsets, where `backfill --wait` finds them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::kafka::Bookmark;

/// Kafka keeps 4 kB beside an offset.
const MOST_BACKFILLS: usize = 64;

/// By the backfill's epoch.
#[derive(Default, Serialize, Deserialize)]
pub struct Losses(BTreeMap<u64, u64>);

impl Losses {
    pub fn in_bookmark(bookmark: &Bookmark) -> Self {
        serde_json::from_str(&bookmark.memo).unwrap_or_default()
    }

    pub fn memo(&self) -> String {
        serde_json::to_string(self).expect("numbers make valid keys")
    }

    pub fn add(&mut self, epoch: u64) {
        *self.0.entry(epoch).or_default() += 1;
        if self.0.len() > MOST_BACKFILLS {
            self.0.pop_first();
        }
    }

    pub fn of(&self, epoch: u64) -> u64 {
        self.0.get(&epoch).copied().unwrap_or(0)
    }
}
