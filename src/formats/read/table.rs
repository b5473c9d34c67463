//! A table's header, and its rows as records.

use std::borrow::Cow;

use super::cells::{self, RawCell};
use crate::formats::{
    Rejection,
    decode::{
        names::{Names, TEXT, Target},
        record::{Cell, Kind, Record},
    },
};

const SEPARATORS: [u8; 4] = [b',', b'\t', b';', b'|'];

/// What databases, R and pandas write for no value.
const NULLS: [&str; 6] = ["NULL", "null", "\\N", "NA", "NaN", "NaT"];

pub struct Header {
    pub separator: u8,
    line: Vec<u8>,
    /// The cells up to the last that has a name.
    width: usize,
    /// Each column that is wanted, by position.
    wanted: Vec<(usize, Target)>,
    /// Every name is one word, as in a database and unlike in prose.
    plain_names: bool,
}

impl Header {
    /// Reads `line` as a header, with the separator that gives the most known names.
    pub fn guess(line: &[u8], names: &Names) -> Option<Self> {
        let readings = SEPARATORS.iter().rev().filter_map(|&sep| Self::read(line, sep, names));
        readings.max_by_key(|header| (header.wanted.len(), header.width))
    }

    fn read(line: &[u8], separator: u8, names: &Names) -> Option<Self> {
        let cells = cells::split(line, separator).ok()?;
        let width = cells.iter().rposition(|cell| !is_blank(cell))? + 1;
        let mut wanted = Vec::new();
        for (position, cell) in cells.iter().enumerate() {
            let name = String::from_utf8_lossy(cell.bytes);
            wanted.extend(names.targets(name.trim()).map(|target| (position, target)));
        }
        let is_word = |cell: &RawCell| {
            let name = cell.bytes.trim_ascii();
            !name.first().is_some_and(u8::is_ascii_digit)
                && name.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
        };
        let plain_names = cells.iter().all(is_word);
        Some(Self { separator, line: line.to_vec(), width, wanted, plain_names })
    }

    pub fn known_columns(&self) -> usize {
        self.wanted.len()
    }

    /// Whether this is surely a header, even if it lacks a column, and not a line of a note.
    pub fn is_unmistakable(&self) -> bool {
        self.plain_names && self.width > 1 && (!self.wanted.is_empty() || self.line.contains(&b'_'))
    }

    pub fn check(&self, names: &Names) -> Result<(), Rejection> {
        names.check_header(&Vec::from_iter(self.wanted.iter().map(|&(_, target)| target)))
    }

    /// None for a row without data: empty, a rule of dashes, or the header again in joined files.
    pub fn record<'a>(
        &self,
        row: &'a [u8],
        names: &'a Names,
    ) -> Result<Option<Record<'a>>, Rejection> {
        let cells = cells::split(row, self.separator)?;
        let is_filler = |cell: &RawCell| cell.bytes.iter().all(|byte| b"-+ \t".contains(byte));
        let unmarked = row.strip_prefix("\u{feff}".as_bytes()).unwrap_or(row);
        if cells.iter().all(is_filler) || unmarked == self.line {
            return Ok(None);
        }
        if !cells.get(self.width..).is_some_and(|surplus| surplus.iter().all(is_blank)) {
            return Err(Rejection::CellCount { found: cells.len(), expected: self.width });
        }
        let mut record = Record::new(names);
        for &(position, target) in &self.wanted {
            let value = cells[position].text(self.separator)?;
            if target.slot == TEXT || !NULLS.contains(&value.trim()) {
                let value = if target.slot == TEXT { value } else { without_formula(value) };
                record.offer(target, Cell { value, kind: Kind::Untyped })?;
            }
        }
        Ok(Some(record))
    }
}

fn is_blank(cell: &RawCell) -> bool {
    cell.bytes.trim_ascii().is_empty()
}

/// Exports meant for spreadsheets write `="007"` to keep the zeros.
fn without_formula(value: Cow<str>) -> Cow<str> {
    match value.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"')) {
        Some(inner) => inner.to_owned().into(),
        None => value,
    }
}
