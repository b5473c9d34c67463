//! The files behind the paths given, without those that only lie beside the data.

use std::{
    collections::HashSet,
    fs, io,
    path::{Path, PathBuf},
};

use serde::Deserialize;
use walkdir::{DirEntry, WalkDir};

use super::source::Source;

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("cannot read {}", path.display())]
    Unreadable { path: PathBuf, source: io::Error },
    #[error("the folder {} holds no files", .0.display())]
    EmptyFolder(PathBuf),
    #[error(
        "{} holds {kind} table, whose folder also keeps deleted and outdated rows; write the \
         table out as plain Parquet, and give that folder",
        folder.display()
    )]
    VersionedTable { folder: PathBuf, kind: &'static str },
}

/// Lists every file first, so that a mistyped path stops the command before any work is done.
pub fn list(paths: &[PathBuf]) -> Result<Vec<Source>, OpenError> {
    let standard_input = || Source {
        path: None,
        given: None,
        relative: "stdin".into(),
        size: None,
        found_in_folder: false,
    };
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
        // A bulk export's deletions follow its notes.
        let order = |entry: &DirEntry| {
            (is_for_deletions(&entry.file_name().to_string_lossy()), entry.file_name().to_owned())
        };
        let (walk, mut removed) = (walk.sort_by_key(order).into_iter(), HashSet::new());
        for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_clutter(entry.path())) {
            let entry = entry.map_err(|error| {
                let path = error.path().unwrap_or(given).to_owned();
                let source =
                    error.into_io_error().unwrap_or(io::Error::other("a link leads in a circle"));
                OpenError::Unreadable { path, source }
            })?;
            let metadata = fs::metadata(entry.path()).map_err(|source| OpenError::Unreadable {
                path: entry.path().to_owned(),
                source,
            })?;
            let (path, found_in_folder) = (entry.path(), entry.depth() > 0);
            if metadata.is_dir() {
                check_is_plain(path)?;
                removed.extend(overwritten_in(path));
            } else if (metadata.is_file() || !found_in_folder) && !removed.contains(path) {
                let base = if found_in_folder { given } else { shared };
                sources.push(Source {
                    path: Some(path.to_owned()),
                    given: None,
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

/// What operating systems, editors, Spark and Hadoop leave beside the data.
fn is_clutter(path: &Path) -> bool {
    const NAMES: [&str; 8] = [
        "_SUCCESS",
        "_metadata",
        "_common_metadata",
        "_temporary",
        "_spark_metadata",
        "__MACOSX",
        "Thumbs.db",
        "desktop.ini",
    ];
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    [".", "~$", "_started_", "_committed_"].iter().any(|start| name.starts_with(start))
        || name.ends_with("_$folder$")
        || NAMES.contains(&&*name)
}

fn is_for_deletions(name: &str) -> bool {
    name.starts_with("deleted")
        || (name.split('.').any(|it| it == "Bundle") && name.contains(".ndjson"))
}

fn names_in(folder: &Path) -> impl Iterator<Item = String> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.file_name().to_string_lossy().into_owned())
}

fn check_is_plain(folder: &Path) -> Result<(), OpenError> {
    let kind = if folder.join("_delta_log").is_dir() {
        "a Delta"
    } else if folder.join(".hoodie").is_dir() {
        "a Hudi"
    } else if names_in(&folder.join("metadata")).any(|name| name.ends_with(".metadata.json")) {
        "an Iceberg"
    } else {
        return Ok(());
    };
    Err(OpenError::VersionedTable { folder: folder.to_owned(), kind })
}

/// Databricks leaves the files that a job overwrote, and lists them.
fn overwritten_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    #[derive(Deserialize)]
    struct Commit {
        removed: Vec<String>,
    }
    let commits = names_in(folder).filter(|name| name.starts_with("_committed_"));
    let commits =
        commits.filter_map(|name| serde_json::from_slice(&fs::read(folder.join(name)).ok()?).ok());
    commits.flat_map(|commit: Commit| commit.removed).map(|name| folder.join(name))
}
