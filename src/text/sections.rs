//! Finds the headings that may govern a position, nearest first.

use std::ops::Range;

const LONGEST_HEADING: usize = 48;
/// How far back a section's heading is looked for.
const LONGEST_SECTION: usize = 1500;

pub struct Heading {
    pub span: Range<usize>,
    /// Written as a heading, with a colon or in capitals, whatever its words. Otherwise only a short line.
    pub marked: bool,
}

/// Labels before a colon and short lines, back to the paragraph's start and one line further:
/// a blank line ends a section unless it directly follows the heading.
pub fn headings_before(text: &str, position: usize) -> impl Iterator<Item = Heading> {
    let from = text.ceil_char_boundary(position.saturating_sub(LONGEST_SECTION));
    let mut end = position;
    let mut past_blank = false;
    let mut finished = false;
    let lines = text[from..position].rsplit('\n').enumerate().map_while(move |(index, line)| {
        let span = end - line.len()..end;
        end = span.start.saturating_sub(1);
        let blank = index > 0 && line.trim().is_empty();
        let whole_only = past_blank;
        let stop = finished;
        finished |= past_blank && !blank;
        past_blank |= blank;
        (!stop).then_some((span, index > 0, whole_only))
    });
    lines.flat_map(move |(span, complete, whole_only)| {
        let line = &text[span.clone()];
        let words = line.trim_matches(|c: char| !c.is_alphanumeric());
        let alone = complete
            && !words.is_empty()
            && line.trim().len() <= LONGEST_HEADING
            && !words.contains(':')
            && !line.trim_end().ends_with('.');
        let whole = alone.then(|| Heading {
            span: span.clone(),
            marked: line.contains(':') || (words.len() > 4 && !words.contains(char::is_lowercase)),
        });
        let colons = line.rmatch_indices(':').filter(move |_| !whole_only && !alone);
        whole.into_iter().chain(colons.map(move |(at, _)| {
            let label = &line[line.ceil_char_boundary(at.saturating_sub(LONGEST_HEADING))..at];
            let length = label.rsplit(['.', ':', ';', ',']).next().map_or(0, str::len);
            Heading { span: span.start + at - length..span.start + at, marked: true }
        }))
    })
}
