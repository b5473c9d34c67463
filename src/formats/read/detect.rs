//! Tells a stream's format from its first lines, reading no further than it must.

use std::sync::Arc;

use memchr::memchr2;

use super::{
    lookalike,
    split::{Splitter, Syntax},
    table::Header,
    window::Window,
};
use crate::formats::{
    Rejection, WORK_LINE,
    body::{is_rtf, narrative},
    decode::names::{Names, Target},
    hl7, signature,
};

/// How far down a header may be.
const HEAD_LINES: usize = 100;
const HEAD_BYTES: usize = 1 << 20;

/// Enough to find an XML file's root.
const XML_HEAD_BYTES: usize = 16 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum InputFormat {
    /// JSON Lines, a JSON array, or FHIR
    #[cfg_attr(feature = "cli", value(alias = "jsonl", alias = "ndjson", alias = "fhir"))]
    Json,
    /// A table with a header row, separated by commas, tabs, semicolons or bars
    #[cfg_attr(feature = "cli", value(alias = "tsv"))]
    Csv,
    /// The whole file is one note, in plain text, RTF or HTML
    Text,
    /// Each line is one note
    Lines,
}

/// What is known of a stream before reading it.
#[derive(Clone, Copy, Default)]
pub struct Hints<'a> {
    /// The user's word, which is final.
    pub stated: Option<InputFormat>,
    /// The extension's word, which the content can overrule.
    pub named: Option<InputFormat>,
    /// A person is typing, and expects an answer to each line.
    pub typed: bool,
    pub is_named_as_data: bool,
    /// The fields that its folders fill.
    pub given: &'a [Target],
}

pub fn detect(mut window: Window, hints: Hints, names: &Names) -> Result<Splitter, Rejection> {
    loop {
        window.fill(true)?;
        let head = &window.bytes()[..window.bytes().len().min(HEAD_BYTES)];
        if head.len() < 8 && !window.ended && !head.ends_with(b"\n") {
            continue;
        }
        if let Some(rejection) = signature::of_binary(head) {
            return Err(rejection);
        }
        if head.iter().take(4).any(|&byte| byte == 0) {
            return Err(Rejection::NotUtf8);
        }
        let complete = window.ended || head.len() == HEAD_BYTES;
        if let Some((syntax, preamble)) = syntax_of(head, complete, hints, names)? {
            return Ok(Splitter::new(window, syntax, preamble));
        }
    }
}

