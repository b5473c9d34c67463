//! A record with the words behind it, for output that was asked to hold note text.

use std::io::{self, Write};

use serde::Serialize;

use super::write::{OutputFormat, Tabular, list, write_json_line};
use crate::domain::{Evidence, NoteText};

#[derive(Serialize)]
pub struct Quote {
    /// Where the record is not about one note.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note_id: Option<String>,
    pub text: NoteText,
}

/// Cuts sentences out of a note by their code points. They must come in the order of the text.
pub struct Quoter<'a> {
    rest: &'a str,
    passed: usize,
}

impl<'a> Quoter<'a> {
    pub fn new(text: &'a NoteText) -> Self {
        Self { rest: text.expose(), passed: 0 }
    }

    pub fn quote(&mut self, evidence: &Evidence) -> &'a str {
        let byte = |text: &str, chars| text.char_indices().nth(chars).map_or(text.len(), |it| it.0);
        self.rest = &self.rest[byte(self.rest, evidence.start - self.passed)..];
        self.passed = evidence.start;
        &self.rest[..byte(self.rest, evidence.end - evidence.start)]
    }
}

#[derive(Serialize)]
struct Quoted<'a, T> {
    #[serde(flatten)]
    record: &'a T,
    quotes: &'a [Quote],
}

/// Writes records, each with its quotes if they are wanted.
#[derive(Clone, Copy)]
pub struct QuotingFormat {
    pub format: OutputFormat,
    pub has_quotes: bool,
}

impl QuotingFormat {
    pub fn write_header<T: Tabular>(self, out: &mut impl Write) -> io::Result<()> {
        match (self.format, self.has_quotes) {
            (format @ (OutputFormat::Csv | OutputFormat::ExactCsv), true) => {
                format.write_cells(out, &[T::COLUMNS, &["quotes"]].concat())
            }
            (format, _) => format.write_header::<T>(out),
        }
    }

    pub fn write(
        self,
        out: &mut impl Write,
        record: &impl Tabular,
        quotes: impl FnOnce() -> io::Result<Vec<Quote>>,
    ) -> io::Result<()> {
        match (self.format, self.has_quotes) {
            (format, false) => format.write(out, record),
            (OutputFormat::Jsonl, true) => {
                write_json_line(out, &Quoted { record, quotes: &quotes()? })
            }
            (format, true) => format.write_cells(
                out,
                &[record.cells(), vec![list(quotes()?.iter().map(on_one_line))]].concat(),
            ),
        }
    }
}

fn on_one_line(Quote { note_id, text }: &Quote) -> String {
    let words = Vec::from_iter(text.expose().split_whitespace()).join(" ");
    note_id.as_ref().map_or(words.clone(), |id| format!("{id}: {words}"))
}
