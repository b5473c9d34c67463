//! A file of patients' birth dates, read like any other.

use std::collections::HashMap;

use chrono::{Datelike, NaiveDate};

use super::{Column, DateFormat, Needs, ReadOptions, Rejection, Row, date::parse_date_up_to};
use crate::domain::{PartialDate, PatientId};

const WHOLE: [&str; 4] = ["birth_date", "date_of_birth", "dob", "birth_datetime"];
/// OMOP's PERSON table, where the month and day may have been removed.
const IN_PARTS: [&str; 3] = ["year_of_birth", "month_of_birth", "day_of_birth"];

pub struct BirthDates {
    /// None for a patient whose rows disagree.
    dates: HashMap<PatientId, Option<PartialDate>>,
    as_of: NaiveDate,
    format: Option<DateFormat>,
}

impl BirthDates {
    /// A two-digit year is the last such year up to `as_of`.
    pub fn new(as_of: NaiveDate, format: Option<DateFormat>) -> Self {
        Self { dates: HashMap::new(), as_of, format }
    }

    /// How to read the rows that `add` takes, given how the notes are read.
    pub fn read_options(notes: ReadOptions) -> ReadOptions {
        let columns = WHOLE.into_iter().chain(IN_PARTS).map(Column::optional).collect();
        ReadOptions { needs: Needs::Patient, columns, format: None, path_pattern: None, ..notes }
    }

    pub fn add(&mut self, row: &Row) -> Result<(), Rejection> {
        let (whole, parts) = row.columns.split_at(WHOLE.len());
        let born = match whole.iter().flatten().next() {
            Some(typed) => self.parse(typed)?,
            None if parts[0].is_none() => return Ok(()),
            None => {
                let parts = parts.iter().map_while(Option::as_deref).map(without_point);
                Vec::from_iter(parts).join("-").parse().map_err(|_| Rejection::InvalidDate)?
            }
        };
        if born.year() < self.as_of.year() - 150 {
            return Err(Rejection::InvalidDate);
        }
        let held = self.dates.entry(row.note.patient_id.clone()).or_insert(Some(born));
        if *held != Some(born) {
            *held = None;
            let expected = "the same in all of a patient's rows; this patient's is left out";
            return Err(Rejection::Invalid { field: "the birth date", expected });
        }
        Ok(())
    }

    fn parse(&self, typed: &str) -> Result<PartialDate, Rejection> {
        let day = parse_date_up_to(typed, self.format, self.as_of.year());
        day.map(PartialDate::from).or_else(|rejection| {
            // Only a bare year, or a year and month, is read as partial.
            let typed = without_point(typed);
            let partial = typed.parse().ok().filter(|_| matches!(typed.len(), 4 | 7));
            partial.ok_or(rejection)
        })
    }

    pub fn of(&self, patient: &PatientId) -> Option<PartialDate> {
        self.dates.get(patient).copied().flatten()
    }

    pub fn is_empty(&self) -> bool {
        self.dates.is_empty()
    }
}

fn without_point(number: &str) -> &str {
    number.strip_suffix(".0").unwrap_or(number)
}