/// The syntax and the length of what comes before the first record; none until more has arrived.
fn syntax_of(
    head: &[u8],
    complete: bool,
    hints: Hints,
    names: &Names,
) -> Result<Option<(Syntax, usize)>, Rejection> {
    match hints.stated {
        // The stated format is that of the notes beside it.
        Some(_) if head.starts_with(WORK_LINE) => return Ok(Some((Syntax::JsonLines, 0))),
        Some(InputFormat::Text) => return Ok(Some((Syntax::Text, 0))),
        Some(InputFormat::Lines) => return Ok(Some((Syntax::TextLines, 0))),
        _ => {}
    }
    if hints.stated.is_none() && is_rtf(&String::from_utf8_lossy(&head[..head.len().min(64)])) {
        return Ok(Some((Syntax::Text, 0)));
    }
    if head.trim_ascii_start().starts_with(b"<") && !hints.typed {
        if narrative::is_document(head) {
            return Ok(Some((Syntax::Cda, 0)));
        } else if !complete && head.len() < XML_HEAD_BYTES {
            return Ok(None);
        }
        // A note may start with a tag of its own.
        let may_be_xml = hints.named != Some(InputFormat::Text)
            || [b"<?xml", b"<row "].iter().any(|it| head.starts_with(*it));
        signature::of_xml(head).filter(|_| may_be_xml).map_or(Ok(()), Err)?;
    }
    let expected = hints.stated.or(hints.named);
    let may_be = |format| hints.stated.is_none_or(|stated| stated == format);
    if may_be(InputFormat::Json)
        && let Some(syntax) = json_opening(head)
    {
        return Ok(Some((syntax, 0)));
    }

    let mut closest: Option<Header> = None;
    let mut seen = 0;
    for (line, end) in lines(head, complete).take(HEAD_LINES) {
        seen += 1;
        let trimmed = line.trim_ascii();
        if hl7::starts_a_message(trimmed) && closest.is_none() {
            return Ok(Some((Syntax::Hl7, 0)));
        }
        if may_be(InputFormat::Json) && trimmed.starts_with(b"{\"") && trimmed.ends_with(b"}") {
            // Lines above are reported as bad rows, unless they are a note that quotes some JSON.
            if expected != Some(InputFormat::Text) && closest.is_none() {
                return Ok(Some((Syntax::JsonLines, 0)));
            }
        }
        let Some(header) = Header::guess(line, names).filter(|_| may_be(InputFormat::Csv)) else {
            continue;
        };
        let is_table = expected == Some(InputFormat::Csv);
        if header.known_columns() + hints.given.len() > usize::from(!is_table)
            && header.check(names, hints.given).is_ok()
        {
            return Ok(Some((Syntax::Table(Arc::new(header)), end)));
        }
        let better = closest.as_ref().is_none_or(|c| header.known_columns() > c.known_columns());
        if better && (is_table || header.is_unmistakable(seen == 1)) {
            closest = Some(header);
        }
    }
    if !(complete || seen == HEAD_LINES || hints.typed && seen > 0) {
        return Ok(None);
    }
    let first_lines = Vec::from_iter(lines(head, complete).take(HEAD_LINES).map(|(line, _)| line));
    let is_named_text = expected == Some(InputFormat::Text);
    if lookalike::is_fixed_width(&first_lines, is_named_text) {
        return Err(FIXED_WIDTH);
    }
    match (expected, closest) {
        (Some(InputFormat::Json), None) => Ok(Some((Syntax::JsonLines, 0))),
        (_, Some(header)) => Err(header.check(names, hints.given).err().unwrap_or(NO_HEADER)),
        (Some(InputFormat::Csv), None) if seen > 0 => Err(NO_HEADER),
        // Blank input holds no rows, but a blank text file is a note.
        _ if expected != Some(InputFormat::Text) && head.trim_ascii().is_empty() => {
            Ok(Some((Syntax::JsonLines, 0)))
        }
        _ if lookalike::is_table(head, complete, is_named_text) => Err(OTHER_TABLE),
        _ if hints.is_named_as_data || lookalike::is_listing(&first_lines) => Err(OTHER_DATA),
        _ => Ok(Some((if hints.typed { Syntax::TextLines } else { Syntax::Text }, 0))),
    }
}

const NO_HEADER: Rejection = Rejection::UnsupportedFile(
    "no header row names the columns; add one or, for a plain note, use --input-format text",
);

const FIXED_WIDTH: Rejection = Rejection::Unrecognised(
    "a fixed-width report, whose columns may cut the text short; export it as CSV with quotes or, \
     for a plain note, use --input-format text",
);
const OTHER_TABLE: Rejection = Rejection::Unrecognised(
    "a table with no header that names patient_id, note_id and text; name its columns with --map \
     FIELD=NAME, separate them with commas, tabs, semicolons or bars or, for a plain note, use \
     --input-format text",
);
const OTHER_DATA: Rejection = Rejection::Unrecognised(
    "an export, in no format that is read; write it as CSV or JSON Lines or, for a \
     plain note, use --input-format text",
);

/// JSON that spans lines, or whose first record starts here. A note may start with a bracket too.
fn json_opening(head: &[u8]) -> Option<Syntax> {
    let (first, rest) = head.trim_ascii_start().split_first()?;
    let next = rest.trim_ascii_start();
    match (first, next.first()?) {
        (b'[', b'{') => Some(Syntax::JsonValues),
        (b'[', b']') if next.trim_ascii_end() == b"]" => Some(Syntax::JsonValues),
        (b'{', b'"') => {
            // A first line that was cut short must not hide the whole lines after it.
            let mut rows = lines(head, true).map(|(line, _)| line.trim_ascii());
            let spans = match rows.next()?.last() {
                Some(b'[') => true,
                Some(b'{' | b',') => rows.next().is_some_and(|second| !second.starts_with(b"{")),
                _ => false,
            };
            Some(if spans { Syntax::JsonValues } else { Syntax::JsonLines })
        }
        _ => None,
    }
}

/// The whole lines that are not blank, each with the offset of its end.
fn lines(head: &[u8], complete: bool) -> impl Iterator<Item = (&[u8], usize)> {
    let mut start = 0;
    let all = std::iter::from_fn(move || {
        let rest = head.get(start..)?;
        let length = memchr2(b'\n', b'\r', rest).or(complete.then_some(rest.len()))?;
        start += length + 1;
        Some((&rest[..length], start - 1))
    });
    all.filter(|(line, _)| !line.trim_ascii().is_empty())
}
