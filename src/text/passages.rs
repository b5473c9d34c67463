//! The stretches of a note around its keywords: the only text that is ever tokenised.

use std::ops::Range;

use memchr::{memchr_iter, memchr2_iter};

/// Sentences, and at most this many bytes, read on each side of a keyword.
const BEFORE: (usize, usize) = (2, 500);
const AFTER: (usize, usize) = (4, 500);

/// `keywords` are byte offsets, in order. The passages do not overlap.
pub fn passages(text: &str, keywords: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    let mut passages: Vec<Range<usize>> = Vec::new();
    let mut last_keyword = None;
    for keyword in keywords {
        // Close keywords share an end, which is found once, from the last of them.
        if last_keyword.is_none_or(|last| keyword - last > AFTER.1) {
            close(text, &mut passages, last_keyword);
            let start = start_before(text, keyword);
            if passages.last().is_none_or(|last| last.end < start) {
                passages.push(start..start);
            }
        }
        last_keyword = Some(keyword);
    }
    close(text, &mut passages, last_keyword);
    passages
}

fn close(text: &str, passages: &mut [Range<usize>], keyword: Option<usize>) {
    if let (Some(passage), Some(keyword)) = (passages.last_mut(), keyword) {
        passage.end = end_after(text, keyword);
    }
}

/// A dot that surely ends a sentence: not a decimal point, a title or a list number.
fn is_stop(bytes: &[u8], at: usize) -> bool {
    let word = bytes[..at].iter().rev().take(4).take_while(|b| b.is_ascii_alphanumeric()).count();
    let mut after = bytes[at + 1..].iter().take(4).skip_while(|b| b.is_ascii_whitespace());
    word > 3
        && bytes.get(at + 1).is_some_and(u8::is_ascii_whitespace)
        && after.next().is_some_and(u8::is_ascii_uppercase)
}

fn start_before(text: &str, keyword: usize) -> usize {
    let bytes = text.as_bytes();
    let from = text.ceil_char_boundary(keyword.saturating_sub(BEFORE.1));
    let stops = memchr_iter(b'.', &bytes[from..keyword]).rev().map(|at| from + at);
    match stops.filter(|&at| is_stop(bytes, at)).nth(BEFORE.0 - 1) {
        Some(stop) => stop + 1,
        None if from == 0 => 0,
        None => {
            memchr2_iter(b' ', b'\n', &bytes[from..keyword]).next().map_or(from, |at| from + at)
        }
    }
}

fn end_after(text: &str, keyword: usize) -> usize {
    let bytes = text.as_bytes();
    let to = text.floor_char_boundary(keyword + AFTER.1);
    let stops = memchr_iter(b'.', &bytes[keyword..to]).map(|at| keyword + at);
    match stops.filter(|&at| is_stop(bytes, at)).nth(AFTER.0 - 1) {
        Some(stop) => stop + 1,
        None if to == text.len() => to,
        None => {
            memchr2_iter(b' ', b'\n', &bytes[keyword..to]).next_back().map_or(to, |at| keyword + at)
        }
    }
}
