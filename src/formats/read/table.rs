//! A table's header, and its rows as records.

use std::borrow::Cow;

use memchr::memchr;

use super::cells::{self, RawCell};
use crate::formats::{
    Rejection,
    decode::{
        names::{NOTE_ID, Names, PATIENT_ID, Slot, TEXT, Target},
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
    pub width: usize,
    /// Each column that is wanted, by position.
    wanted: Vec<(usize, Target)>,
    /// A space follows each separator, and is no part of the next cell.
    padded: bool,
}

impl Header {
    /// Reads `line` as a header, with the separator that gives the most known names.
    pub fn guess(line: &[u8], names: &Names) -> Option<Self> {
        let present =
            SEPARATORS.into_iter().rev().filter(|&sep| sep == b',' || memchr(sep, line).is_some());
        let readings = present.filter_map(|separator| Self::read(line, separator, names));
        readings.max_by_key(|header| (header.wanted.len(), header.width))
    }

    fn read(line: &[u8], separator: u8, names: &Names) -> Option<Self> {
        let cells = cells::split(line, separator).ok()?;
        let width = cells.iter().rposition(|cell| !is_blank(cell))? + 1;
        let mut wanted = Vec::new();
        for (position, cell) in cells.iter().enumerate() {
            let Ok(name) = str::from_utf8(cell.bytes.trim_ascii()) else { continue };
            wanted.extend(names.targets(name).map(|target| (position, target)));
        }
        let padded = cells.get(1).is_some_and(|cell| cell.bytes.starts_with(b" "));
        Some(Self { separator, line: line.to_vec(), width, wanted, padded })
    }

    pub fn known_columns(&self) -> usize {
        self.wanted.len()
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        self.wanted.iter().map(|(_, target)| target.slot)
    }

    /// Whether this is surely a header, though it lacks a column, and not a line of a note, which
    /// may well read "Patient ID, Date".
    pub fn is_unmistakable(&self, first_line: bool) -> bool {
        let has = |slot: Slot| self.slots().any(|known| known == slot);
        let is_word = |cell: &RawCell| {
            let name = cell.bytes.trim_ascii();
            name.first().is_some_and(u8::is_ascii_alphabetic)
                && !name.ends_with(b"_")
                && name.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
        };
        let all_words = || {
            cells::split(&self.line, self.separator)
                .is_ok_and(|c| c[..self.width].iter().all(is_word))
        };
        // Prose puts a space after its commas.
        let is_packed = self.width > 2 && !self.line.contains(&b' ');
        let technical = || has(TEXT) || has(PATIENT_ID) || is_packed || self.line.contains(&b'_');
        [TEXT, PATIENT_ID, NOTE_ID].into_iter().filter(|&slot| has(slot)).count() > 1
            || first_line && self.width > 1 && technical() && all_words()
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
            let mut cell = cells[position];
            if self.padded && !cell.quoted {
                cell.bytes = cell.bytes.strip_prefix(b" ").unwrap_or(cell.bytes);
            }
            let value = cell.text(self.separator)?;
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
