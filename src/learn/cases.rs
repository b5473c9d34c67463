//! Labelled rows, read from files.

use std::{collections::BTreeSet, path::PathBuf};

use super::score::amounts::{Amount, Bounds, Unit};
use crate::{
    cohort::Eligibility,
    domain::{Field, Label, Note, PartialDate, UnknownLabel},
    formats::{Column, DateFormat, Needs, OpenError, Place, ReadOptions, Reader, Row, parse_date},
};

const FAULTS_SHOWN: usize = 10;
/// Keeps sums of counts far from overflowing.
const MAX_COUNT: f64 = 1e9;

#[derive(Debug, thiserror::Error)]
pub enum CasesError {
    #[error(transparent)]
    Open(#[from] OpenError),
    /// The first few, each with its place, and how many more there are.
    #[error(
        "nothing was done; correct these rows first:\n  {}{}",
        shown.join("\n  "),
        if *more > 0 { format!("\n  and {more} more") } else { String::new() }
    )]
    BadRows { shown: Vec<String>, more: usize },
    #[error("the input is empty; it needs rows with a text and a gold label")]
    Empty,
    #[error("no row has a label in {0:?}; check --gold")]
    NoGold(String),
    #[error("--skip-if leaves no row with a gold label; check it")]
    AllSkipped,
}

#[derive(Debug, thiserror::Error)]
enum CellFault {
    #[error("--skip-if needs true or false")]
    Flag,
    #[error("{0:?} is empty; every row with gold needs a prediction")]
    NoPrediction(String),
    #[error("{0:?} must be a whole number from 1 to {MAX_COUNT}")]
    Count(String),
    #[error("pack_years must be a number, or a range such as 20-30")]
    PackYears,
    #[error("quit_year must be a year")]
    QuitYear,
    #[error("as_of must be a date; write it as YYYY-MM-DD, or give --date-format")]
    Day,
    #[error("screen must be meets, does_not_meet or cannot_be_judged")]
    Screening,
    #[error("the value of {0:?} is {1}, or map it with --label NAME=LABEL")]
    Label(String, UnknownLabel),
}

/// A note and its right answers. For a patient, the note has only the id and the day of the answers.
pub struct Case {
    pub note: Note,
    pub place: Place,
    pub gold: Label,
    pub predicted: Option<Label>,
    /// How many times the text occurred.
    pub count: u64,
    pub group: Option<String>,
    /// The amounts that this row's file gives answers for, each with this row's, if it has one.
    pub amounts: Vec<(Amount, Option<Bounds>)>,
    pub screening: Option<Eligibility>,
    /// Its place among the strata of a random sample.
    pub stratum: Option<usize>,
}

impl Case {
    pub fn new(note: Note, place: Place, gold: Label) -> Self {
        let (predicted, group, amounts, screening, stratum) = Default::default();
        Self { note, place, gold, predicted, count: 1, group, amounts, screening, stratum }
    }
}

/// Which columns hold what.
#[derive(Clone, Debug, Default)]
pub struct Sheet {
    pub unit: Unit,
    pub gold: String,
    pub predicted: Option<String>,
    pub count: Option<String>,
    pub group: Option<String>,
    pub skip_if: Option<String>,
    /// Whether to read `pack_years`, `pack_years_range` and `quit_year`.
    pub amounts: bool,
    /// A site's names for labels.
    pub label_names: Vec<(String, Label)>,
    /// For rows that name no field.
    pub field: Option<Field>,
}

#[derive(Default)]
pub struct Cases {
    pub cases: Vec<Case>,
    pub without_gold: u64,
    /// Rows left out by `skip_if`.
    pub skipped: u64,
    /// The optional columns that were asked for and that no row fills.
    pub unfilled: Vec<String>,
}

impl Sheet {
    /// Any bad row fails the whole read: a model or score from the rest would mislead.
    pub fn read(&self, files: &[PathBuf], options: ReadOptions) -> Result<Cases, CasesError> {
        let needs = match self.unit {
            Unit::Patient => Needs::Patient,
            Unit::Row if self.predicted.is_some() => Needs::Columns,
            Unit::Row => Needs::Text,
        };
        let dates = options.layout.date_format;
        let columns = self.columns().into_iter().flatten().collect();
        let unfilled = self.group.iter().chain(&self.skip_if).cloned().collect();
        let mut read = Cases { unfilled, ..Cases::default() };
        let (mut shown, mut more) = (Vec::new(), 0);
        for row in Reader::open(files, ReadOptions { needs, columns, ..options })? {
            let added = row.map_err(|bad| bad.to_string()).and_then(|row| {
                let place = row.place.clone();
                self.add(row, dates, &mut read).map_err(|fault| format!("{place}: {fault}"))
            });
            match added {
                Err(fault) if shown.len() < FAULTS_SHOWN => shown.push(fault),
                added => more += usize::from(added.is_err()),
            }
        }
        keep_answered_amounts(&mut read.cases);
        match (read.cases.len(), read.without_gold, read.skipped) {
            _ if !shown.is_empty() => Err(CasesError::BadRows { shown, more }),
            (0, 0, 0) => Err(CasesError::Empty),
            (0, _, 0) => Err(CasesError::NoGold(self.gold.clone())),
            (0, _, _) => Err(CasesError::AllSkipped),
            _ => Ok(read),
        }
    }

