use std::io::{self, BufWriter, StdoutLock, Write};

use super::{OmopArgs, Rejected, buffered_stdout, show_on_terminal};
use crate::{
    cohort::CohortSummary,
    domain::PatientStatus,
    formats::{
        fhir,
        omop::{self, Concepts, NotAnInteger, OBSERVATION_COLUMNS},
        write::{OutputFormat, write_json_line},
    },
};

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Output")]
pub struct StatusOutputArgs {
    /// What to write to standard output
    #[arg(long, default_value = "jsonl", ignore_case = true)]
    format: StatusFormat,
    #[command(flatten)]
    omop: OmopArgs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum StatusFormat {
    /// One patient status to a line
    #[value(alias = "json", alias = "ndjson")]
    Jsonl,
    /// A table that is safe to open in a spreadsheet
    Csv,
    /// US Core Smoking Status Observations, one to a line
    Fhir,
    /// Rows for the OBSERVATION table of OMOP CDM 5.4, as CSV
    OmopObservation,
}

impl StatusFormat {
    /// On any thread. OMOP's rows are left to the writer, which numbers them.
    pub fn render(self, statuses: &[PatientStatus]) -> io::Result<Vec<u8>> {
        let mut lines = Vec::new();
        for status in statuses {
            match self {
                Self::Jsonl => OutputFormat::Jsonl.write(&mut lines, status)?,
                Self::Csv => OutputFormat::Csv.write(&mut lines, status)?,
                Self::Fhir => fhir::observations(status)
                    .iter()
                    .try_for_each(|it| write_json_line(&mut lines, it))?,
                Self::OmopObservation => {}
            }
        }
        Ok(lines)
    }
}

impl StatusOutputArgs {
    pub fn writer(&self) -> io::Result<StatusWriter> {
        let (mut out, format) = (buffered_stdout(), self.format);
        if format == StatusFormat::Csv {
            OutputFormat::Csv.write_header::<PatientStatus>(&mut out)?;
        }
        let begin = || omop::Table::begin(&mut out, OBSERVATION_COLUMNS, self.omop.omop_first_id);
        let table = (format == StatusFormat::OmopObservation).then(begin).transpose()?;
        let omop = table.map(|table| (table, self.omop.concepts()));
        Ok(StatusWriter { out, format, omop, not_persons: 0, summary: CohortSummary::default() })
    }
}

pub struct StatusWriter {
    out: BufWriter<StdoutLock<'static>>,
    pub format: StatusFormat,
    omop: Option<(omop::Table, Concepts)>,
    /// Patients whose id OMOP cannot take.
    not_persons: u64,
    summary: CohortSummary,
}

impl StatusWriter {
    pub fn write(&mut self, status: &PatientStatus) -> io::Result<()> {
        let statuses = std::slice::from_ref(status);
        self.write_rendered(statuses, &self.format.render(statuses)?)
    }

    pub fn write_rendered(&mut self, statuses: &[PatientStatus], lines: &[u8]) -> io::Result<()> {
        for status in statuses {
            self.summary.add(status);
            let Some((table, concepts)) = &mut self.omop else { continue };
            match omop::observations(status, concepts) {
                Ok(rows) => table.write(&mut self.out, rows)?,
                Err(_) => self.not_persons += 1,
            }
        }
        self.out.write_all(lines)
    }

    pub fn finish(mut self, rejected: &mut Rejected) -> io::Result<()> {
        self.out.flush()?;
        show_on_terminal(&self.summary);
        let needs_dates = matches!(self.format, StatusFormat::Fhir | StatusFormat::OmopObservation);
        if let (true, left_out @ 1..) = (needs_dates, self.summary.without_dated_status()) {
            notice!("Patients with no dated note on smoking, and so no Observation: {left_out}");
        }
        if self.not_persons > 0 {
            notice!("Patients left out: {}. {}", self.not_persons, NotAnInteger::Person);
            rejected.count += self.not_persons;
        }
        Ok(())
    }
}
