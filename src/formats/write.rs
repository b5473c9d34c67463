//! Records as JSON Lines or CSV.

use std::{
    borrow::Cow,
    io::{self, Write},
};

use serde::Serialize;

use crate::domain::{Conflict, DocumentLabel, PatientId, PatientStatus, SentenceLabel};

/// A record that can also be a row of a table.
pub trait Tabular: Serialize {
    const COLUMNS: &[&str];

    /// One for each of `COLUMNS`.
    fn cells(&self) -> Vec<String>;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum OutputFormat {
    /// One JSON object to a line
    #[default]
    #[cfg_attr(feature = "cli", value(alias = "json", alias = "ndjson"))]
    Jsonl,
    /// A table that is safe to open in a spreadsheet
    Csv,
    /// For a program, with no cell altered.
    #[cfg_attr(feature = "cli", value(skip))]
    ExactCsv,
}

impl OutputFormat {
    pub fn write_header<T: Tabular>(self, out: &mut impl Write) -> io::Result<()> {
        match self {
            Self::Jsonl => Ok(()),
            Self::Csv | Self::ExactCsv => self.write_cells(out, T::COLUMNS),
        }
    }

    pub fn write(self, out: &mut impl Write, record: &impl Tabular) -> io::Result<()> {
        match self {
            Self::Jsonl => write_json_line(out, record),
            Self::Csv | Self::ExactCsv => self.write_cells(out, &record.cells()),
        }
    }

    pub(super) fn write_cells(
        self,
        out: &mut impl Write,
        cells: &[impl AsRef<str>],
    ) -> io::Result<()> {
        // Built in memory, since a csv writer flushes whatever it writes to.
        let mut row = csv::WriterBuilder::new().buffer_capacity(256).from_writer(Vec::new());
        for cell in cells.iter().map(AsRef::as_ref) {
            row.write_field(
                if self == Self::ExactCsv { cell.into() } else { inert(cell) }.as_bytes(),
            )?;
        }
        row.write_record(None::<&[u8]>)?;
        out.write_all(&row.into_inner().map_err(|error| error.into_error())?)
    }
}

pub fn write_json_line(out: &mut impl Write, record: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, record)?;
    out.write_all(b"\n")
}

/// Puts an apostrophe before whatever a spreadsheet would run as a formula. In much of Europe a
/// spreadsheet splits on semicolons, so the text after one starts a cell too.
pub(super) fn inert(cell: &str) -> Cow<'_, str> {
    const FORMULA: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
    let runs = |piece: &str| {
        piece.trim_start_matches(|c: char| c.is_whitespace() || c == '"').starts_with(FORMULA)
    };
    let is_negative_integer = cell.starts_with('-') && cell.parse::<i64>().is_ok();
    if is_negative_integer || !cell.contains(FORMULA) {
        return cell.into();
    }
    let pieces = cell.split_inclusive([';', '\t', '\n', '\r']);
    pieces.flat_map(|piece| [if runs(piece) { "'" } else { "" }, piece]).collect()
}

/// An absent value is an empty cell.
pub fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// Several values in one cell.
pub fn list<T: AsRef<str>>(values: impl IntoIterator<Item = T>) -> String {
    Vec::from_iter(values.into_iter().map(|value| value.as_ref().to_owned())).join(" | ")
}

/// "quit_date: n2, n7 | status: n7, n9"
pub fn conflicts_cell(conflicts: &[Conflict]) -> String {
    list(conflicts.iter().map(|Conflict { kind, note_ids }| {
        let (kind, colon): (&str, _) = (kind.into(), if note_ids.is_empty() { "" } else { ": " });
        format!("{kind}{colon}{}", note_ids.join(", "))
    }))
}

impl Tabular for PatientStatus {
    const COLUMNS: &[&str] = &[
        "patient_id",
        "index_date",
        "latest_status",
        "latest_never",
        "latest_as_of",
        "latest_note_id",
        "pack_years",
        "pack_years_at_least",
        "pack_years_low",
        "pack_years_high",
        "pack_years_date",
        "pack_years_note_id",
        "pack_years_other_note_ids",
        "packs_a_day",
        "quit_date",
        "quit_earliest",
        "quit_latest",
        "quit_date_note_id",
        "last_smoking_as_of",
        "last_smoking_note_id",
        "never_note_id",
        "conflicts",
        "merged_into",
        "merged_from",
        "status",
        "current_smoker_notes",
        "past_smoker_notes",
        "smoker_notes",
        "non_smoker_notes",
        "previous_status",
        "revision",
    ];

