//! Rows for the OBSERVATION and NOTE_NLP tables of the OMOP Common Data Model 5.4.

mod concepts;
mod note_nlp;
mod observation;

use std::io::{self, Write};

pub use concepts::{Concepts, Override};
pub use note_nlp::{NOTE_NLP_COLUMNS, note_nlp};
pub use observation::{OBSERVATION_COLUMNS, observations};

use super::write::OutputFormat::Csv;

/// All the cells of a row but the first, which is its id.
pub type Cells = Vec<String>;

/// Neither quotes the id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotAnInteger {
    #[error(
        "OMOP needs a patient_id that is a person_id, a whole number; name that column with --map patient_id=NAME"
    )]
    Person,
    #[error(
        "OMOP needs a note_id that is a whole number; name that column with --map note_id=NAME"
    )]
    Note,
}

/// "007" is none, since the database would take it for another id, 7.
fn is_integer(id: &str) -> bool {
    id.parse::<i64>().is_ok_and(|number| number.to_string() == id)
}

/// Writes CSV, and gives each row the next id.
pub struct Table {
    next_id: u64,
}

impl Table {
    pub fn begin(out: &mut impl Write, columns: &[&str], first_id: u64) -> io::Result<Self> {
        Csv.write_cells(out, columns).map(|()| Self { next_id: first_id })
    }

    pub fn write(&mut self, out: &mut impl Write, rows: Vec<Cells>) -> io::Result<()> {
        for mut cells in rows {
            cells.insert(0, self.next_id.to_string());
            self.next_id += 1;
            Csv.write_cells(out, &cells)?;
        }
        Ok(())
    }
}

/// The cells in the order of `columns`, with the rest empty.
fn row<const N: usize>(columns: &[&str], mut filled: [(&str, String); N]) -> Cells {
    debug_assert!(filled.iter().all(|(name, _)| columns.contains(name)));
    let mut take =
        |column| filled.iter_mut().find(|it| it.0 == column).map(|it| std::mem::take(&mut it.1));
    columns[1..].iter().map(|column| take(*column).unwrap_or_default()).collect()
}
