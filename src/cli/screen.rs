use std::{
    io::{self, IsTerminal, Write},
    path::PathBuf,
    process::ExitCode,
    slice,
};

use anyhow::Result;
use chrono::NaiveDate;
use rustix::fs::{FileType, fstat};

use super::{
    args::{
        ClassifierArgs, ClusterArgs, Input, InputArgs, OutputArgs, Rejected, ThreadsArgs,
        buffered_stdout, show_on_terminal,
    },
    patients,
};
use crate::{
    cohort::{Screening, ScreeningSummary, screen},
    domain::PatientStatus,
    formats::{BadRow, BirthDates, parse_date},
    kafka::statuses,
};

#[derive(clap::Args)]
#[command(after_help = "With no FILE, screens the patients on the status topic. \
    The result is a list for review, not a clinical decision.")]
pub struct Args {
    /// The day on which ages and the time since quitting are counted
    #[arg(long, value_name = "DATE", value_parser = day)]
    as_of: NaiveDate,
    /// A file with patient_id and birth_date columns, an OMOP PERSON table, or FHIR Patients
    #[arg(long, value_name = "FILE")]
    birth_dates: Option<PathBuf>,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    threads: ThreadsArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    classifier: ClassifierArgs,
    #[command(flatten)]
    cluster: ClusterArgs,
}

fn day(typed: &str) -> Result<NaiveDate, &'static str> {
    parse_date(typed, None).map_err(|_| "write the day as YYYY-MM-DD")
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (births, rejected) = read_birth_dates(&args)?;
    if args.input.files.is_empty() {
        // Looked for at each step, since waiting would hang on a pipe that is only inherited.
        refuse_piped_notes()?;
        let cluster = args.cluster.cluster();
        refuse_piped_notes()?;
        let cluster = cluster?;
        write_list(&args, &births, |visit| statuses::current(&cluster, visit))?;
        refuse_piped_notes()?;
        if stdin_is_a_pipe() {
            notice!(
                "warning: this list is of the status topic, and standard input was not read; \
                 give - as the FILE to screen piped notes"
            );
        }
        return Ok(rejected.finish());
    }
    let classifier = args.classifier.load()?;
    let mut notes = args.input.open()?;
    notes.rejected = rejected;
    let ledger = patients::count(&mut notes, &classifier, args.threads, Some(args.as_of))?;
    write_list(&args, &births, |visit| ledger.into_statuses().try_for_each(visit))?;
    Ok(notes.finish())
}

fn refuse_piped_notes() -> Result<()> {
    let has_data = rustix::io::ioctl_fionread(io::stdin()).is_ok_and(|bytes| bytes > 0);
    anyhow::ensure!(
        !has_data || io::stdin().is_terminal(),
        "standard input holds data, but with no FILE `screen` reads the status topic; give - as \
         the FILE to screen piped notes, or add </dev/null to screen the topic"
    );
    Ok(())
}

/// Its notes may yet come, from a slow query.
fn stdin_is_a_pipe() -> bool {
    fstat(io::stdin()).is_ok_and(|it| FileType::from_raw_mode(it.st_mode) == FileType::Fifo)
}

fn read_birth_dates(args: &Args) -> Result<(BirthDates, Rejected)> {
    let mut births = BirthDates::new(args.as_of, args.input.layout.date_format);
    let Some(path) = &args.birth_dates else { return Ok((births, Rejected::default())) };
    let options = BirthDates::read_options(args.input.options());
    let mut rows = Input::open(slice::from_ref(path), options)?;
    while let Some(row) = rows.next() {
        if let Err(rejection) = births.add(&row) {
            rows.rejected.report(BadRow { place: row.place, rejection });
        }
    }
    anyhow::ensure!(
        !births.is_empty(),
        "{} gave no birth dates; it needs patient_id, and birth_date or year_of_birth",
        path.display()
    );
    Ok((births, rows.rejected))
}

fn write_list(
    args: &Args,
    births: &BirthDates,
    each_patient: impl FnOnce(&mut dyn FnMut(PatientStatus) -> Result<()>) -> Result<()>,
) -> Result<()> {
    let mut out = buffered_stdout();
    let mut summary = ScreeningSummary::default();
    let mut matched = false;
    args.output.format.write_header::<Screening>(&mut out)?;
    each_patient(&mut |patient| {
        let born = births.of(&patient.patient_id);
        matched |= born.is_some();
        let screening = screen(&patient, born, args.as_of);
        summary.add(&screening);
        Ok(args.output.format.write(&mut out, &screening)?)
    })?;
    out.flush()?;
    show_on_terminal(&summary);
    if !matched && !births.is_empty() {
        notice!("No id in --birth-dates matches a patient; check for lost leading zeros.");
    }
    Ok(())
}