    fn cells(&self) -> Vec<String> {
        let history = &self.history;
        let (latest, smoking) = (history.latest.as_ref(), history.last_smoking.as_ref());
        vec![
            self.patient_id.expose().to_owned(),
            cell(self.index_date),
            cell(latest.map(|latest| latest.status)),
            cell(latest.map(|latest| latest.never)),
            cell(latest.and_then(|latest| latest.as_of)),
            cell(latest.map(|latest| &latest.note_id)),
            cell(history.pack_years),
            cell(history.pack_years.map(|_| history.pack_years_at_least)),
            cell(history.pack_years_range.map(|[low, _]| low)),
            cell(history.pack_years_range.map(|[_, high]| high)),
            cell(history.pack_years_date),
            cell(history.pack_years_note_id.as_ref()),
            list(&history.pack_years_other_note_ids),
            cell(history.packs_a_day),
            cell(history.quit_date),
            cell(history.quit_range.and_then(|range| range.earliest)),
            cell(history.quit_range.and_then(|range| range.latest)),
            cell(history.quit_date_note_id.as_ref()),
            cell(smoking.map(|smoking| smoking.as_of)),
            cell(smoking.map(|smoking| &smoking.note_id)),
            cell(history.never_note_id.as_ref()),
            conflicts_cell(&history.conflicts),
            cell(self.merged_into.as_ref().map(PatientId::expose)),
            list(self.merged_from.iter().map(PatientId::expose)),
            self.status.to_string(),
            self.counts.current_smoker.to_string(),
            self.counts.past_smoker.to_string(),
            self.counts.smoker.to_string(),
            self.counts.non_smoker.to_string(),
            cell(self.previous_status),
            self.revision.to_string(),
        ]
    }
}

impl Tabular for DocumentLabel {
    const COLUMNS: &[&str] = &[
        "patient_id",
        "note_id",
        "date",
        "version",
        "deleted",
        "label",
        "never",
        "recently_quit",
        "pack_years",
        "pack_years_at_least",
        "quit_date",
        "rules",
        "classifier",
        "confidence",
        "pack_years_low",
        "pack_years_high",
    ];

    fn cells(&self) -> Vec<String> {
        vec![
            self.patient_id.expose().to_owned(),
            self.note_id.clone(),
            cell(self.date),
            cell(self.version),
            self.deleted.to_string(),
            self.label.to_string(),
            self.never.to_string(),
            self.recently_quit.to_string(),
            cell(self.pack_years),
            cell(self.pack_years.map(|_| self.pack_years_at_least)),
            cell(self.quit_date),
            Vec::from_iter(self.evidence.iter().map(|evidence| &*evidence.rule)).join(" "),
            self.classifier.clone(),
            cell(self.confidence),
            cell(self.pack_years_range.map(|[low, _]| low)),
            cell(self.pack_years_range.map(|[_, high]| high)),
        ]
    }
}

impl Tabular for SentenceLabel {
    const COLUMNS: &[&str] =
        &["patient_id", "note_id", "start", "end", "label", "rule", "confidence"];

    fn cells(&self) -> Vec<String> {
        vec![
            self.patient_id.expose().to_owned(),
            self.note_id.clone(),
            self.evidence.start.to_string(),
            self.evidence.end.to_string(),
            self.evidence.label.to_string(),
            self.evidence.rule.to_string(),
            cell(self.evidence.confidence),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_become_text_and_other_cells_are_left_alone() {
        for (typed, written) in [
            ("=1+1", "'=1+1"),
            (" @SUM(A1)", "' @SUM(A1)"),
            ("+46701", "'+46701"),
            ("-2+3", "'-2+3"),
            ("＝1", "'＝1"),
            ("a;=1;\"=2", "a;'=1;'\"=2"),
            ("-12", "-12"),
            ("007", "007"),
            ("2024-03-01", "2024-03-01"),
        ] {
            assert_eq!(inert(typed), written);
        }
    }
}
