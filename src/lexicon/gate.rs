//! The keyword gate: a vectorised scan, after which most notes are done.

use std::cell::RefCell;

use aho_corasick::packed::Searcher;
use memchr::memmem::Finder;
use rustc_hash::{FxHashMap, FxHashSet};
use unicode_normalization::UnicodeNormalization;

use super::vocabulary::{LONGEST_WORD, Vocabulary, Word};
use crate::text::word_at;

/// The scan filters on as many bytes as its shortest stem has, up to this many.
const LONGEST_FILTER: usize = 4;

/// With more, the filter passes so many places that two scans are quicker than one.
const MOST_STEMS: usize = 16;

pub struct Gate {
    /// One for each length of filter: a single short stem would slow the scan for all, several times over.
    scans: Vec<Searcher>,
    /// Those with no other of their length, or all if the processor has no vectors to scan with.
    lone_stems: Vec<Finder<'static>>,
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
        // `fold` does not know every capital, nor accents stored apart from their letters.
        let accented = stems.iter().filter(|stem| !stem.is_ascii());
        let respelt: Vec<String> =
            accented.flat_map(|stem| [stem.to_uppercase(), stem.nfd().collect()]).collect();
        stems.extend(respelt);
        let mut stems: Vec<Vec<u8>> =
            stems.iter().map(|stem| stem.bytes().map(fold).collect()).collect();
        stems.retain(|stem| !stem.is_empty());
        stems.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        stems.dedup();
        let by_filter =
            stems.chunk_by(|a, b| a.len().min(LONGEST_FILTER) == b.len().min(LONGEST_FILTER));
        let (mut scans, mut lone_stems) = (Vec::new(), Vec::new());
        for group in by_filter.flat_map(|stems| stems.chunks(MOST_STEMS)) {
            match Searcher::new(group).filter(|_| group.len() > 1) {
                Some(scan) => scans.push(scan),
                None => lone_stems.extend(group.iter().map(|stem| Finder::new(stem).into_owned())),
            }
        }
        let keywords = has_stem.into_iter().filter_map(|(word, keyword)| keyword.then_some(word));
        Self { scans, lone_stems, keywords: keywords.collect() }
    }

    /// Each keyword with its byte offset, in text order.
    pub fn keywords(&self, text: &str, vocabulary: &Vocabulary) -> Vec<(usize, Word)> {
        thread_local!(static LOWER: RefCell<Vec<u8>> = RefCell::default());
        LOWER.with_borrow_mut(|lower| {
            lower.clear();
            lower.extend(text.bytes().map(fold));
            let hits = self.scans.iter().flat_map(|scan| scan.find_iter(lower.as_slice()));
            let lone = self.lone_stems.iter().flat_map(|stem| stem.find_iter(lower));
            let starts =
                hits.map(|hit| hit.start()).chain(lone).filter(|&at| text.is_char_boundary(at));
            let words = starts
                .filter_map(|at| Some((at, vocabulary.find(word_at(text, at, LONGEST_WORD))?)));
            let mut keywords: Vec<_> =
                words.filter(|(_, word)| self.keywords.contains(word)).collect();
            keywords.sort_unstable();
            keywords
        })
    }
}

/// Lower case in one instruction. It also garbles some other bytes, so each hit is checked in the text.
fn fold(byte: u8) -> u8 {
    byte | 0x20
}
