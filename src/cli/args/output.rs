use std::{
    io::{self, BufWriter, IsTerminal, StdoutLock, Write},
    iter,
    num::NonZeroUsize,
};

use crate::{
    cohort::CohortSummary,
    domain::PatientStatus,
    formats::{
        QuotingFormat, fhir, map_in_order,
        write::{OutputFormat, write_json_line},
    },
};

const BATCH_PATIENTS: usize = 512;

#[derive(clap::Args, Clone, Copy, Debug)]
#[command(next_help_heading = "Output")]
pub struct OutputArgs {
    /// What to write to standard output
    #[arg(long, default_value = "jsonl", ignore_case = true)]
    format: OutputFormat,
    /// Add the deciding sentences to each record; the output then holds note text
    #[arg(long)]
    pub quotes: bool,
}

impl OutputArgs {
    pub fn format(self) -> QuotingFormat {
        QuotingFormat { format: self.format, has_quotes: self.quotes }
    }
}

#[derive(clap::Args, Clone, Copy, Debug)]
#[command(next_help_heading = "Output")]
pub struct StatusOutputArgs {
    /// What to write to standard output
    #[arg(long, default_value = "jsonl", ignore_case = true)]
    format: StatusFormat,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum StatusFormat {
    /// One patient status to a line
    #[value(alias = "json", alias = "ndjson")]
    Jsonl,
    /// A table that is safe to open in a spreadsheet
    Csv,
    /// US Core Smoking Status Observations, one to a line
    Fhir,
}

impl StatusOutputArgs {
    pub fn writer(self) -> io::Result<StatusWriter> {
        let records = match self.format {
            StatusFormat::Jsonl => Some(OutputFormat::Jsonl),
            StatusFormat::Csv => Some(OutputFormat::Csv),
            StatusFormat::Fhir => None,
        };
        let mut out = buffered_stdout();
        if let Some(format) = records {
            format.write_header::<PatientStatus>(&mut out)?;
        }
        Ok(StatusWriter { out, records, summary: CohortSummary::default() })
    }
}

pub struct StatusWriter {
    out: BufWriter<StdoutLock<'static>>,
    /// None for Observations.
    records: Option<OutputFormat>,
    summary: CohortSummary,
}

impl StatusWriter {
    pub fn write(&mut self, status: &PatientStatus) -> io::Result<()> {
        self.summary.add(status);
        render(self.records, &mut self.out, status)
    }

    /// Works out and renders the statuses on `threads` threads, and writes them in order.
    pub fn write_all<P: Send>(
        &mut self,
        patients: Vec<P>,
        threads: NonZeroUsize,
        status_of: impl Fn(P) -> Option<PatientStatus> + Sync,
    ) -> io::Result<()> {
        let mut patients = patients.into_iter();
        let batches = iter::from_fn(|| {
            let batch = Vec::from_iter(patients.by_ref().take(BATCH_PATIENTS));
            (!batch.is_empty()).then_some(batch)
        });
        let records = self.records;
        let work = |batch: Vec<P>| {
            let statuses = Vec::from_iter(batch.into_iter().filter_map(&status_of));
            let mut lines = Vec::new();
            statuses.iter().try_for_each(|status| render(records, &mut lines, status))?;
            io::Result::Ok((statuses, lines))
        };
        map_in_order(batches, threads, work, |batch| {
            let (statuses, lines) = batch?;
            statuses.iter().for_each(|status| self.summary.add(status));
            self.out.write_all(&lines)
        })
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.out.flush()?;
        show_on_terminal(&self.summary);
        if let (None, left_out @ 1..) = (self.records, self.summary.without_dated_status()) {
            notice!("Patients with no dated note on smoking, and so no Observation: {left_out}");
        }
        Ok(())
    }
}

fn render(
    records: Option<OutputFormat>,
    out: &mut impl Write,
    status: &PatientStatus,
) -> io::Result<()> {
    match records {
        Some(format) => format.write(out, status),
        None => fhir::observations(status).iter().try_for_each(|found| write_json_line(out, found)),
    }
}

pub fn buffered_stdout() -> BufWriter<StdoutLock<'static>> {
    BufWriter::with_capacity(64 << 10, io::stdout().lock())
}

pub fn show_on_terminal(summary: &impl std::fmt::Display) {
    if io::stderr().is_terminal() {
        notice!("\n{summary}");
    }
}
