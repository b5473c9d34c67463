//! One call from Python: its tables, its options, and what it heard of them.

use std::{
    fmt::Display,
    io,
    num::NonZeroUsize,
    thread,
    time::{Duration, Instant},
};

use pyo3::{exceptions::PyValueError, prelude::*};
use smokestream::{
    classify::Classifier,
    cohort::{IndexRows, Query},
    formats::{IdSystems, Layout, Place, ReadOptions, parse_date, write::OutputFormat},
    jobs::{self, Job, Listener},
};

use crate::table::{Raised, Table, keep};

const DATE_FORMATS: &str =
    "dmy, mdy, ymd, excel, unix-days, unix-seconds, unix-millis or unix-micros";
/// Waiting for the GIL more often would slow a job beside other Python threads.
const LOOK_FOR_SIGNALS: Duration = Duration::from_millis(200);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Request {
    notes: Option<Table>,
    birth_dates: Option<Table>,
    index_dates: Option<Table>,
    as_of: Option<String>,
    map: Vec<String>,
    date_format: Option<String>,
    id_system: Vec<String>,
    threads: Option<NonZeroUsize>,
    as_csv: bool,
    skips_bad_rows: bool,
}

/// The records; each bad row's table, line and fault; and the warnings.
pub type Answer = (Vec<u8>, Vec<(String, u64, String)>, Vec<String>);

pub struct Heard {
    rejected: Vec<(String, u64, String)>,
    warnings: Vec<String>,
    skips_bad_rows: bool,
    raised: Raised,
    looked: Instant,
}

impl Heard {
    fn has_failed(&self) -> bool {
        !self.skips_bad_rows && !self.rejected.is_empty()
    }
}

impl Listener for Heard {
    fn reject(&mut self, place: &Place, why: &dyn Display) {
        self.rejected.push((place.file.to_string(), place.line, why.to_string()));
    }

    fn warn(&mut self, warning: &dyn Display) {
        self.warnings.push(warning.to_string());
    }

    fn go_on(&mut self) -> io::Result<()> {
        if self.looked.elapsed() > LOOK_FOR_SIGNALS {
            self.looked = Instant::now();
            Python::attach(|py| py.check_signals()).map_err(|it| keep(&self.raised, it))?;
        }
        if self.has_failed() { Err(io::ErrorKind::InvalidData.into()) } else { Ok(()) }
    }
}

pub struct Call {
    request: Request,
    options: ReadOptions,
    pub format: OutputFormat,
    pub threads: NonZeroUsize,
    pub heard: Heard,
}

fn wrong(message: impl Display) -> PyErr {
    PyValueError::new_err(message.to_string())
}

impl Call {
    /// Runs `work` without the GIL. A bad row is no error here, since Python can name it better.
    pub fn run(
        py: Python,
        request: Request,
        work: impl FnOnce(&mut Self, &mut Vec<u8>) -> PyResult<()> + Send,
    ) -> PyResult<Answer> {
        let (mut call, mut out) = (Self::new(request)?, Vec::new());
        let outcome = py.detach(|| work(&mut call, &mut out));
        let raised = call.heard.raised.lock().expect("nothing panics under this lock").take();
        match (raised, outcome) {
            (Some(error), _) => Err(error),
            (None, Err(error)) if !call.heard.has_failed() => Err(error),
            _ => Ok((out, call.heard.rejected, call.heard.warnings)),
        }
    }

    fn new(request: Request) -> PyResult<Self> {
        let mappings =
            request.map.iter().map(|pair| pair.parse().map_err(|it| wrong(format!("map: {it}"))));
        let date_format = request.date_format.as_ref().map(|it| it.replace('_', "-").parse());
        let layout = Layout {
            mappings: mappings.collect::<PyResult<_>>()?,
            date_format: date_format
                .transpose()
                .map_err(|_| wrong(format!("date_format must be {DATE_FORMATS}")))?,
            id_systems: IdSystems::new(request.id_system.clone()),
        };
        let (rejected, warnings, raised) = Default::default();
        let (skips_bad_rows, looked) = (request.skips_bad_rows, Instant::now());
        Ok(Self {
            options: ReadOptions { layout, ..ReadOptions::default() },
            format: if request.as_csv { OutputFormat::ExactCsv } else { OutputFormat::Jsonl },
            threads: request
                .threads
                .or(thread::available_parallelism().ok())
                .unwrap_or(NonZeroUsize::MIN),
            heard: Heard { rejected, warnings, skips_bad_rows, raised, looked },
            request,
        })
    }

    pub fn on_notes<T>(
        &mut self,
        classifier: &Classifier,
        work: impl FnOnce(Job) -> io::Result<T>,
    ) -> PyResult<T> {
        self.heard.go_on()?;
        let notes = self.request.notes.take().ok_or_else(|| wrong("there are no notes"))?;
        let mut reader = notes.open("notes", self.options.clone(), &self.heard.raised)?;
        let done = work(Job {
            reader: &mut reader,
            classifier,
            threads: self.threads,
            listener: &mut self.heard,
        })?;
        jobs::warn_of_settings(&reader, &mut self.heard);
        Ok(done)
    }

    pub fn query(&mut self, keeps_undated: bool) -> PyResult<Query> {
        let as_of = self.request.as_of.as_ref().map(|typed| parse_date(typed, None));
        let as_of = as_of
            .transpose()
            .map_err(|_| wrong("as_of must be a date, or text such as 2024-06-30"))?;
        let people = self.request.birth_dates.take().map(|table| {
            let rows = table.open(
                "birth_dates",
                jobs::options_for_birth_dates(&self.options),
                &self.heard.raised,
            )?;
            jobs::birth_dates(rows, (as_of, self.options.layout.date_format), &mut self.heard)
                .map_err(|why| wrong(format!("birth_dates {why}")))
        });
        Ok(Query { as_of, keeps_undated, people: people.transpose()? })
    }

    pub fn index(&mut self) -> PyResult<Option<IndexRows>> {
        let index = self.request.index_dates.take().map(|table| {
            let rows = table.open(
                "index_dates",
                jobs::options_for_index_dates(&self.options),
                &self.heard.raised,
            )?;
            jobs::index_dates(rows, self.options.layout.date_format, &mut self.heard)
                .map_err(|why| wrong(format!("index_dates {why}")))
        });
        index.transpose()
    }
}
