//! A Parquet file that refuses a page which would unpack to far more memory than the file is large.
//! The library has no such limit, but asks for each page's header before it unpacks the page.

use std::{
    fs::File,
    io::{BufRead, BufReader},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use bytes::Bytes;
use parquet::{
    errors::{ParquetError, Result},
    file::reader::{ChunkReader, Length},
};

use crate::formats::MAX_RECORD_BYTES;

/// Some writers put a whole column in one page, so size alone is no fault. Real text packs far less than this.
const MOST_SHRINKING: u64 = 100;

#[derive(Clone)]
pub struct GuardedFile {
    file: Arc<File>,
    refused: Arc<AtomicBool>,
}

impl GuardedFile {
    pub fn new(file: File) -> Self {
        Self { file: Arc::new(file), refused: Arc::default() }
    }

    /// Whether a page was refused since this was last asked.
    pub fn has_refused(&self) -> bool {
        self.refused.swap(false, Relaxed)
    }
}

impl Length for GuardedFile {
    fn len(&self) -> u64 {
        self.file.len()
    }
}

impl ChunkReader for GuardedFile {
    type T = BufReader<File>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        let mut reader = self.file.get_read(start)?;
        if let Some([_, unpacked, packed]) = leading_numbers(reader.fill_buf()?)
            && unpacked > (MOST_SHRINKING * packed).max(MAX_RECORD_BYTES as u64)
        {
            self.refused.store(true, Relaxed);
            return Err(ParquetError::General("a page is too large".to_owned()));
        }
        Ok(reader)
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        self.file.get_bytes(start, length)
    }
}

/// A page's header starts with its kind and its two sizes. In Thrift's compact form, each is a
/// fixed byte and then a zigzag varint, which postcard writes the same way.
fn leading_numbers(header: &[u8]) -> Option<[u64; 3]> {
    const NEXT_INTEGER: u8 = 0x15;
    let fields: [(u8, i32); 3] = postcard::from_bytes(header).ok()?;
    let numbers = fields.map(|(_, number)| number.unsigned_abs().into());
    fields.iter().all(|(tag, _)| *tag == NEXT_INTEGER).then_some(numbers)
}
