//! The keyword gate: a vectorised scan, after which most notes are done.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    scan::Scan,
    vocabulary::{LONGEST_WORD, Vocabulary, Word},
};
use crate::text::word_at;

pub struct Gate {
    stems: Scan,
    keywords: FxHashSet<Word>,
}

impl Gate {
    /// A phrase that holds none of the `stems` gets its longest word as one, so no rule is out of reach.
    pub fn new(
        stems: &[String],
        phrases: impl Iterator<Item = impl Iterator<Item = Word> + Clone>,
        vocabulary: &Vocabulary,
    ) -> Self {
        let mut stems: Vec<String> =
            stems.iter().filter(|stem| !stem.is_empty()).map(|stem| stem.to_lowercase()).collect();
        let mut has_stem: FxHashMap<Word, bool> = FxHashMap::default();
        for words in phrases {
            let mut reachable = false;
            for word in words.clone() {
                let holds = |stem: &String| vocabulary.spelling(word).contains(stem.as_str());
                reachable |= *has_stem.entry(word).or_insert_with(|| stems.iter().any(holds));
            }
            if !reachable
                && let Some(longest) = words.max_by_key(|&word| vocabulary.spelling(word).len())
            {
                stems.push(vocabulary.spelling(longest).to_owned());
                has_stem.insert(longest, true);
            }
        }
        let keywords = has_stem.into_iter().filter_map(|(word, keyword)| keyword.then_some(word));
        Self { stems: Scan::new(stems), keywords: keywords.collect() }
    }

    /// Each keyword with its byte offset, in text order.
    pub fn keywords(&self, text: &str, vocabulary: &Vocabulary) -> Vec<(usize, Word)> {
        let mut keywords = self.stems.find(text, |hit| {
            let word = vocabulary.find(word_at(text, hit.start, LONGEST_WORD))?;
            self.keywords.contains(&word).then_some((hit.start, word))
        });
        keywords.sort_unstable();
        keywords
    }
}
