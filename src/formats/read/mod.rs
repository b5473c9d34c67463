//! The one reader behind every command that takes files. It streams, in flat memory.

mod avro;
mod batches;
mod cells;
mod detect;
mod fingerprint;
mod folder;
mod lookalike;
mod parquet;
mod parquet_pages;
mod pieces;
mod plain;
mod source;
mod split;
mod table;
#[cfg(test)]
mod tests;
mod window;
mod workbook;

use std::{collections::VecDeque, fmt, num::NonZeroUsize, path::PathBuf, sync::Arc};

pub use detect::InputFormat;
use encoding_rs::Encoding;
pub use fingerprint::Fingerprint;
pub use folder::OpenError;
pub use plain::PathPattern;
pub use source::Progress;

use self::{
    batches::{Batch, Batches, Context},
    source::{Source, Stream},
};
use super::{Column, Decoder, Doubt, Layout, Needs, Rejection, map_in_order};
use crate::domain::Note;

#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    pub layout: Layout,
    /// Told from each file's content and name unless given.
    pub format: Option<InputFormat>,
    /// UTF-8 unless given or marked in the file.
    pub encoding: Option<&'static Encoding>,
    pub path_pattern: Option<PathPattern>,
    pub needs: Needs,
    pub columns: Vec<Column>,
}

/// Where a row starts. Prints as `file:line`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub file: Arc<str>,
    /// From 1; the row's number in Parquet, Avro and a workbook; 0 for the file as a whole.
    pub line: u64,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file.replace(char::is_control, "\u{fffd}"))?;
        if self.line > 0 { write!(f, ":{}", self.line) } else { Ok(()) }
    }
}

pub struct Row {
    pub note: Note,
    /// The trimmed values of `ReadOptions::columns`, none where absent, null or blank.
    /// JSON numbers, booleans and arrays come as written.
    pub columns: Vec<Option<String>>,
    pub place: Place,
}

/// A row, or the rest of a file, that could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {rejection}")]
pub struct BadRow {
    pub place: Place,
    pub rejection: Rejection,
}

/// Yields each row of each file in order, and goes on after a bad one.
pub struct Reader {
    batches: Batches,
    ready: VecDeque<Result<Row, BadRow>>,
}

impl Reader {
    /// Takes files and folders; `-`, or no path at all, is standard input.
    pub fn open(paths: &[PathBuf], options: ReadOptions) -> Result<Self, OpenError> {
        Ok(Self::of_sources(folder::list(paths)?, options))
    }

    /// Takes UTF-8. `name` stands for a file's in each row's place.
    pub fn of_stream(name: &str, stream: Stream, options: ReadOptions) -> Self {
        let (given, relative) = (Some((name.to_owned(), Some(stream).into())), name.into());
        let source = Source { path: None, given, relative, size: None, found_in_folder: false };
        Self::of_sources(vec![source], options)
    }

    fn of_sources(sources: Vec<Source>, options: ReadOptions) -> Self {
        let decoder =
            Arc::new(Decoder::with_columns(&options.layout, options.needs, &options.columns));
        Self {
            batches: Batches::new(sources, Context { options, decoder }),
            ready: VecDeque::new(),
        }
    }

    /// Notes are expected, and none so far had text or was a deletion or an event.
    pub fn is_blank(&self) -> bool {
        let Context { options, decoder } = &*self.batches.context;
        options.needs == Needs::Note && !decoder.sightings.has_content()
    }

    pub fn progress(&self) -> Progress {
        self.batches.progress.clone()
    }

    /// What no note read so far has had.
    pub fn doubts(&self) -> impl Iterator<Item = Doubt> {
        self.batches.context.decoder.doubts()
    }

    /// How many messages, resources and sheets bore on no note.
    pub fn passed_over(&self) -> u64 {
        self.batches.context.decoder.passed_over()
    }

    /// Decodes on `threads` threads, where `work` adds each row to its batch's result. `deliver`
    /// gets those results in input order on this thread, each with the batch's bad rows. A batch
    /// is whatever has arrived, up to about 256 KiB. Use this in place of iterating, not after it.
    pub fn fold_batches<T: Default + Send, E>(
        &mut self,
        threads: NonZeroUsize,
        work: impl Fn(&mut T, Row) + Sync,
        mut deliver: impl FnMut(T, Vec<BadRow>) -> Result<(), E>,
    ) -> Result<(), E> {
        let fold = |batch: Batch| {
            let (mut result, mut bad) = (T::default(), Vec::new());
            batch.decode(|row| match row {
                Ok(row) => work(&mut result, row),
                Err(row) => bad.push(row),
            });
            (result, bad)
        };
        map_in_order(&mut self.batches, threads, fold, |(result, bad)| deliver(result, bad))
    }
}

impl Iterator for Reader {
    type Item = Result<Row, BadRow>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.ready.is_empty() {
            self.batches.next()?.decode(|row| self.ready.push_back(row));
        }
        self.ready.pop_front()
    }
}