    fn columns(&self) -> [Option<Column>; 10] {
        let of_patient = |name| (self.unit == Unit::Patient).then(|| Column::optional(name));
        let amount = |name| self.amounts.then(|| Column::optional(name));
        [
            Some(Column::required(&self.gold)),
            self.predicted.as_deref().map(Column::required),
            self.count.as_deref().map(Column::required),
            self.group.as_deref().map(Column::optional),
            self.skip_if.as_deref().map(Column::optional),
            amount("pack_years"),
            amount("pack_years_range"),
            amount("quit_year"),
            of_patient("as_of"),
            of_patient("screen"),
        ]
    }

    fn add(
        &self,
        Row { mut note, columns, place }: Row,
        dates: Option<DateFormat>,
        read: &mut Cases,
    ) -> Result<(), CellFault> {
        let mut cells = columns.into_iter().map(|cell| cell.filter(|it| !is_missing(it)));
        let asked = self.columns().map(|column| column.and_then(|_| cells.next().flatten()));
        let [gold, predicted, count, group, skip, pack_years, range, quit_year, day, screen] =
            asked;
        for (column, cell) in [(&self.group, &group), (&self.skip_if, &skip)] {
            read.unfilled.retain(|name| cell.is_none() || Some(name) != column.as_ref());
        }

        if skip.map_or(Some(false), |it| flag(&it)).ok_or(CellFault::Flag)? {
            read.skipped += 1;
            return Ok(());
        }
        let Some(gold) = gold else {
            read.without_gold += 1;
            return Ok(());
        };
        let predicted = self.predicted.as_ref().map(|column| {
            self.label(&predicted.ok_or_else(|| CellFault::NoPrediction(column.clone()))?, column)
        });
        let count = self.count.as_ref().map_or(Ok(1), |column| {
            (count.as_deref().and_then(number))
                .filter(|count| count.fract() == 0.0 && (1.0..=MAX_COUNT).contains(count))
                .map(|count| count as u64)
                .ok_or_else(|| CellFault::Count(column.clone()))
        })?;
        let pack_years = range.or(pack_years).map(|it| bounds(&it).ok_or(CellFault::PackYears));
        let quit_year = quit_year.map(|it| year(&it).ok_or(CellFault::QuitYear));
        note.field = note.field.or(self.field);
        let day = day.map(|it| parse_date(&it, dates).map_err(|_| CellFault::Day));
        note.date = day.transpose()?.or(note.date);
        read.cases.push(Case {
            screening: screen.map(|it| eligibility(&it).ok_or(CellFault::Screening)).transpose()?,
            predicted: predicted.transpose()?,
            count,
            group: self.group.as_ref().map(|_| group.unwrap_or_else(|| "(none)".to_owned())),
            amounts: vec![
                (Amount::PackYears, pack_years.transpose()?),
                (Amount::QuitYear, quit_year.transpose()?.map(|year| [year, year])),
            ],
            ..Case::new(note, place, self.label(&gold, &self.gold)?)
        });
        Ok(())
    }

    fn label(&self, typed: &str, column: &str) -> Result<Label, CellFault> {
        let is_typed = |name: &str| {
            name.to_lowercase() == typed.to_lowercase()
                || number(name).is_some_and(|code| number(typed) == Some(code))
        };
        match self.label_names.iter().find(|(name, _)| is_typed(name)) {
            Some((_, label)) => Ok(*label),
            None => typed.parse().map_err(|fault| CellFault::Label(column.to_owned(), fault)),
        }
    }
}

/// A file with no answer at all for an amount says nothing about it, so nothing there is invented.
fn keep_answered_amounts(cases: &mut [Case]) {
    for file in cases.chunk_by_mut(|a, b| a.place.file == b.place.file) {
        let answers = file.iter().flat_map(|case| &case.amounts).filter(|(_, it)| it.is_some());
        let answered: BTreeSet<Amount> = answers.map(|(amount, _)| *amount).collect();
        file.iter_mut().for_each(|case| case.amounts.retain(|(it, _)| answered.contains(it)));
    }
}

/// How R, pandas and SQL clients write an empty cell.
fn is_missing(cell: &str) -> bool {
    matches!(cell, "NA" | "NaN" | "nan" | "NULL" | "null" | "\\N")
}

fn flag(cell: &str) -> Option<bool> {
    match cell.to_lowercase().as_str() {
        "true" | "t" | "yes" | "y" | "1" | "1.0" => Some(true),
        "false" | "f" | "no" | "n" | "0" | "0.0" => Some(false),
        _ => None,
    }
}

fn eligibility(cell: &str) -> Option<Eligibility> {
    serde_json::from_value(cell.to_lowercase().replace([' ', '-'], "_").into()).ok()
}

/// With a decimal point or comma.
fn number(cell: &str) -> Option<f64> {
    cell.trim().replace(',', ".").parse().ok().filter(|it: &f64| it.is_finite() && *it >= 0.0)
}

/// `30`, `20-30` or `[20, 30]`.
fn bounds(cell: &str) -> Option<Bounds> {
    let (low, high) = match cell.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
        Some(list) => list.split_once(',')?,
        None => cell.split_once(['-', '–']).unwrap_or((cell, cell)),
    };
    Some([number(low)?, number(high)?]).filter(|[low, high]| low <= high)
}

fn year(cell: &str) -> Option<f64> {
    number(cell).or_else(|| cell.parse::<PartialDate>().ok().map(|date| date.year().into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_read_as_people_write_them() {
        for cell in ["7.5-30", "7,5 – 30", "[7.5, 30]"] {
            assert_eq!(bounds(cell), Some([7.5, 30.0]), "{cell}");
        }
        assert_eq!(bounds("7,5"), Some([7.5, 7.5]));
        assert_eq!([bounds("30-20"), bounds("many"), bounds("-3")], [None; 3]);
        assert_eq!([year("2005.0"), year("2005-06")], [Some(2005.0); 2]);
    }
}
