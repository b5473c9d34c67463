//! Wording that may tell of smoking with no word for it: "twenty a day", "quit date".

use rustc_hash::FxHashMap;

use super::{Lexicon, pattern::ANY_NUMERAL, scan::Scan, vocabulary::LONGEST_WORD};
use crate::text::{Concept, word_at};

pub struct Hints {
    scan: Scan,
    /// Each hint, and whether a number must stand before it.
    follows_number: FxHashMap<String, bool>,
}

impl Hints {
    pub fn new(hints: &[String]) -> Self {
        let entry = |hint: &String| match hint.to_lowercase().strip_prefix(ANY_NUMERAL) {
            Some(rest) => (rest.to_owned(), true),
            None => (hint.to_lowercase(), false),
        };
        let follows_number: FxHashMap<_, _> = hints.iter().map(entry).collect();
        Self { scan: Scan::new(follows_number.keys().cloned().collect()), follows_number }
    }
}

impl Lexicon {
    /// The byte offset of each hint's last character, in order.
    pub fn hints(&self, text: &str) -> Vec<usize> {
        let mut found = self.hints.scan.find(text, |hit| {
            let (before, after) = (&text[..hit.start], text.get(hit.end..)?);
            let ends_word = !after.starts_with(char::is_alphabetic);
            let written = ends_word.then(|| text[hit.clone()].to_lowercase())?;
            let starts_well = match self.hints.follows_number.get(&written)? {
                true => self.ends_in_count(before),
                false => !before.ends_with(char::is_alphanumeric),
            };
            starts_well.then(|| text.floor_char_boundary(hit.end - 1))
        });
        found.sort_unstable();
        found
    }

    /// "One a day" is a tablet.
    fn ends_in_count(&self, text: &str) -> bool {
        let Some((last, _)) = text.char_indices().next_back() else { return false };
        let word = word_at(text, last, LONGEST_WORD);
        let terms = self.terms(word, 0..word.len());
        let count =
            terms.first().and_then(|it| it.unit(Concept::Number).or(it.number().map(|it| it.high)));
        count.is_some_and(|count| count != 1.0)
    }
}
