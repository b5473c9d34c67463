//! Every file in turn, as batches of records that any thread can decode.

use std::{sync::Arc, vec};

use super::{
    BadRow, Place, Progress, ReadOptions, Row,
    detect::{Hints, detect},
    parquet::ParquetRows,
    plain,
    source::{Opened, Source},
    split::{Records, Splitter, Syntax},
    window::Window,
};
use crate::formats::{Decoder, Rejection, decode::record::Decoded};

/// What every batch is decoded with.
pub struct Context {
    pub options: ReadOptions,
    pub decoder: Decoder,
}

enum Open {
    Stream(Splitter),
    Parquet(Box<ParquetRows>),
}

pub struct Batches {
    pub context: Arc<Context>,
    waiting: vec::IntoIter<Source>,
    current: Option<(Arc<Source>, Open)>,
    pub progress: Progress,
}

impl Batches {
    pub fn new(sources: Vec<Source>, context: Context) -> Self {
        let progress = Progress::over(&sources);
        Self { context: Arc::new(context), waiting: sources.into_iter(), current: None, progress }
    }

    fn open(&self, source: &Source) -> Result<Open, Rejection> {
        let Context { options, decoder } = &*self.context;
        match source.open(options.encoding, &self.progress)? {
            Opened::Parquet(file) => ParquetRows::open(file, &decoder.names, self.progress.clone())
                .map(|rows| Open::Parquet(Box::new(rows))),
            Opened::Stream(stream) => {
                let (named, typed) = (source.format_by_extension(), source.is_typed());
                let hints = Hints { stated: options.format, named, typed };
                detect(Window::new(stream, source.size), hints, &decoder.names).map(Open::Stream)
            }
        }
    }
}

impl Iterator for Batches {
    type Item = Batch;

    fn next(&mut self) -> Option<Batch> {
        let context = Arc::clone(&self.context);
        loop {
            if let Some((source, open)) = &mut self.current {
                let (records, syntax) = match open {
                    Open::Stream(splitter) => (splitter.next_records(), splitter.syntax.clone()),
                    Open::Parquet(rows) => (rows.next_records(), Syntax::JsonLines),
                };
                if let Some(records) = records {
                    return Some(Batch { context, source: Arc::clone(source), syntax, records });
                }
            }
            self.current = None;
            let source = Arc::new(self.waiting.next()?);
            match self.open(&source) {
                Ok(open) => self.current = Some((source, open)),
                Err(rejection) => {
                    let records = Records { bytes: Vec::new(), spans: vec![(0, Err(rejection))] };
                    return Some(Batch { context, source, syntax: Syntax::Text, records });
                }
            }
        }
    }
}

pub struct Batch {
    context: Arc<Context>,
    source: Arc<Source>,
    syntax: Syntax,
    records: Records,
}

impl Batch {
    pub fn decode(self, mut visit: impl FnMut(Result<Row, BadRow>)) {
        let Context { options, decoder } = &*self.context;
        let file: Arc<str> = self.source.name().into();
        if let Syntax::Table(header) = &self.syntax {
            header.slots().for_each(|slot| decoder.sightings.name(slot));
        }
        for (line, span) in self.records.spans {
            let mut emit = |outcome: Result<Decoded, Rejection>| {
                let place = Place { file: Arc::clone(&file), line };
                match outcome {
                    Ok(Decoded { note, columns }) => visit(Ok(Row { note, columns, place })),
                    // A bulk export's folder has a file for every type of resource.
                    Err(Rejection::OtherResource) if self.source.found_in_folder => {}
                    Err(rejection) => visit(Err(BadRow { place, rejection })),
                }
            };
            let bytes = match span {
                Ok(span) => &self.records.bytes[span],
                Err(rejection) => {
                    emit(Err(rejection));
                    continue;
                }
            };
            let plain = |line| {
                let pattern = options.path_pattern.as_ref();
                plain::record(bytes, &self.source, line, pattern, &decoder.names).map(Some)
            };
            let record = match &self.syntax {
                Syntax::JsonLines | Syntax::JsonValues => {
                    decoder.decode_json(bytes.strip_suffix(b",").unwrap_or(bytes), 0, &mut emit);
                    continue;
                }
                Syntax::Table(header) => header.record(bytes, &decoder.names),
                Syntax::TextLines => plain(Some(line)),
                Syntax::Text => plain(None),
            };
            if let Some(record) = record.transpose() {
                emit(record.and_then(|record| decoder.finish(record)));
            }
        }
    }
}
