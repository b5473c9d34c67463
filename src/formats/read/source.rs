//! One file: what its path says, and its bytes as UTF-8.

use std::{
    fs::File,
    io::{self, Cursor, IsTerminal, Read},
    path::PathBuf,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use percent_encoding::percent_decode_str;

use super::InputFormat;
use crate::formats::decode::{
    names::{Names, Target},
    record::{Cell, Kind},
};

/// Puts a value from a folder's name behind any in the row itself.
const FOLDER_RANK: usize = 1_000;

/// How much of the input has been read, in bytes as stored. Clones share the count.
#[derive(Clone, Debug, Default)]
pub struct Progress {
    read: Arc<AtomicU64>,
    total: Option<u64>,
}

impl Progress {
    pub(super) fn over(sources: &[Source]) -> Self {
        Self { read: Arc::default(), total: sources.iter().map(|source| source.size).sum() }
    }

    pub fn bytes_read(&self) -> u64 {
        self.read.load(Relaxed)
    }

    /// Unknown when a pipe is among the inputs.
    pub fn total_bytes(&self) -> Option<u64> {
        self.total
    }

    pub(super) fn advance(&self, bytes: u64) {
        self.read.fetch_add(bytes, Relaxed);
    }
}

struct Counted<R>(R, Progress);

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&read| self.1.advance(read as u64))
    }
}

pub type Stream = Box<dyn Read + Send>;

pub struct Source {
    /// None for a stream.
    pub path: Option<PathBuf>,
    /// With its name. Any other stream is standard input.
    pub given: Option<(String, Mutex<Option<Stream>>)>,
    /// The path below the folder given, or below the folder that all the files given share.
    pub relative: PathBuf,
    pub size: Option<u64>,
    pub found_in_folder: bool,
}

impl Source {
    pub fn name(&self) -> String {
        let stream = || self.given.as_ref().map_or("standard input".into(), |it| it.0.clone());
        self.path.as_ref().map_or_else(stream, |path| path.display().to_string())
    }

    pub fn is_typed(&self) -> bool {
        self.path.is_none() && self.given.is_none() && io::stdin().is_terminal()
    }

    /// The relative path without `.gz`.
    pub fn unpacked(&self) -> PathBuf {
        let packed = self.relative.extension().is_some_and(|end| end.eq_ignore_ascii_case("gz"));
        if packed { self.relative.with_extension("") } else { self.relative.clone() }
    }

    fn extension(&self) -> Option<String> {
        Some(self.unpacked().extension()?.to_str()?.to_ascii_lowercase())
    }

    pub fn format_by_extension(&self) -> Option<InputFormat> {
        match &*self.extension()? {
            "json" | "jsonl" | "ndjson" => Some(InputFormat::Json),
            "csv" | "tsv" | "tab" | "psv" => Some(InputFormat::Csv),
            "txt" | "text" | "md" | "rtf" | "html" | "htm" => Some(InputFormat::Text),
            _ => None,
        }
    }

    /// Its name says that it holds many records, though not in which format.
    pub fn is_named_as_data(&self) -> bool {
        const ENDS: &str = "asc avro bcp bin dat del dump eml fwf hl7 log lst msg orc out parquet prn \
 rpt sql unl xls xlsx xml yaml yml";
        self.extension().is_some_and(|end| ENDS.split(' ').any(|it| it == end))
    }

    /// The values in folders such as `note_date=2024-01-31`, which Hive and Spark leave out of the rows.
    pub fn partition_values(&self, names: &Names) -> Vec<(Target, Cell<'static>)> {
        let folders = self.path.iter().flat_map(|path| path.ancestors().skip(1));
        let pairs = folders.map_while(|folder| folder.file_name()?.to_str()?.split_once('='));
        let values =
            pairs.flat_map(|(name, value)| names.targets(name).map(move |target| (target, value)));
        let cell = |value: &str| {
            let value = if value == "__HIVE_DEFAULT_PARTITION__" { "" } else { value };
            Cell {
                value: percent_decode_str(value).decode_utf8_lossy().into_owned().into(),
                kind: Kind::Untyped,
            }
        };
        values
            .map(|(it, value)| (Target { rank: FOLDER_RANK + it.rank, ..it }, cell(value)))
            .collect()
    }

    pub fn open(
        &self,
        encoding: Option<&'static Encoding>,
        progress: &Progress,
    ) -> io::Result<Opened> {
        if let Some(stream) = self.given.as_ref().and_then(|it| it.1.lock().ok()?.take()) {
            return Ok(Opened::Stream(stream));
        }
        let mut magic = Vec::new();
        let rest: Box<dyn Read + Send> = match &self.path {
            Some(path) => {
                let file = File::open(path)?;
                (&file).take(4).read_to_end(&mut magic)?;
                match &magic[..] {
                    b"PAR1" if self.size.is_some() => return Ok(Opened::Parquet(file)),
                    b"PK\x03\x04" if self.size.is_some() => return Ok(Opened::Zip(file)),
                    _ => Box::new(file),
                }
            }
            None => {
                io::stdin().take(2).read_to_end(&mut magic)?;
                // A short first line must be answered without waiting for more.
                io::stdin().take(if magic == b"Ob" { 2 } else { 0 }).read_to_end(&mut magic)?;
                Box::new(io::stdin())
            }
        };
        let (gzipped, is_avro) = (magic.starts_with(&[0x1f, 0x8b]), magic == b"Obj\x01");
        let stored = Counted(Cursor::new(magic).chain(rest), progress.clone());
        if is_avro {
            return Ok(Opened::Avro(Box::new(stored)));
        }
        let plain: Box<dyn Read + Send> =
            if gzipped { Box::new(MultiGzDecoder::new(stored)) } else { Box::new(stored) };
        // UTF-8 passes through unchecked, so that a bad byte is reported with its row.
        let text = DecodeReaderBytesBuilder::new()
            .encoding(encoding.filter(|&encoding| encoding != UTF_8))
            .utf8_passthru(true)
            .strip_bom(true)
            .bom_override(true)
            .build(plain);
        Ok(Opened::Stream(Box::new(text)))
    }
}

pub enum Opened {
    Stream(Box<dyn Read + Send>),
    Parquet(File),
    Zip(File),
    Avro(Box<dyn Read + Send>),
}
