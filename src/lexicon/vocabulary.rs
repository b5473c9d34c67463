//! Every word of the lexicon by number, with its compounds and slips of the finger.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::pattern::ANY_NUMERAL;

pub type Word = u32;

pub const NUMERAL: Word = 0;
pub const LONGEST_WORD: usize = 48;
const NOT_ASCII: u128 = u128::from_ne_bytes([0x80; 16]);

pub struct Vocabulary {
    /// Nearly all words fit in a number, which is far quicker to hash and compare.
    short_words: FxHashMap<u128, Word>,
    long_words: FxHashMap<Box<[u8]>, Word>,
    spellings: Vec<String>,
    /// From `*ending` and `beginning*`, longest first.
    endings: Vec<(String, Word)>,
    beginnings: Vec<(String, Word)>,
}

impl Default for Vocabulary {
    fn default() -> Self {
        let spellings = vec![ANY_NUMERAL.to_owned()];
        Self {
            short_words: FxHashMap::default(),
            long_words: FxHashMap::default(),
            spellings,
            endings: Vec::new(),
            beginnings: Vec::new(),
        }
    }
}

impl Vocabulary {
    pub fn add(&mut self, spelling: &str) -> Word {
        if spelling == ANY_NUMERAL {
            return NUMERAL;
        }
        if let Some(word) = self.exact(spelling.as_bytes()) {
            return word;
        }
        let word = self.spellings.len() as Word;
        self.spellings.push(spelling.to_owned());
        self.insert(spelling.as_bytes(), word);
        let affix = spelling.trim_matches('*');
        if !affix.is_empty() && affix != spelling {
            let affixes =
                if spelling.starts_with('*') { &mut self.endings } else { &mut self.beginnings };
            affixes.push((affix.to_owned(), word));
            affixes.sort_by_key(|(affix, _)| std::cmp::Reverse(affix.len()));
        }
        word
    }

    pub fn spelling(&self, word: Word) -> &str {
        let spelling = &self.spellings[word as usize];
        if spelling == "*" { spelling } else { spelling.trim_matches('*') }
    }

    /// Lets slips in the `misspelt` words, and any word typed without its accents, be found.
    pub fn add_misspellings(&mut self, misspelt: &[String], plain_letters: &BTreeMap<char, char>) {
        let mut variants: Vec<(String, Word)> = Vec::new();
        for spelling in misspelt {
            if let Some(ending) = spelling.strip_prefix('*') {
                let word = self.add(spelling);
                // Without its last letter, an ending is that of other words.
                let slips =
                    slips(ending).into_iter().filter(|slip| !ending.starts_with(slip.as_str()));
                let slips: Vec<_> = slips.map(|slip| (slip, word)).collect();
                variants.extend(slips.clone());
                self.endings.extend(slips);
                continue;
            }
            let word = self.find(spelling).unwrap_or_else(|| self.add(spelling));
            variants.extend(slips(spelling).into_iter().map(|slip| (slip, word)));
        }
        for (word, spelling) in (0..).zip(&self.spellings) {
            // Short words without their accents are usually other words.
            if spelling.chars().count() > 3 && spelling.contains(|c| plain_letters.contains_key(&c))
            {
                variants.push((
                    spelling.chars().map(|c| *plain_letters.get(&c).unwrap_or(&c)).collect(),
                    word,
                ));
            }
            if spelling.len() > 3 && spelling.contains('\'') {
                variants.push((spelling.replace('\'', ""), word));
            }
        }
        for (variant, word) in variants {
            self.insert(variant.as_bytes(), word);
        }
    }

    /// The word as written, in any letter case.
    pub fn find(&self, written: &str) -> Option<Word> {
        let bytes = written.as_bytes();
        if let Some(key) =
            pack(bytes.iter().map(u8::to_ascii_lowercase)).filter(|key| key & NOT_ASCII == 0)
        {
            return self.short_words.get(&key).copied().or_else(|| self.by_affix(bytes));
        } else if bytes.len() > LONGEST_WORD {
            return None;
        }
        let letters = written.nfc().flat_map(char::to_lowercase);
        let lower: String = letters.map(|c| if c == '’' { '\'' } else { c }).collect();
        self.exact(lower.as_bytes()).or_else(|| self.by_affix(lower.as_bytes()))
    }

    /// A spelling keeps the word that it was first given.
    fn insert(&mut self, lower: &[u8], word: Word) {
        match pack(lower.iter().copied()) {
            Some(key) => self.short_words.entry(key).or_insert(word),
            None => self.long_words.entry(lower.into()).or_insert(word),
        };
    }

    fn exact(&self, lower: &[u8]) -> Option<Word> {
        match pack(lower.iter().copied()) {
            Some(key) => self.short_words.get(&key).copied(),
            None => self.long_words.get(lower).copied(),
        }
    }

    fn by_affix(&self, bytes: &[u8]) -> Option<Word> {
        let is = |part: &[u8], affix: &str| part.eq_ignore_ascii_case(affix.as_bytes());
        let ends = |(affix, _): &&(String, Word)| {
            bytes.len() > affix.len() && is(&bytes[bytes.len() - affix.len()..], affix)
        };
        let begins = |(affix, _): &&(String, Word)| {
            bytes.len() > affix.len() && is(&bytes[..affix.len()], affix)
        };
        self.endings
            .iter()
            .find(ends)
            .or_else(|| self.beginnings.iter().find(begins))
            .map(|(_, word)| *word)
    }
}

fn pack(bytes: impl ExactSizeIterator<Item = u8>) -> Option<u128> {
    (bytes.len() <= size_of::<u128>())
        .then(|| bytes.fold(0, |key, byte| key << 8 | u128::from(byte)))
}

/// One letter dropped, doubled or swapped with the next, or a scanner's "0" or "rn". The first letter stays.
/// A wrong letter is no slip here: it makes "fever" of "never".
fn slips(spelling: &str) -> Vec<String> {
    let letters: Vec<char> = spelling.chars().collect();
    let mut slips = Vec::new();
    for at in 1..letters.len() {
        let mut edit = |change: &dyn Fn(&mut Vec<char>)| {
            let mut slip = letters.clone();
            change(&mut slip);
            slips.push(String::from_iter(slip));
        };
        edit(&|slip| slip.insert(at, slip[at]));
        edit(&|slip| slip.swap(at, (at + 1).min(letters.len() - 1)));
        if letters.len() > 4 {
            edit(&|slip| _ = slip.remove(at));
        }
        if letters[at] == 'm' {
            edit(&|slip| _ = slip.splice(at..=at, ['r', 'n']));
        }
        if letters[at] == 'o' {
            edit(&|slip| slip[at] = '0');
        }
    }
    slips
}
