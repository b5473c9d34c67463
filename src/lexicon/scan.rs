//! A vectorised search for several strings in any letter case.

use std::{cell::RefCell, ops::Range};

use aho_corasick::packed::Searcher;
use memchr::memmem::Finder;
use unicode_normalization::UnicodeNormalization;

/// A search filters on as many bytes as its shortest string has, up to this many.
const LONGEST_FILTER: usize = 4;
/// With more strings, the filter passes so many places that two searches are quicker than one.
const MOST_STRINGS: usize = 16;

pub struct Scan {
    /// One for each length of filter: a single short string would slow the search for all, several times over.
    groups: Vec<Searcher>,
    /// Those with no other of their length, or all if the processor has no vectors to search with.
    lone: Vec<Finder<'static>>,
}

impl Scan {
    /// `strings` are in lower case.
    pub fn new(mut strings: Vec<String>) -> Self {
        // `fold` does not know every capital, nor accents stored apart from their letters.
        let accented = strings.iter().filter(|it| !it.is_ascii());
        let respelt: Vec<String> =
            accented.flat_map(|it| [it.to_uppercase(), it.nfd().collect()]).collect();
        strings.extend(respelt);
        let mut strings: Vec<Vec<u8>> =
            strings.iter().map(|it| it.bytes().map(fold).collect()).collect();
        strings.retain(|it| !it.is_empty());
        strings.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        strings.dedup();
        let by_filter =
            strings.chunk_by(|a, b| a.len().min(LONGEST_FILTER) == b.len().min(LONGEST_FILTER));
        let (mut groups, mut lone) = (Vec::new(), Vec::new());
        for group in by_filter.flat_map(|strings| strings.chunks(MOST_STRINGS)) {
            // Of two strings that start at one place, the first listed is found.
            match Searcher::new(group.iter().rev()).filter(|_| group.len() > 1) {
                Some(searcher) => groups.push(searcher),
                None => lone.extend(group.iter().map(|it| Finder::new(it).into_owned())),
            }
        }
        Self { groups, lone }
    }

    /// What `check` makes of each place where a string may stand, in no order. It must look at the text itself.
    pub fn find<T>(&self, text: &str, check: impl FnMut(Range<usize>) -> Option<T>) -> Vec<T> {
        thread_local!(static LOWER: RefCell<Vec<u8>> = RefCell::default());
        LOWER.with_borrow_mut(|lower| {
            lower.clear();
            lower.extend(text.bytes().map(fold));
            let lower = lower.as_slice();
            let hits = self.groups.iter().flat_map(|it| it.find_iter(lower)).map(|hit| hit.range());
            let lone = (self.lone.iter())
                .flat_map(|it| it.find_iter(lower).map(|at| at..at + it.needle().len()));
            hits.chain(lone)
                .filter(|hit| text.is_char_boundary(hit.start))
                .filter_map(check)
                .collect()
        })
    }
}

/// Lower case in one instruction. It also garbles some other bytes.
fn fold(byte: u8) -> u8 {
    byte | 0x20
}
