//! Tables about patients that come beside the notes: birth dates and index dates.

use chrono::{Datelike, NaiveDate};

use super::Listener;
use crate::{
    cohort::IndexRows,
    formats::{Column, DateFormat, Needs, People, ReadOptions, Reader, Rejection, Row, parse_date},
    rules::LATEST_UNDATED_YEAR,
};

/// OMOP's COHORT table has the second.
const INDEX_DATE: [&str; 2] = ["index_date", "cohort_start_date"];

/// Each follows the name of the table.
#[derive(Debug, thiserror::Error)]
pub enum ListError {
    #[error("gave no birth dates; it needs patient_id, and birth_date or year_of_birth")]
    NoBirthDates,
    #[error("gave no index dates; it needs patient_id and index_date")]
    NoIndexDates,
}

/// `notes`: how the notes are read, which the table follows.
pub fn options_for_birth_dates(notes: &ReadOptions) -> ReadOptions {
    options_for(People::columns(), notes)
}

pub fn options_for_index_dates(notes: &ReadOptions) -> ReadOptions {
    options_for(INDEX_DATE.map(Column::optional).into(), notes)
}

fn options_for(columns: Vec<Column>, notes: &ReadOptions) -> ReadOptions {
    ReadOptions {
        needs: Needs::Patient,
        columns,
        format: None,
        path_pattern: None,
        ..notes.clone()
    }
}

pub fn birth_dates(
    rows: Reader,
    (as_of, format): (Option<NaiveDate>, Option<DateFormat>),
    listener: &mut dyn Listener,
) -> Result<People, ListError> {
    let mut people = People::new(as_of.map_or(LATEST_UNDATED_YEAR, |day| day.year()), format);
    each_row(rows, listener, |row| people.add(row));
    Some(people).filter(People::has_birth_dates).ok_or(ListError::NoBirthDates)
}

pub fn index_dates(
    rows: Reader,
    format: Option<DateFormat>,
    listener: &mut dyn Listener,
) -> Result<IndexRows, ListError> {
    let mut days = Vec::new();
    each_row(rows, listener, |row| {
        let missing = Rejection::Invalid { field: "index_date", expected: "given in every row" };
        let typed = row.columns.iter().flatten().next().ok_or(missing)?;
        days.push((row.note.patient_id.clone(), parse_date(typed, format)?));
        Ok(())
    });
    Some(days).filter(|days| !days.is_empty()).map(IndexRows::new).ok_or(ListError::NoIndexDates)
}

fn each_row(
    rows: Reader,
    listener: &mut dyn Listener,
    mut take: impl FnMut(&Row) -> Result<(), Rejection>,
) {
    for row in rows {
        match row {
            Ok(row) => take(&row).unwrap_or_else(|why| listener.reject(&row.place, &why)),
            Err(bad) => listener.reject(&bad.place, &bad.rejection),
        }
    }
}
