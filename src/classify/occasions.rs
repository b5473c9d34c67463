//! The events that a note dates or opens with, by which another note may date a quit.

use std::{iter, ops::Range};

use super::whole_note::date_at;
use crate::{
    domain::{Note, Occasion, PartialDate},
    lexicon::Lexicon,
    text::{self, Concept::*, Term, Terms, When},
};

/// How far from an event's word its date is looked for, in bytes.
const REACH: usize = 70;
/// In bytes, for the name of an event.
const LONGEST_EVENT: usize = 40;
/// A note tells its own news within so many bytes.
const OPENING: usize = 200;
/// How many terms before an event may say whose it is, or that it is old.
const LEAD: usize = 4;
/// Bound the work on a long note, and what the ledger keeps of one.
const MOST_TRIED: usize = 16;
const MOST_KEPT: usize = 4;

pub fn told_in(lexicon: &Lexicon, note: &Note) -> Vec<Occasion> {
    let (text, mut occasions) = (note.text.expose(), Vec::new());
    let around = |word: &Range<usize>| {
        text.ceil_char_boundary(word.start.saturating_sub(REACH))
            ..text.floor_char_boundary(word.end + REACH)
    };
    let is_worth_reading =
        |word: &Range<usize>| word.start < OPENING || has_a_year(text[around(word)].as_bytes());
    let words =
        parts_worth_searching(text).into_iter().flat_map(|it| lexicon.events.find(text, it));
    for word in words.filter(is_worth_reading).take(MOST_TRIED) {
        let terms = text::refine(text, lexicon.terms(text, around(&word)));
        let Some(at) = terms.iter().position(|term| term.span().contains(&word.start)) else {
            continue;
        };
        let lead = terms[..at].tail(LEAD);
        // The patient's own birth identifies the patient, and dates no quit.
        if terms[at].is(Age) && !terms[..at].tail(2 * LEAD).has(Relative) {
            continue;
        }
        let is_news = word.start < OPENING && !lead.has(History | Former | Relative);
        let (date, is_dated) = match (time_of(&terms, at), note.date) {
            (Some(when), _) => (when.date(note.date), true),
            (None, day) => (
                day.filter(|_| is_news).map(PartialDate::from),
                lexicon.events.is_written_at_the_time(text),
            ),
        };
        let Some(date) = date.map(PartialDate::to_the_month) else { continue };
        let name = text[word].to_lowercase();
        occasions.extend(lexicon.events.kinds_of(&name).map(|kind| Occasion {
            kind,
            date,
            is_dated,
        }));
    }
    occasions.sort_unstable();
    occasions.dedup();
    occasions.truncate(MOST_KEPT);
    occasions
}

/// The opening and the surroundings of each year, in order and apart. Searching all of a note is slow.
fn parts_worth_searching(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let may_be_in_a_year = memchr::memchr3_iter(b'1', b'2', b'/', bytes);
    let years = may_be_in_a_year
        .filter(|&at| has_a_year(&bytes[at.saturating_sub(1)..bytes.len().min(at + 4)]));
    let near_years =
        years.map(|at| at.saturating_sub(REACH + LONGEST_EVENT)..at + REACH + LONGEST_EVENT);
    let mut parts: Vec<Range<usize>> = Vec::new();
    for near in iter::once(0..OPENING + LONGEST_EVENT).chain(near_years) {
        let done = parts.last().map_or(0, |last| last.end);
        if near.end <= done {
            continue;
        }
        let gap_before =
            bytes[done.min(near.start)..near.start].iter().rposition(u8::is_ascii_whitespace);
        let gap_after = bytes.iter().skip(near.end).position(u8::is_ascii_whitespace);
        let end = gap_after.map_or(bytes.len(), |at| near.end + at);
        match (gap_before, parts.last_mut()) {
            (None, Some(last)) => last.end = end,
            _ => parts.push(gap_before.map_or(0, |at| done + at)..end),
        }
        if end == bytes.len() {
            break;
        }
    }
    parts
}

fn time_of(terms: &[Term], at: usize) -> Option<When> {
    let onward = || {
        terms[at..]
            .iter()
            .take_while(|it| !it.is(FullStop | LineBreak | Pause))
            .find_map(Term::moment)
    };
    date_at(terms, at).or_else(|| onward().filter(|when| when.has_month() || when.is_loose()))
}

/// Reading terms is slow, and most events have no year or slashed date beside them.
fn has_a_year(bytes: &[u8]) -> bool {
    bytes.windows(4).any(|four| match four {
        [b'1', b'9', a, b] | [b'2', b'0', a, b] | [b'0'..=b'9', b'/', a, b] => {
            a.is_ascii_digit() && b.is_ascii_digit()
        }
        _ => false,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parts_hold_every_word_near_a_year_whole() {
        let (lexicon, mut random) =
            (Lexicon::load("en", None).unwrap(), fastrand::Rng::with_seed(1));
        let (filler, mut near_years) = ("é".repeat(30), 0);
        let pieces = [
            "stroke", "mi", "mild", " ", " ", "\n", "2015", "3/19", "120", &filler, &filler,
            &filler,
        ];
        for _ in 0..300 {
            let text = &String::from_iter(
                (0..random.usize(..150)).map(|_| pieces[random.usize(..pieces.len())]),
            );
            let counts = |word: &Range<usize>| {
                word.start < OPENING
                    || has_a_year(
                        &text.as_bytes()[word.start - REACH..text.len().min(word.end + REACH)],
                    )
            };
            let found = |parts: Vec<Range<usize>>| {
                Vec::from_iter(
                    parts.into_iter().flat_map(|it| lexicon.events.find(text, it)).filter(counts),
                )
            };
            let all = found(Vec::from_iter(iter::once(0..text.len())));
            assert_eq!(found(parts_worth_searching(text)), all);
            near_years += all.iter().filter(|word| word.start > OPENING).count();
        }
        assert!(near_years > 300);
    }
}
