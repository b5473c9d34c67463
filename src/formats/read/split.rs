//! Cuts a stream into records. Only this step is serial; records are decoded on any thread.

use std::{ops::Range, sync::Arc};

use memchr::{memchr_iter, memchr2};

use super::{cells, table::Header, window::Window};
use crate::formats::{MAX_RECORD_BYTES, Rejection};

/// What the records of a stream are.
#[derive(Clone)]
pub enum Syntax {
    JsonLines,
    /// An array of objects, or objects that span lines.
    JsonValues,
    Table(Arc<Header>),
    /// A plain note on each line.
    TextLines,
    /// One plain note.
    Text,
}

/// Records in order, each with the line that it starts on.
#[derive(Default)]
pub struct Records {
    pub bytes: Vec<u8>,
    pub spans: Vec<(u64, Result<Range<usize>, Rejection>)>,
}

enum Cut {
    Record(usize),
    Skip(usize),
    /// A fault, and the bytes to pass over for it.
    Bad(Rejection, usize),
    NeedMore,
}

pub struct Splitter {
    window: Window,
    pub syntax: Syntax,
    line: u64,
    /// What lines are counted by: a carriage return in files from old Macs.
    line_end: u8,
    /// Bytes at the start that are not records, such as a table's title and header.
    preamble: usize,
    in_array: bool,
    /// Passing over the rest of a line that was refused.
    discarding: bool,
    stopped: bool,
}

impl Splitter {
    pub fn new(window: Window, syntax: Syntax, preamble: usize) -> Self {
        let head = window.bytes();
        let first_end = memchr2(b'\n', b'\r', head).and_then(|at| head.get(at..at + 2));
        let line_end =
            if matches!(first_end, Some([b'\r', next]) if *next != b'\n') { b'\r' } else { b'\n' };
        let (in_array, discarding, stopped) = (false, false, false);
        Self { window, syntax, line: 1, line_end, preamble, in_array, discarding, stopped }
    }

    /// The complete records that have arrived, waiting only when there are none.
    pub fn next_records(&mut self) -> Option<Records> {
        let mut spans = Vec::new();
        while !self.stopped {
            let used = self.cut_window(&mut spans);
            if self.window.ended && used == self.window.bytes().len() {
                if self.in_array && !self.stopped {
                    spans.push((self.line, Err(Rejection::Truncated)));
                }
                self.stopped = true;
            }
            let bytes = if used > 0 { self.window.take(used) } else { Vec::new() };
            if !spans.is_empty() {
                return Some(Records { bytes, spans });
            }
            if let Err(error) = self.window.fill() {
                self.stopped = true;
                return Some(Records { bytes, spans: vec![(self.line, Err(error.into()))] });
            }
        }
        None
    }

    fn cut_window(&mut self, spans: &mut Vec<(u64, Result<Range<usize>, Rejection>)>) -> usize {
        let mut at = 0;
        while at < self.window.bytes().len() && !self.stopped {
            let length = match self.cut(at) {
                Cut::Record(length) => {
                    spans.push((self.line, Ok(at..at + length)));
                    length
                }
                Cut::Bad(rejection, length) => {
                    spans.push((self.line, Err(rejection)));
                    length
                }
                Cut::Skip(length) => length,
                Cut::NeedMore if self.window.bytes().len() - at <= MAX_RECORD_BYTES => break,
                Cut::NeedMore => {
                    spans.push((self.line, Err(Rejection::RecordTooLong)));
                    self.discarding = true;
                    self.stopped = matches!(self.syntax, Syntax::JsonValues | Syntax::Text);
                    0
                }
            };
            let passed = &self.window.bytes()[at..at + length];
            self.line += memchr_iter(self.line_end, passed).count() as u64;
            at += length;
        }
        at
    }

    fn cut(&mut self, at: usize) -> Cut {
        let (rest, ended) = (&self.window.bytes()[at..], self.window.ended);
        let line = || memchr2(b'\n', b'\r', rest).or(ended.then_some(rest.len()));
        if self.preamble > 0 {
            return Cut::Skip(std::mem::take(&mut self.preamble));
        }
        if self.discarding {
            self.discarding = line().is_none();
            return Cut::Skip(line().unwrap_or(rest.len()));
        }
        match (&self.syntax, rest[0]) {
            (Syntax::Text, _) if ended => Cut::Record(rest.len()),
            (Syntax::Text, _) => Cut::NeedMore,
            (_, b'\n' | b'\r') => Cut::Skip(1),
            (Syntax::JsonLines | Syntax::TextLines, _) => match line() {
                Some(length) if rest[..length].trim_ascii().is_empty() => Cut::Skip(length),
                length => length.map_or(Cut::NeedMore, Cut::Record),
            },
            (Syntax::Table(header), _) => {
                match cells::scan(rest, header.separator, ended, |_| {}) {
                    Ok(length) => length.map_or(Cut::NeedMore, Cut::Record),
                    Err(rejection) => {
                        self.discarding = true;
                        Cut::Bad(rejection, 0)
                    }
                }
            }
            (Syntax::JsonValues, b' ' | b'\t' | b',') => Cut::Skip(1),
            (Syntax::JsonValues, bracket @ (b'[' | b']')) if self.in_array == (bracket == b']') => {
                self.in_array = !self.in_array;
                Cut::Skip(1)
            }
            (Syntax::JsonValues, _) => match json_value_length(rest) {
                Some(length) => Cut::Record(length),
                None if ended => {
                    self.in_array = false;
                    Cut::Bad(Rejection::Truncated, rest.len())
                }
                None => Cut::NeedMore,
            },
        }
    }
}

/// Finds the end by brackets and quotes alone, so that a fault inside spoils only this value.
fn json_value_length(json: &[u8]) -> Option<usize> {
    let (mut at, mut depth) = (0, 0_usize);
    loop {
        match *json.get(at)? {
            b'"' => loop {
                at += 1 + memchr2(b'"', b'\\', json.get(at + 1..)?)?;
                if json[at] == b'"' {
                    break;
                }
                at += 1;
            },
            b',' | b']' | b'\n' if depth == 0 && at > 0 => return Some(at),
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth <= 1 => return Some(at + 1),
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
}
