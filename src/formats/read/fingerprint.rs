//! Tells whether a job would read the same input again.

use std::{
    fmt::Write,
    path::{Path, PathBuf},
};

use walkdir::WalkDir;

use super::ReadOptions;
use crate::ledger::stable_hash;

/// The same while the files, the way they are read and the classifier are. A pipe has none.
pub fn fingerprint(files: &[PathBuf], options: &ReadOptions, classifier: &str) -> Option<u64> {
    if files.is_empty() || files.iter().any(|file| file == Path::new("-")) {
        return None;
    }
    let mut described = format!("{classifier} {options:?}");
    for given in files {
        for entry in WalkDir::new(given.canonicalize().ok()?).follow_links(true).sort_by_file_name()
        {
            let (entry, file) = entry.and_then(|e| e.metadata().map(|found| (e, found))).ok()?;
            if file.is_file() {
                write!(described, "{:?}", (entry.path(), file.len(), file.modified().ok()?))
                    .ok()?;
            } else if !file.is_dir() {
                return None;
            }
        }
    }
    Some(stable_hash(described.as_bytes()))
}
