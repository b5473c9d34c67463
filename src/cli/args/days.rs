use std::{
    path::{Path, PathBuf},
    slice,
    time::{SystemTime, UNIX_EPOCH},
};

use anyhow::{Result, anyhow};
use chrono::{DateTime, NaiveDate};

use super::Rejected;
use crate::{
    cohort::{IndexRows, Query},
    formats::{People, ReadOptions, Reader, parse_date},
    jobs::{self, ListError},
};

/// The day for which statuses are wanted.
#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Dates")]
pub struct DayArgs {
    /// Use only the notes dated on or before this day
    #[arg(long, value_name = "DATE", value_parser = day)]
    as_of: Option<NaiveDate>,
    /// The same with each patient's own day: a file with patient_id and index_date, and one status for each of its rows
    #[arg(long, value_name = "FILE", conflicts_with = "as_of")]
    index_dates: Option<PathBuf>,
    /// Turns "quit at 55" into a date: a file with patient_id and birth_date, an OMOP PERSON table, or FHIR Patients
    #[arg(long, value_name = "FILE")]
    birth_dates: Option<PathBuf>,
}

pub fn day(typed: &str) -> Result<NaiveDate, &'static str> {
    parse_date(typed, None).map_err(|_| "write the day as YYYY-MM-DD")
}

/// In UTC.
pub fn today() -> NaiveDate {
    let seconds = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    DateTime::from_timestamp(seconds as i64, 0).unwrap_or_default().date_naive()
}

impl DayArgs {
    /// `notes`: how the notes are read, which these files follow.
    pub fn read(
        &self,
        notes: &ReadOptions,
        rejected: &mut Rejected,
    ) -> Result<(Query, Option<IndexRows>)> {
        let people = read_people(self.birth_dates.as_deref(), self.as_of, notes, rejected)?;
        let index = self
            .index_dates
            .as_deref()
            .map(|path| read_index(path, notes, rejected))
            .transpose()?;
        Ok((Query { as_of: self.as_of, keeps_undated: false, people }, index))
    }
}

pub fn read_people(
    path: Option<&Path>,
    as_of: Option<NaiveDate>,
    notes: &ReadOptions,
    rejected: &mut Rejected,
) -> Result<Option<People>> {
    let Some(path) = path else { return Ok(None) };
    try_people(path, as_of, notes, rejected)?.map(Some).map_err(|why| lacks(path, why))
}

pub fn try_people(
    path: &Path,
    as_of: Option<NaiveDate>,
    notes: &ReadOptions,
    rejected: &mut Rejected,
) -> Result<Result<People, ListError>> {
    let rows =
        Reader::open(slice::from_ref(&path.to_owned()), jobs::options_for_birth_dates(notes))?;
    Ok(jobs::birth_dates(rows, (as_of, notes.layout.date_format), rejected))
}

fn read_index(path: &Path, notes: &ReadOptions, rejected: &mut Rejected) -> Result<IndexRows> {
    let rows =
        Reader::open(slice::from_ref(&path.to_owned()), jobs::options_for_index_dates(notes))?;
    jobs::index_dates(rows, notes.layout.date_format, rejected).map_err(|why| lacks(path, why))
}

fn lacks(path: &Path, why: ListError) -> anyhow::Error {
    anyhow!("{} {why}", path.display())
}
