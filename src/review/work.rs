//! The work file: corrections, one to a line, which are only ever added to.

use std::{
    fs::{File, TryLockError},
    io::{self, Read, Write},
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
};

use serde::Serialize;

use super::{
    collection::Collection,
    mark::Mark,
    shelf::{Said, Subject},
};
use crate::{
    domain::{Correction, PatientId},
    formats::{BadRow, InputFormat, OpenError, ReadOptions, Reader, Row, WORK_LINE},
};

#[derive(Debug, thiserror::Error)]
pub enum WorkError {
    #[error("cannot use the work file {}: {error}; name another with --work", path.display())]
    Io { path: PathBuf, error: io::Error },
    #[error("another review has {} open; stop it, or name another file with --work", .0.display())]
    InUse(PathBuf),
    #[error(
        "{0} is not a line that `review` wrote; give other files as FILE, and name a new one with --work"
    )]
    Foreign(String),
    #[error("{0}; mend or remove that line of the work file")]
    Damaged(#[from] BadRow),
    #[error(transparent)]
    Open(#[from] OpenError),
}

pub struct Work {
    file: File,
    pub path: PathBuf,
    /// What the file held when it was opened.
    pub(super) lines: Vec<(Subject, Said)>,
}

#[derive(Serialize)]
struct Line<'a> {
    /// First, since readers know the file by it.
    review: &'a Option<Mark>,
    patient_id: &'a PatientId,
    note_id: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<u64>,
    correction: Correction,
}

impl Work {
    /// Makes the file if there is none.
    pub fn open(path: &Path) -> Result<Self, WorkError> {
        let failed = |error| WorkError::Io { path: path.to_owned(), error };
        let mut options = File::options();
        let mut file =
            options.read(true).append(true).create(true).mode(0o600).open(path).map_err(failed)?;
        if !file.metadata().map_err(failed)?.is_file() {
            return Err(failed(io::Error::other("it is not a file")));
        }
        file.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => WorkError::InUse(path.to_owned()),
            TryLockError::Error(error) => failed(error),
        })?;
        if !mend_end(&mut file).map_err(failed)? {
            return Err(WorkError::Foreign(format!("{}:1", path.display())));
        }
        let (format, columns) = (Some(InputFormat::Json), Collection::columns());
        let options = ReadOptions { format, columns, ..ReadOptions::default() };
        let path = std::path::absolute(path).map_err(failed)?;
        let lines = Reader::open(std::slice::from_ref(&path), options)?.map(|row| line(row?));
        Ok(Self { lines: lines.collect::<Result<_, _>>()?, file, path })
    }

    /// Returns once the line is on the disk. After a failure, the file is as it was.
    pub(super) fn append(&mut self, subject: &Subject, said: &Said) -> io::Result<()> {
        let ((patient_id, note_id, version), Said { correction, mark }) = (subject, said);
        let line =
            Line { review: mark, patient_id, note_id, version: *version, correction: *correction };
        let text = in_ascii(&serde_json::to_string(&line)?) + "\n";
        let length = self.file.metadata()?.len();
        let saved = self.file.write_all(text.as_bytes()).and_then(|()| self.file.sync_data());
        saved.inspect_err(|_| _ = self.file.set_len(length))
    }
}

fn line(Row { note, columns, place }: Row) -> Result<(Subject, Said), WorkError> {
    match (note.correction, Mark::in_columns(&columns)) {
        (Some(correction), mark @ Some(_)) if note.is_only_an_event() => {
            Ok(((note.patient_id, note.note_id, note.version), Said { correction, mark }))
        }
        _ => Err(WorkError::Foreign(place.to_string())),
    }
}

/// Drops a last line that a power cut left unfinished, and ends one that an editor left open.
/// Tells whether it is a work file, and leaves any other alone.
fn mend_end(file: &mut File) -> io::Result<bool> {
    let mut bytes = Vec::new();
    Read::take(&*file, 64).read_to_end(&mut bytes)?;
    let start = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii_start();
    if !start.starts_with(WORK_LINE) && !WORK_LINE.starts_with(start) {
        return Ok(false);
    }
    file.read_to_end(&mut bytes)?;
    let whole = memchr::memrchr(b'\n', &bytes).map_or(0, |at| at + 1);
    match &bytes[whole..] {
        [] => {}
        last if is_json(last) => file.write_all(b"\n")?,
        _ => file.set_len(whole as u64)?,
    }
    Ok(true)
}

fn is_json(line: &[u8]) -> bool {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    serde_json::from_slice::<serde::de::IgnoredAny>(line).is_ok()
}

/// So that it reads the same under the `--encoding` of the notes beside it.
fn in_ascii(json: &str) -> String {
    let unit = |unit: u16| match u8::try_from(unit).ok().filter(u8::is_ascii) {
        Some(byte) => char::from(byte).to_string(),
        None => format!("\\u{unit:04x}"),
    };
    json.encode_utf16().map(unit).collect()
}
