use std::{
    fmt::Display,
    io::{IsTerminal, stderr, stdin},
    num::NonZeroUsize,
    path::PathBuf,
    process::ExitCode,
};

use encoding_rs::Encoding;

use crate::{
    classify::Classifier,
    cohort::Retractions,
    domain::Note,
    formats::{
        Column, DateFormat, IdSystems, InputFormat, Layout, Mapping, Needs, PathPattern, Place,
        ReadOptions, Reader, Row,
    },
    jobs::{self, Job, Listener},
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
    pub reader: Reader,
    pub rejected: Rejected,
}

impl Input {
    pub fn open(paths: &[PathBuf], options: ReadOptions) -> anyhow::Result<Self> {
        Ok(Self { reader: Reader::open(paths, options)?, rejected: Rejected::default() })
    }

    pub fn job<'a>(&'a mut self, classifier: &'a Classifier, threads: ThreadsArgs) -> Job<'a> {
        let Self { reader, rejected } = self;
        Job { reader, classifier, threads: threads.count(), listener: rejected }
    }

    /// The next row as plain notes, with what it retracts by a handle.
    pub fn next_plain(&mut self, retractions: &mut Retractions) -> Option<(Vec<Note>, Place)> {
        let Row { note, place, .. } = self.next()?;
        let (retracted, notice) = retractions.caused_by(&note);
        notice.iter().for_each(|notice| self.rejected.reject(&place, notice));
        let is_plain = !note.omits_text && !note.patient_id.expose().is_empty();
        Some((is_plain.then_some(note).into_iter().chain(retracted).collect(), place))
    }

    /// The command's exit status, after a last line on what was rejected.
    pub fn finish(mut self) -> ExitCode {
        jobs::warn_of_settings(&self.reader, &mut self.rejected);
        if let count @ 1.. = self.reader.passed_over() {
            notice!(
                "Messages, resources or sheets that hold no note, and were passed over: {count}"
            );
        }
        if self.reader.is_blank() && self.rejected.count == 0 {
            notice!("warning: the input held no note with any text; check that its export worked");
        }
        self.rejected.finish()
    }
}

impl Iterator for Input {
    type Item = Row;

    fn next(&mut self) -> Option<Row> {
        self.reader.find_map(|row| {
            row.map_err(|bad| self.rejected.reject(&bad.place, &bad.rejection)).ok()
        })
    }
}

/// The rows that were left out.
#[derive(Default)]
pub struct Rejected {
    pub count: u64,
}

impl Listener for Rejected {
    fn reject(&mut self, place: &Place, why: &dyn Display) {
        self.count += 1;
        if self.count <= SHOWN_ON_A_TERMINAL || !stderr().is_terminal() {
            notice!("{place}: {why}");
        } else if self.count == SHOWN_ON_A_TERMINAL + 1 {
            notice!("More are rejected; to list them all, add 2> rejected.txt");
        }
    }

    fn warn(&mut self, warning: &dyn Display) {
        notice!("warning: {warning}");
    }
}

impl Rejected {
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
