//! Words for the events by which people date a quit: a stroke, a wedding, retiring.

use std::{ops::Range, sync::OnceLock};

use regex::Regex;
use rustc_hash::FxHashMap;

/// A note says what kind it is within so many bytes.
const TITLE: usize = 40;

pub struct Events {
    /// In the lexicon's order.
    words: Vec<String>,
    /// The kinds of event that each word may name, by a checksum of each kind's first word.
    kinds: FxHashMap<String, Vec<u16>>,
    /// The openings of notes that are written as an event happens, in lower case.
    acute_notes: Vec<String>,
    /// Only a patient's history searches for them.
    search: OnceLock<Option<Regex>>,
}

impl Events {
    /// Each of `listed` holds the words for one kind of event, parted by bars.
    pub fn new(listed: Vec<String>, acute_notes: &[String]) -> Self {
        let (mut words, mut kinds) = (Vec::new(), FxHashMap::<_, Vec<_>>::default());
        for kind in &listed {
            let id = crc32fast::hash(kind.split('|').next().unwrap_or(kind).as_bytes()) as u16;
            for word in kind.split('|').filter(|word| !word.is_empty()) {
                words.push(word.to_owned());
                kinds.entry(word.to_owned()).or_default().push(id);
            }
        }
        let acute_notes = acute_notes.iter().map(|it| it.to_lowercase()).collect();
        Self { words, kinds, acute_notes, search: OnceLock::new() }
    }

    pub fn is_written_at_the_time(&self, note: &str) -> bool {
        let title = note[..note.floor_char_boundary(TITLE)].to_lowercase();
        self.acute_notes.iter().any(|opening| title.contains(opening))
    }

    /// The kinds that a word in lower case may name.
    pub fn kinds_of<'a>(&'a self, word: &'a str) -> impl Iterator<Item = u16> + 'a {
        self.kinds.get(word).into_iter().flatten().copied()
    }

    /// Whether two words in lower case are the same, or are listed together.
    pub fn may_name_one(&self, one: &str, other: &str) -> bool {
        one == other || self.kinds_of(one).any(|kind| self.kinds_of(other).any(|it| it == kind))
    }

    /// The byte range of each listed word in `part` of `text`, which must not cut a word in two.
    pub fn find<'a>(
        &'a self,
        text: &'a str,
        part: Range<usize>,
    ) -> impl Iterator<Item = Range<usize>> + 'a {
        let search = self.search.get_or_init(|| {
            let words = Vec::from_iter(self.words.iter().map(|word| regex::escape(word)));
            let pattern = format!(r"(?i)(?-u:\b)(?:{})(?-u:\b)", words.join("|"));
            Regex::new(&pattern).ok().filter(|_| !words.is_empty())
        });
        let (start, part) = (part.start, &text[part]);
        search
            .iter()
            .flat_map(move |it| it.find_iter(part))
            .map(move |it| start + it.start()..start + it.end())
    }
}
