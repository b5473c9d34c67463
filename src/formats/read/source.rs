//! The files behind the paths given, and their bytes as UTF-8.

use std::{
    fs::File,
    io::{self, Cursor, IsTerminal, Read},
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use walkdir::WalkDir;

use super::InputFormat;

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("cannot read {}", path.display())]
    Unreadable { path: PathBuf, source: io::Error },
    #[error("the folder {} holds no files", .0.display())]
    EmptyFolder(PathBuf),
}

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

pub struct Source {
    /// None for standard input.
    pub path: Option<PathBuf>,
    /// The path below the folder given, or below the folder that all the files given share.
    pub relative: PathBuf,
    pub size: Option<u64>,
    pub found_in_folder: bool,
}

/// Lists every file first, so that a mistyped path stops the command before any work is done.
pub fn list(paths: &[PathBuf]) -> Result<Vec<Source>, OpenError> {
    let standard_input =
        || Source { path: None, relative: "stdin".into(), size: None, found_in_folder: false };
    if paths.is_empty() {
        return Ok(vec![standard_input()]);
    }
    let shared = shared_folder(paths.iter().filter(|path| path.is_file()));
    let mut sources = Vec::new();
    for given in paths {
        if given == Path::new("-") {
            sources.push(standard_input());
            continue;
        }
        let before = sources.len();
        let walk = WalkDir::new(given).follow_links(true);
        let walk = walk.sort_by(|a, b| a.file_name().cmp(b.file_name())).into_iter();
        for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_clutter(entry.path())) {
            let entry = entry.map_err(|error| {
                let path = error.path().unwrap_or(given).to_owned();
                let source =
                    error.into_io_error().unwrap_or(io::Error::other("a link leads in a circle"));
                OpenError::Unreadable { path, source }
            })?;
            let metadata = std::fs::metadata(entry.path()).map_err(|source| {
                OpenError::Unreadable { path: entry.path().to_owned(), source }
            })?;
            let (path, found_in_folder) = (entry.path(), entry.depth() > 0);
            if metadata.is_file() || !(metadata.is_dir() || found_in_folder) {
                let base = if found_in_folder { given } else { shared };
                sources.push(Source {
                    path: Some(path.to_owned()),
                    relative: path.strip_prefix(base).unwrap_or(path).to_owned(),
                    size: metadata.is_file().then_some(metadata.len()),
                    found_in_folder,
                });
            }
        }
        if sources.len() == before {
            return Err(OpenError::EmptyFolder(given.clone()));
        }
    }
    Ok(sources)
}

fn shared_folder<'a>(files: impl Iterator<Item = &'a PathBuf>) -> &'a Path {
    let shared = files.filter_map(|file| file.parent()).reduce(|shared, folder| {
        shared.ancestors().find(|above| folder.starts_with(above)).unwrap_or(Path::new(""))
    });
    shared.unwrap_or(Path::new(""))
}

/// What operating systems, editors and Spark leave beside the data.
fn is_clutter(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with('.')
        || name.starts_with("~$")
        || ["_SUCCESS", "_metadata", "_common_metadata", "__MACOSX", "Thumbs.db", "desktop.ini"]
            .contains(&&*name)
}

impl Source {
    pub fn name(&self) -> String {
        self.path.as_ref().map_or("standard input".into(), |path| path.display().to_string())
    }

    pub fn is_typed(&self) -> bool {
        self.path.is_none() && io::stdin().is_terminal()
    }

    /// The relative path without `.gz`.
    pub fn unpacked(&self) -> PathBuf {
        let packed = self.relative.extension().is_some_and(|end| end.eq_ignore_ascii_case("gz"));
        if packed { self.relative.with_extension("") } else { self.relative.clone() }
    }

    pub fn format_by_extension(&self) -> Option<InputFormat> {
        match self.unpacked().extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "json" | "jsonl" | "ndjson" => Some(InputFormat::Json),
            "csv" | "tsv" | "tab" | "psv" => Some(InputFormat::Csv),
            "txt" | "text" | "md" => Some(InputFormat::Text),
            _ => None,
        }
    }

    pub fn open(
        &self,
        encoding: Option<&'static Encoding>,
        progress: &Progress,
    ) -> io::Result<Opened> {
        let mut magic = Vec::new();
        let rest: Box<dyn Read + Send> = match &self.path {
            Some(path) => {
                let file = File::open(path)?;
                (&file).take(4).read_to_end(&mut magic)?;
                if magic == b"PAR1" && self.size.is_some() {
                    return Ok(Opened::Parquet(file));
                }
                Box::new(file)
            }
            None => {
                io::stdin().take(2).read_to_end(&mut magic)?;
                Box::new(io::stdin())
            }
        };
        let gzipped = magic.starts_with(&[0x1f, 0x8b]);
        let stored = Counted(Cursor::new(magic).chain(rest), progress.clone());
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
}
