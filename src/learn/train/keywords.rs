//! Finds a site's shorthand: words that stand in the notes whose smoking the classifier misses.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    lessons::Lesson,
    privacy::{FEWEST_PATIENTS, SafeWords, words},
};
use crate::{learn::score::metrics::wilson, lexicon::Lexicon};

const MOST_KEYWORDS: usize = 200;
/// A word is taken if surely more than this share of the notes that hold it were missed.
const LEAST_SHARE_MISSED: f64 = 0.5;

/// The words only open the gate: the site's weights decide.
pub fn find(lessons: &[Lesson], lexicon: &Lexicon, safe: &SafeWords) -> Vec<String> {
    let mut holders: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for (at, lesson) in lessons.iter().enumerate() {
        for word in unread_words(lesson).into_iter().filter(|word| safe.allows(word)) {
            holders.entry(word).or_default().push(at);
        }
    }
    let is_missed: Vec<bool> = lessons.iter().map(Lesson::is_missed).collect();
    let mut is_open: Vec<bool> = is_missed.clone();
    let mut keywords = Vec::new();
    // A listed word has a meaning already, so it is taken only for the notes that are left.
    for is_listed in [false, true] {
        let share_missed = |notes: &[usize]| {
            let open = notes.iter().filter(|&&at| is_open[at]).count() as u64;
            let right = notes.iter().filter(|&&at| !is_missed[at]).count() as u64;
            if open < FEWEST_PATIENTS { 0.0 } else { wilson(open, open + right)[0] }
        };
        let of_kind = holders.iter().filter(|(word, _)| lexicon.lists(word) == is_listed);
        let mut ranked: Vec<_> =
            of_kind.map(|(word, notes)| (share_missed(notes), word, notes)).collect();
        ranked.retain(|(share, ..)| *share > LEAST_SHARE_MISSED);
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, word, notes) in ranked.into_iter().take(MOST_KEYWORDS - keywords.len()) {
            keywords.push(word.clone());
            notes.iter().for_each(|&at| is_open[at] = false);
        }
    }
    keywords
}

/// The words outside the sentences that are read already.
fn unread_words(lesson: &Lesson) -> BTreeSet<String> {
    let text = lesson.case.note.text.expose();
    let starts = [0].into_iter().chain(lesson.candidates.iter().map(|it| it.span.end));
    let ends = lesson.candidates.iter().map(|it| it.span.start).chain([text.len()]);
    let unread = starts.zip(ends).filter_map(|(start, end)| text.get(start..end));
    unread
        .flat_map(words)
        .filter(|word| word.starts_with(char::is_alphabetic))
        .map(str::to_lowercase)
        .collect()
}
