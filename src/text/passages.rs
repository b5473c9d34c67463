//! The stretches of a note around its keywords: the only text that is ever tokenised.

use std::ops::Range;

use memchr::memchr2_iter;

/// The sentence ends passed on each side of a keyword, its own sentence's included.
const SENTENCES_BEFORE: usize = 2;
const SENTENCES_AFTER: usize = 4;
/// The most bytes read on each side of a keyword.
const REACH: usize = 500;
const LONGEST_HEADING: usize = 40;

/// `keywords` are byte offsets, in order. The passages do not overlap.
pub fn passages(text: &str, keywords: &[usize]) -> Vec<Range<usize>> {
    let mut passages: Vec<Range<usize>> = Vec::new();
    // Close keywords share a passage, whose ends are found once.
    for close in keywords.chunk_by(|first, next| next - first <= REACH / 2) {
        let (start, end) = (start_before(text, close[0]), end_after(text, close[close.len() - 1]));
        match passages.last_mut() {
            Some(last) if start <= last.end => last.end = end.max(last.end),
            _ => passages.push(start..end),
        }
    }
    passages
}

/// A dot that surely ends a sentence: not a decimal point, a title or a list number.
fn is_stop(bytes: &[u8], at: usize) -> bool {
    let word = bytes[..at].iter().rev().take(4).take_while(|b| b.is_ascii_alphanumeric()).count();
    let is_whole_word = word > 3 || (word == 3 && bytes[at - 3].is_ascii_lowercase());
    let mut after = bytes[at + 1..].iter().take(4).skip_while(|b| b.is_ascii_whitespace());
    bytes[at] == b'.'
        && is_whole_word
        && bytes.get(at + 1).is_some_and(u8::is_ascii_whitespace)
        && after.next().is_some_and(u8::is_ascii_uppercase)
}

/// A blank line and then a heading in capitals, which no topic runs across.
fn is_section_break(bytes: &[u8], at: usize) -> bool {
    let is_blank_line = bytes[..=at].ends_with(b"\n\n") || bytes[..=at].ends_with(b"\n\r\n");
    let heading = bytes[at + 1..]
        .iter()
        .take(LONGEST_HEADING)
        .take_while(|&&b| b.is_ascii_uppercase() || b == b' ');
    is_blank_line
        && matches!(heading.count(), length @ 4.. if bytes.get(at + 1 + length) == Some(&b':'))
}

/// Where reading stops: at a section break, or at the `sentences`th full stop of `marks`.
fn limit(
    bytes: &[u8],
    mut marks: impl Iterator<Item = usize>,
    mut sentences: usize,
) -> Option<usize> {
    let last = marks.find(|&at| {
        sentences -= usize::from(is_stop(bytes, at));
        sentences == 0 || is_section_break(bytes, at)
    });
    last.map(|at| at + 1)
}

fn start_before(text: &str, keyword: usize) -> usize {
    let from = text.ceil_char_boundary(keyword.saturating_sub(REACH));
    let window = &text.as_bytes()[from..keyword];
    let marks = memchr2_iter(b'.', b'\n', window).rev().map(|at| from + at);
    let first_gap = || memchr2_iter(b' ', b'\n', window).next().filter(|_| from > 0);
    limit(text.as_bytes(), marks, SENTENCES_BEFORE)
        .unwrap_or_else(|| from + first_gap().unwrap_or(0))
}

fn end_after(text: &str, keyword: usize) -> usize {
    let to = text.floor_char_boundary(keyword + REACH);
    let window = &text.as_bytes()[keyword..to];
    let marks = memchr2_iter(b'.', b'\n', window).map(|at| keyword + at);
    let last_gap = || memchr2_iter(b' ', b'\n', window).next_back().filter(|_| to < text.len());
    limit(text.as_bytes(), marks, SENTENCES_AFTER)
        .unwrap_or_else(|| keyword + last_gap().unwrap_or(window.len()))
}
