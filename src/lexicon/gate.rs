//! The keyword gate: one vectorised scan, after which most notes are done.

use std::cell::RefCell;

use aho_corasick::{AhoCorasick, MatchKind};
use rustc_hash::{FxHashMap, FxHashSet};
use unicode_normalization::UnicodeNormalization;

use super::vocabulary::{LONGEST_WORD, Vocabulary, Word};
use crate::text::word_at;

pub struct Gate {
    stems: AhoCorasick,
    keywords: FxHashSet<Word>,
}

impl Gate {
    /// A phrase that holds none of the `stems` gets its longest word as one, so no rule is out of reach.
    pub fn new(
        stems: &[String],
        phrases: impl Iterator<Item = impl Iterator<Item = Word> + Clone>,
        vocabulary: &Vocabulary,
    ) -> anyhow::Result<Self> {
        let mut stems: Vec<String> = stems.iter().map(|stem| stem.to_lowercase()).collect();
        let mut has_stem: FxHashMap<Word, bool> = FxHashMap::default();
        for words in phrases {
            let mut reachable = false;
            for word in words.clone() {
                let spelling = vocabulary.spelling(word);
                reachable |= *has_stem
                    .entry(word)
                    .or_insert_with(|| stems.iter().any(|stem| spelling.contains(stem.as_str())));
            }
            if let Some(longest) =
                words.max_by_key(|&word| vocabulary.spelling(word).len()).filter(|_| !reachable)
            {
                stems.push(vocabulary.spelling(longest).to_owned());
                has_stem.insert(longest, true);
            }
        }
        // The scan folds only ASCII, which is several times faster, so other spellings are listed.
        let accented = stems.iter().filter(|stem| !stem.is_ascii());
        let respelt: Vec<String> = accented
            .flat_map(|stem| [stem.to_uppercase().to_ascii_lowercase(), stem.nfd().collect()])
            .collect();
        Ok(Self {
            stems: AhoCorasick::builder()
                .match_kind(MatchKind::LeftmostFirst)
                .build(stems.iter().chain(&respelt))?,
            keywords: has_stem
                .into_iter()
                .filter_map(|(word, keyword)| keyword.then_some(word))
                .collect(),
        })
    }

    pub fn keywords(&self, text: &str, vocabulary: &Vocabulary) -> Vec<usize> {
        thread_local!(static LOWER: RefCell<Vec<u8>> = RefCell::default());
        LOWER.with_borrow_mut(|lower| {
            lower.clear();
            lower.extend(text.bytes().map(|byte| byte.to_ascii_lowercase()));
            let is_keyword = |word: &str| {
                vocabulary.find(word).is_some_and(|word| self.keywords.contains(&word))
            };
            let hits = self.stems.find_iter(lower.as_slice());
            hits.filter(|hit| is_keyword(word_at(text, hit.start(), LONGEST_WORD)))
                .map(|hit| hit.start())
                .collect()
        })
    }
}
