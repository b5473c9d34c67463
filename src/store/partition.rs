//! One ledger partition's patients: saved pages in sled, and newer changes in memory.

use std::{cell::Cell, collections::HashMap, panic, path::Path};

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};

use crate::{
    domain::PatientId,
    ledger::{Chart, Page, PagePath, PageSource, Published, Row, record::Stamp},
};

/// No page has this key, since theirs begin with the length of a patient id.
const HEADER_KEY: &[u8] = b"";

/// A chart takes as much memory as this many of its rows.
const CHART_ROWS: usize = 4;

/// sled evicts from a 256th of its cache only after 64 uses of it, so each database would hold some
/// 8,000 nodes beyond its capacity. Using every node this often divides that number.
const USES_PER_READ: usize = 16;
/// So many keys, used that often, are enough to make all of the cache evict.
const EVICTING_KEYS: usize = 1024;

/// The saved pages hold at least everything up to this stamp of the ledger.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkpoint {
    pub stamp: Stamp,
    pub ledger_offset: i64,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Header {
    checkpoint: Option<Checkpoint>,
    /// The sum of every page's checksum. sled skips a damaged part of its file without a word.
    checksum: u64,
}

/// Only a patient's first page has the `Published`.
type StoredPage = (Option<Published>, Page);

pub struct PartitionStore {
    db: sled::Db,
    header: Header,
    charts: HashMap<PatientId, Chart>,
    unsaved: Unsaved,
}

#[derive(Default)]
struct Unsaved {
    rows: Cell<usize>,
    /// The sum of the checksums of the pages in memory, which the next save replaces.
    checksum: Cell<u64>,
}

impl PartitionStore {
    pub(super) fn open(folder: &Path, cache_bytes: u64) -> Result<Self> {
        let open = || {
            let db = sled::Config::new().path(folder).cache_capacity(cache_bytes).open()?;
            let (mut header, mut sum) = (Header::default(), 0_u64);
            for (count, entry) in db.iter().enumerate() {
                let (key, value) = entry?;
                if key == HEADER_KEY {
                    header = postcard::from_bytes(&value)?;
                } else {
                    sum = sum.wrapping_add(checksum(&key, &value));
                }
                // About one key of each node.
                if count.is_multiple_of(8) {
                    read(&db, &key)?;
                }
            }
            ensure!(sum == header.checksum, "its pages do not match their checksum");
            Ok(Self { db, header, charts: HashMap::new(), unsaved: Unsaved::default() })
        };
        panic::catch_unwind(open).unwrap_or_else(|_| Err(anyhow!("sled cannot read its files")))
    }

    pub fn checkpoint(&self) -> Option<Checkpoint> {
        self.header.checkpoint
    }

    /// Whether a page has ever been saved.
    pub fn has_pages(&self) -> bool {
        self.header.checksum != 0
    }

    /// About how much is in memory, counted in rows.
    pub fn unsaved_rows(&self) -> usize {
        self.unsaved.rows.get()
    }

    pub fn chart(&mut self, patient_id: &PatientId) -> Result<&mut Chart> {
        Ok(self.load(patient_id)?.0)
    }

    /// The note's row, which is empty if the note is new.
    pub fn row(&mut self, patient_id: &PatientId, note_id: &str) -> Result<&mut Row> {
        self.unsaved.rows.update(|rows| rows + 1);
        let (chart, pages) = self.load(patient_id)?;
        chart.row(note_id, &pages)
    }

    fn load<'a, 'id>(&'a mut self, id: &'id PatientId) -> Result<(&'a mut Chart, Pages<'a, 'id>)> {
        let pages = Pages { db: &self.db, unsaved: &self.unsaved, patient_id: id };
        if !self.charts.contains_key(id) {
            let (published, page) = pages.read(&[])?.unwrap_or((None, Page::Rows(Vec::new())));
            self.unsaved.rows.update(|rows| rows + CHART_ROWS);
            self.charts.insert(id.clone(), Chart::stored(published, page));
        }
        Ok((self.charts.get_mut(id).expect("inserted above"), pages))
    }

    /// Writes the changes in memory and the checkpoint, all or nothing. They must be committed.
    pub fn save(&mut self, checkpoint: Option<Checkpoint>) -> Result<()> {
        let mut sum = self.header.checksum.wrapping_sub(self.unsaved.checksum.get());
        let (mut batch, mut some_keys) = (sled::Batch::default(), Vec::new());
        for (patient_id, chart) in std::mem::take(&mut self.charts) {
            let published = chart.published;
            chart.unload(|path, page| {
                let stored: StoredPage = (published.filter(|_| path.is_empty()), page);
                let value = postcard::to_stdvec(&stored).expect("every length is known");
                let key = page_key(&patient_id, path);
                sum = sum.wrapping_add(checksum(&key, &value));
                if some_keys.len() < EVICTING_KEYS {
                    some_keys.push(key.clone());
                }
                batch.insert(key, value);
            });
        }
        self.unsaved = Unsaved::default();
        self.header = Header { checkpoint, checksum: sum };
        batch.insert(HEADER_KEY, postcard::to_stdvec(&self.header)?);
        self.db.apply_batch(batch).context(
            "cannot write local state; check the disk of --state-dir, and start again: nothing is lost",
        )?;
        some_keys.iter().try_for_each(|key| read(&self.db, key).map(drop))
    }

    /// Forgets every change since the last save.
    pub fn roll_back(&mut self) {
        self.charts = HashMap::new();
        self.unsaved = Unsaved::default();
    }

    /// Hands the saved pages to the operating system now, as sled does by itself twice a second.
    pub fn flush(&self) -> Result<()> {
        Ok(self.db.flush().map(drop)?)
    }
}

struct Pages<'a, 'id> {
    db: &'a sled::Db,
    unsaved: &'a Unsaved,
    patient_id: &'id PatientId,
}

const DAMAGED: &str = "local state is corrupt; start again, and it is restored from the ledger";

impl Pages<'_, '_> {
    fn read(&self, path: &PagePath) -> Result<Option<StoredPage>> {
        let key = page_key(self.patient_id, path);
        let Some(value) = read(self.db, &key)? else { return Ok(None) };
        let stored: StoredPage = postcard::from_bytes(&value).context(DAMAGED)?;
        self.unsaved.checksum.update(|sum| sum.wrapping_add(checksum(&key, &value)));
        self.unsaved.rows.update(|rows| rows + stored.1.entries());
        Ok(Some(stored))
    }
}

impl PageSource for Pages<'_, '_> {
    type Error = anyhow::Error;

    fn page(&self, path: &PagePath) -> Result<Page> {
        Ok(self.read(path)?.context(DAMAGED)?.1)
    }
}

fn read(db: &sled::Db, key: &[u8]) -> Result<Option<sled::IVec>> {
    (0..USES_PER_READ).try_fold(None, |_, _| db.get(key)).context(DAMAGED)
}

fn page_key(patient_id: &PatientId, path: &PagePath) -> Vec<u8> {
    let id = patient_id.expose().as_bytes();
    [&(id.len() as u32).to_be_bytes(), id, path].concat()
}

fn checksum(key: &[u8], value: &[u8]) -> u64 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(key);
    hasher.update(value);
    u64::from(hasher.finalize()) + 1
}
