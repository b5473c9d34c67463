//! Where sentences end, in text that may be hard-wrapped, listed or paginated.

use std::ops::Range;

use super::{Concept::*, Term};

/// A shorter line was ended by its writer, not by the page's margin.
const SHORTEST_WRAPPED_LINE: usize = 50;
const LONGEST_LABEL: usize = 24;

/// Whether the line end at `at` only wraps a sentence. `unfinished`: the word before cannot end one.
pub fn is_wrapped_line(text: &str, at: Range<usize>, unfinished: bool) -> bool {
    let behind = &text.as_bytes()[at.start.saturating_sub(SHORTEST_WRAPPED_LINE)..at.start];
    let line = behind.rsplit(|&b| b == b'\n').next().unwrap_or_default();
    let next = text[at.end..].trim_start_matches([' ', '\t']);
    let opening = &next.as_bytes()[..next.len().min(LONGEST_LABEL)];
    let opening = opening.split(|&b| b == b'\n').next().unwrap_or_default();
    let digits = opening.iter().take_while(|b| b.is_ascii_digit()).count();
    let numbered = digits > 0 && matches!(opening[digits..], [b'.' | b')', b' ', ..]);
    let labelled = opening.iter().find(|b| b":.,".contains(b)) == Some(&b':');
    if numbered || labelled || !next.starts_with(char::is_alphanumeric) {
        return false;
    }
    let shouted = || !line.iter().chain(opening).any(u8::is_ascii_lowercase);
    let long = line.len() >= SHORTEST_WRAPPED_LINE && !text[at.clone()].ends_with([' ', '\t']);
    match next.starts_with(char::is_uppercase) {
        true => (unfinished && long) || ((unfinished || long) && shouted()),
        // Prose starts with a capital, and so do the items of a list whose first one does.
        false => {
            unfinished
                || long
                || (line.first().is_some_and(u8::is_ascii_uppercase) && !line.contains(&b':'))
        }
    }
}

/// Removes noise, page footers with their line ends, and the dots of abbreviations.
pub(super) fn drop_noise(text: &str, terms: &mut Vec<Term>) {
    let mut written: usize = 0;
    let mut after_footer = false;
    for read in 0..terms.len() {
        let term = terms[read];
        let runs_on = || {
            text[term.end..]
                .trim_start_matches([' ', '\t'])
                .starts_with(|c: char| c.is_lowercase() || c.is_numeric() || ":/,".contains(c))
        };
        let before = terms[..written].last();
        let dropped = if term.is(PageMark) {
            written -= usize::from(before.is_some_and(|last| last.is(LineBreak)));
            true
        } else if term.is(LineBreak) {
            after_footer && runs_on()
        } else {
            let dot = term.is(FullStop)
                && before.is_some_and(|last| last.is(Abbreviation) && last.end == term.start);
            let listed = || {
                terms.get(read + 2).is_some_and(|after| after.is(FullStop))
                    && terms[read + 1].number().is_some()
            };
            term.is(Noise) || (dot && runs_on() && !listed())
        };
        after_footer = term.is(PageMark);
        if !dropped {
            terms[written] = term;
            written += 1;
        }
    }
    terms.truncate(written);
}

/// The sentences of `terms`, each with the term that ends it.
pub fn sentences(terms: &[Term]) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    terms.split_inclusive(|term| term.is(FullStop | LineBreak | Gap)).map(move |sentence| {
        start += sentence.len();
        start - sentence.len()..start
    })
}
