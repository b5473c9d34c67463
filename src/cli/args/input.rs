use std::{
    io::{IsTerminal, stderr, stdin},
    num::NonZeroUsize,
    path::PathBuf,
    process::ExitCode,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use encoding_rs::Encoding;

use crate::{
    cohort::Retractions,
    domain::Note,
    formats::{
        Column, DateFormat, Doubt, IdSystems, InputFormat, Layout, Mapping, Needs, PathPattern,
        Place, Progress, ReadOptions, Reader, Row,
    },
};

/// More would scroll the first, usually the telling ones, off a terminal.
const SHOWN_ON_A_TERMINAL: u64 = 20;

/// How notes are laid out, on a topic or in files.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Input")]
pub struct LayoutArgs {
    /// Your name for a note's field, such as text=body or patient_id=subject.mrn; repeatable
    #[arg(long, value_name = "FIELD=NAME", value_delimiter = ',')]
    pub map: Vec<Mapping>,
    /// How to read dates such as 01/02/2024, or dates that are numbers
    #[arg(long, value_name = "FORMAT", ignore_case = true)]
    pub date_format: Option<DateFormat>,
    /// Your own FHIR system or server, or HL7 authority, whose ids stay bare; others become NAME|ID; repeatable
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub id_system: Vec<String>,
}

impl LayoutArgs {
    pub fn layout(&self) -> Layout {
        let id_systems = IdSystems::new(self.id_system.clone());
        Layout { mappings: self.map.clone(), date_format: self.date_format, id_systems }
    }
}

/// Files of notes, and how to read them.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Input")]
pub struct InputArgs {
    /// JSON, CSV, Excel, Parquet, Avro, FHIR, HL7, C-CDA, RTF, HTML or text files, or folders of
    /// them; - is standard input
    #[arg(value_name = "FILE", help_heading = None)]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub layout: LayoutArgs,
    /// The files' format [default: told from each file's content and name]
    #[arg(long, value_name = "FORMAT", ignore_case = true)]
    pub input_format: Option<InputFormat>,
    /// The files' encoding, such as windows-1252 [default: UTF-8, or as a byte-order mark says]
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    pub encoding: Option<&'static Encoding>,
    /// Takes a text file's ids from its path, by groups named patient_id, note_id and date
    #[arg(long, value_name = "REGEX")]
    pub path_pattern: Option<PathPattern>,
}

pub fn encoding(name: &str) -> Result<&'static Encoding, &'static str> {
    let known = |name: &str| Encoding::for_label_no_replacement(name.as_bytes());
    known(name)
        .or_else(|| known(&name.replace(['-', '_'], "")))
        .ok_or("not a known encoding; try windows-1252, latin1, utf-16le or shift_jis")
}

impl InputArgs {
    /// Opens the files as notes. With no files, reads standard input.
    pub fn open(&self) -> anyhow::Result<Input> {
        self.open_with(Needs::Note, Vec::new())
    }

    /// Opens the files as rows that need less than a note, or have extra columns.
    pub fn open_with(&self, needs: Needs, columns: Vec<Column>) -> anyhow::Result<Input> {
        if self.files.is_empty() && stdin().is_terminal() {
            notice!("Reading notes from the keyboard, one to a line. Ctrl-D ends.");
        }
        Input::open(&self.files, ReadOptions { needs, columns, ..self.options() })
    }

    pub fn options(&self) -> ReadOptions {
        ReadOptions {
            layout: self.layout.layout(),
            format: self.input_format,
            encoding: self.encoding,
            path_pattern: self.path_pattern.clone(),
            ..ReadOptions::default()
        }
    }
}

/// Yields the good rows, and reports the bad ones on standard error.
pub struct Input {
    reader: Reader,
    /// Notes are expected, and none so far had text or was a deletion or an event.
    blank: AtomicBool,
    retractions: Retractions,
    pub rejected: Rejected,
}

impl Input {
    pub fn open(paths: &[PathBuf], options: ReadOptions) -> anyhow::Result<Self> {
        let blank = AtomicBool::new(options.needs == Needs::Note);
        let (retractions, rejected) = Default::default();
        Ok(Self { blank, reader: Reader::open(paths, options)?, retractions, rejected })
    }

    pub fn progress(&self) -> Progress {
        self.reader.progress()
    }

    /// See [`Reader::fold_batches`].
    pub fn fold_batches<T: Default + Send>(
        &mut self,
        threads: NonZeroUsize,
        work: impl Fn(&mut T, Row) + Sync,
        mut deliver: impl FnMut(T, &mut Rejected) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let work = |result: &mut T, row| work(result, noticed(row, &self.blank));
        self.reader.fold_batches(threads, work, |result, bad| {
            bad.iter().for_each(|row| self.rejected.report(row));
            deliver(result, &mut self.rejected)
        })
    }

    /// The next row as plain notes, with what it retracts by a handle.
    pub fn next_with_retractions(&mut self) -> Option<(Vec<Note>, Place)> {
        let Row { note, place, .. } = self.next()?;
        let (retractions, notice) = self.retractions.caused_by(&note);
        notice
            .into_iter()
            .for_each(|notice| self.rejected.report(format_args!("{place}: {notice}")));
        let is_plain = !note.omits_text && !note.patient_id.expose().is_empty();
        Some((is_plain.then_some(note).into_iter().chain(retractions).collect(), place))
    }

    /// For a command whose result needs dates.
    pub fn warn_if_undated(&self) {
        self.warn_of(|doubt| *doubt == Doubt::NoDates);
    }

    fn warn_of(&self, kind: impl Fn(&Doubt) -> bool) {
        self.reader.doubts().filter(kind).for_each(|doubt| notice!("warning: {doubt}"));
    }

    /// The command's exit status, after a last line on what was rejected.
    pub fn finish(self) -> ExitCode {
        self.warn_of(|doubt| *doubt != Doubt::NoDates);
        if let count @ 1.. = self.reader.passed_over() {
            notice!(
                "Messages, resources or sheets that hold no note, and were passed over: {count}"
            );
        }
        if self.blank.into_inner() && self.rejected.count == 0 {
            notice!("warning: the input held no note with any text; check that its export worked");
        }
        self.rejected.finish()
    }
}

fn noticed(row: Row, blank: &AtomicBool) -> Row {
    if blank.load(Relaxed)
        && (row.note.deleted
            || row.note.is_only_an_event()
            || !row.note.text.expose().trim().is_empty())
    {
        blank.store(false, Relaxed);
    }
    row
}

impl Iterator for Input {
    type Item = Row;

    fn next(&mut self) -> Option<Row> {
        let row = self.reader.find_map(|row| row.map_err(|bad| self.rejected.report(bad)).ok())?;
        Some(noticed(row, &self.blank))
    }
}

/// The rows that were left out.
#[derive(Default)]
pub struct Rejected {
    pub count: u64,
}

impl Rejected {
    /// `fault` starts with the row's place, and quotes none of it.
    pub fn report(&mut self, fault: impl std::fmt::Display) {
        self.count += 1;
        if self.count <= SHOWN_ON_A_TERMINAL || !stderr().is_terminal() {
            notice!("{fault}");
        } else if self.count == SHOWN_ON_A_TERMINAL + 1 {
            notice!("More are rejected; to list them all, add 2> rejected.txt");
        }
    }

    pub fn finish(self) -> ExitCode {
        match self.count {
            0 => return ExitCode::SUCCESS,
            1 => notice!("error: 1 row or file was rejected and left out"),
            count => notice!("error: {count} rows or files were rejected and left out"),
        }
        ExitCode::from(crate::cli::exit::PROBLEMS_FOUND)
    }
}

#[derive(clap::Args, Clone, Copy, Debug, Default)]
pub struct ThreadsArgs {
    /// Threads that parse and label [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    #[arg(help_heading = "Input")]
    threads: Option<u16>,
}

impl ThreadsArgs {
    pub fn count(self) -> NonZeroUsize {
        let given = self.threads.and_then(|threads| NonZeroUsize::new(threads.into()));
        given.or_else(|| std::thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN)
    }
}
