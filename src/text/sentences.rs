//! Where sentences end, in text that may be hard-wrapped, listed or paginated.

use std::ops::Range;

use super::{Concept::*, Term, Terms, forms::ANSWERS};

/// A shorter line was ended by its writer, not by the page's margin.
const SHORTEST_WRAPPED_LINE: usize = 50;
/// Text with no full stops is cut after this many terms, which bounds the work on each.
const LONGEST_SENTENCE: usize = 512;
const LONGEST_LABEL: usize = 24;
/// How many terms may part a blank from the ticked box of its question.
const TICK_REACH: usize = 8;

/// Whether the line end at `at` only wraps a sentence. `unfinished`: the word before cannot end one.
pub fn is_wrapped_line(text: &str, at: Range<usize>, unfinished: bool) -> bool {
    let behind = &text.as_bytes()[at.start.saturating_sub(SHORTEST_WRAPPED_LINE)..at.start];
    let line = behind.rsplit(|&b| b == b'\n').next().unwrap_or_default();
    let next = text[at.end..].trim_start_matches([' ', '\t']);
    let opening = &next.as_bytes()[..next.len().min(LONGEST_LABEL)];
    let opening = opening.split(|&b| b == b'\n').next().unwrap_or_default();
    let digits = opening.iter().take_while(|b| b.is_ascii_digit()).count();
    let numbered =
        (1..=2).contains(&digits) && matches!(opening[digits..], [b'.' | b')', b' ', ..]);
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
    let has_ticks = terms.has(Ticked);
    let mut written: usize = 0;
    let mut after_footer = false;
    for read in 0..terms.len() {
        let (mut term, done, ahead) = (terms[read], &terms[..written], &terms[read + 1..]);
        let runs_on = || {
            let rest = text[term.end..].trim_start_matches([' ', '\t']);
            rest.starts_with(|c: char| c.is_lowercase() || c.is_numeric() || ":/,".contains(c))
        };
        let is_footer = term.is(PageMark) || (after_footer && term.is(Dash));
        let dropped = if is_footer {
            written -= done.iter().rev().take_while(|last| last.is(LineBreak | Dash)).count();
            true
        } else if term.is(LineBreak) {
            after_footer && runs_on()
        } else if term.is(FullStop) {
            let numbers_a_list =
                ahead.is_at(1, FullStop) && ahead[0].number().is_some_and(|it| it.high < 100.0);
            // "For 6 yrs. 2 ppd before."
            let parts_two_figures = matches!(done, [.., count, unit] if count.number().is_some() && unit.is(TimeUnit))
                && ahead.head(1).any(|next| next.number().is_some());
            done.last().is_some_and(|last| last.is(Abbreviation) && last.end == term.start)
                && runs_on()
                && !numbers_a_list
                && !parts_two_figures
        } else if term.is(Question) && is_query_mark(text, &term) {
            term.concepts = Unknown | Narrow;
            !ahead.is_at(0, Smoking | Former)
        } else if done.last().is_some_and(|name| is_letter_of_name(text, name, &term)) {
            true
        } else {
            term.is(Noise) && !(term.is(Unticked) && has_ticks && is_empty_box(done, ahead))
        };
        after_footer = is_footer;
        if !dropped {
            terms[written] = term;
            written += 1;
        }
    }
    terms.truncate(written);
}

/// Where something is ticked, a blank that starts a line or adjoins an option is no mask.
fn is_empty_box(before: &[Term], after: &[Term]) -> bool {
    let adjoins_option = before.ends_in(ANSWERS) || after.is_at(0, ANSWERS);
    let is_by_a_tick = before.tail(TICK_REACH).has(Ticked) || after.head(TICK_REACH).has(Ticked);
    before.ends_in(LineBreak) || (adjoins_option && is_by_a_tick && !before.ends_in(Unticked))
}

/// The C of "hepatitis C" is not "with", nor the D of "vitamin D" a day.
fn is_letter_of_name(text: &str, name: &Term, letter: &Term) -> bool {
    matches!(text.get(name.end..letter.end), Some(" B" | " C" | " D" | " E"))
        && name.is_foreign()
        && text[name.span()].ends_with(char::is_lowercase)
}

/// "?smoker" doubts the word after it.
fn is_query_mark(text: &str, mark: &Term) -> bool {
    text[mark.end..].starts_with(char::is_alphabetic)
        && !text[..mark.start].ends_with(|c: char| !c.is_whitespace())
}

/// The sentences of `terms`, each with the term that ends it.
pub fn sentences(terms: &[Term]) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    let whole = terms.split_inclusive(|term| term.is(FullStop | LineBreak | Gap));
    whole.flat_map(|sentence| sentence.chunks(LONGEST_SENTENCE)).map(move |sentence| {
        start += sentence.len();
        start - sentence.len()..start
    })
}
