use std::{
    path::{Path, PathBuf},
    slice,
};

use anyhow::{Context, Result, ensure};
use chrono::{Datelike, NaiveDate};

use super::{Input, Rejected};
use crate::{
    cohort::{IndexRows, Query},
    formats::{BadRow, Column, Needs, People, ReadOptions, Rejection, Row, parse_date},
    rules::LATEST_UNDATED_YEAR,
};

/// OMOP's COHORT table has the second.
const INDEX_DATE: [&str; 2] = ["index_date", "cohort_start_date"];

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
    let lacking = || {
        format!(
            "{} gave no birth dates; it needs patient_id, and birth_date or year_of_birth",
            path.display()
        )
    };
    read_people_if_any(path, as_of, notes, rejected)?.with_context(lacking).map(Some)
}

/// None if the file has no birth dates.
pub fn read_people_if_any(
    path: &Path,
    as_of: Option<NaiveDate>,
    notes: &ReadOptions,
    rejected: &mut Rejected,
) -> Result<Option<People>> {
    let mut people =
        People::new(as_of.map_or(LATEST_UNDATED_YEAR, |day| day.year()), notes.layout.date_format);
    each_row(path, People::columns(), notes, rejected, |row| people.add(row))?;
    Ok(Some(people).filter(People::has_birth_dates))
}

fn read_index(path: &Path, notes: &ReadOptions, rejected: &mut Rejected) -> Result<IndexRows> {
    let mut rows = Vec::new();
    each_row(path, INDEX_DATE.map(Column::optional).into(), notes, rejected, |row| {
        let missing = Rejection::Invalid { field: "index_date", expected: "given in every row" };
        let typed = row.columns.iter().flatten().next().ok_or(missing)?;
        rows.push((row.note.patient_id.clone(), parse_date(typed, notes.layout.date_format)?));
        Ok(())
    })?;
    ensure!(
        !rows.is_empty(),
        "{} gave no index dates; it needs patient_id and index_date",
        path.display()
    );
    Ok(IndexRows::new(rows))
}

fn each_row(
    path: &Path,
    columns: Vec<Column>,
    notes: &ReadOptions,
    rejected: &mut Rejected,
    mut take: impl FnMut(&Row) -> Result<(), Rejection>,
) -> Result<()> {
    let options = ReadOptions {
        needs: Needs::Patient,
        columns,
        format: None,
        path_pattern: None,
        ..notes.clone()
    };
    let mut rows = Input::open(slice::from_ref(&path.to_owned()), options)?;
    rows.rejected = std::mem::take(rejected);
    while let Some(row) = rows.next() {
        if let Err(rejection) = take(&row) {
            rows.rejected.report(BadRow { place: row.place, rejection });
        }
    }
    *rejected = rows.rejected;
    Ok(())
}
