//! Brings a partition's local state up to the end of its ledger, a slice at a time.

use std::time::{Duration, Instant};

use anyhow::Result;

use crate::{
    ledger::record::Record,
    monitor::Metrics,
    pipeline::{faults, ledger_feed::LedgerFeed},
    store::{Checkpoint, PartitionStore},
};

const REPORT_EVERY: Duration = Duration::from_secs(2);

pub struct Restore {
    partition: i32,
    /// The newest stamp copied.
    pub reached: Option<Checkpoint>,
    copied: u64,
    started: Instant,
    reported: Instant,
}

pub enum Progress {
    Copying,
    Done,
    /// The local state is not a copy of this ledger.
    Mismatch,
}

impl Restore {
    /// Starts at the checkpoint's own stamp: it or a later one must turn up, and confirm the ledger.
    pub fn begin(partition: i32, store: &PartitionStore, feed: &mut LedgerFeed) -> Result<Self> {
        feed.open(partition, store.checkpoint().map_or(0, |checkpoint| checkpoint.ledger_offset))?;
        let now = Instant::now();
        Ok(Self { partition, reached: None, copied: 0, started: now, reported: now })
    }

    pub fn advance(
        &mut self,
        store: &mut PartitionStore,
        feed: &mut LedgerFeed,
        deadline: Instant,
        metrics: &Metrics,
    ) -> Result<Progress> {
        let before = self.copied;
        while feed.remaining() > 0 && Instant::now() < deadline {
            let Some((ledger_offset, record)) = feed.poll()? else { continue };
            match record {
                Record::Cursor { .. } | Record::Load { .. } => continue,
                Record::Row { patient_id, note_id, row } => {
                    *store.row(&patient_id, &note_id)? = row
                }
                Record::Published { patient_id, published } => {
                    store.chart(&patient_id)?.published = Some(published);
                }
                Record::Stamp(stamp, _) => {
                    if store.checkpoint().is_some_and(|saved| !stamp.follows(&saved.stamp)) {
                        return Ok(Progress::Mismatch);
                    }
                    self.reached = Some(Checkpoint { stamp, ledger_offset });
                }
            }
            self.copied += 1;
        }
        metrics.restored(self.partition, self.copied - before, feed.remaining());
        if self.copied > before {
            faults::point("restore", "copied");
        }
        self.report(feed.remaining());
        Ok(match feed.remaining() {
            1.. => Progress::Copying,
            _ if self.reached.is_none() && store.checkpoint().is_some() => Progress::Mismatch,
            _ => Progress::Done,
        })
    }

    fn report(&mut self, remaining: i64) {
        let (partition, records) = (self.partition, self.copied);
        // A lone stamp only confirms state that was up to date.
        if remaining == 0 && records > 1 {
            let ms = self.started.elapsed().as_millis() as u64;
            tracing::info!(partition, records, ms, "restored from the ledger");
        } else if remaining > 0 && self.reported.elapsed() > REPORT_EVERY {
            self.reported = Instant::now();
            tracing::info!(partition, records, remaining, "restoring from the ledger");
        }
    }
}
