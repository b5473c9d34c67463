//! Every word of the lexicon by number, with its compounds and slips of the finger.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::pattern::ANY_NUMERAL;

pub type Word = u32;

pub const NUMERAL: Word = 0;
pub const LONGEST_WORD: usize = 48;

pub struct Vocabulary {
    words: FxHashMap<Box<[u8]>, Word>,
    spellings: Vec<String>,
    /// From `*ending` and `beginning*`, longest first.
    endings: Vec<(String, Word)>,
    beginnings: Vec<(String, Word)>,
}

impl Default for Vocabulary {
    fn default() -> Self {
        let spellings = vec![ANY_NUMERAL.to_owned()];
        Self { words: FxHashMap::default(), spellings, endings: Vec::new(), beginnings: Vec::new() }
    }
}

impl Vocabulary {
    pub fn add(&mut self, spelling: &str) -> Word {
        if spelling == ANY_NUMERAL {
            return NUMERAL;
        }
        if let Some(&word) = self.words.get(spelling.as_bytes()) {
            return word;
        }
        let word = self.spellings.len() as Word;
        self.spellings.push(spelling.to_owned());
        self.words.insert(spelling.as_bytes().into(), word);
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
        self.spellings[word as usize].trim_matches('*')
    }

    /// Lets slips in the `misspelt` words, and any word typed without its accents, be found.
    pub fn add_misspellings(&mut self, misspelt: &[String], plain_letters: &BTreeMap<char, char>) {
        let mut variants: Vec<(String, Word)> = Vec::new();
        for spelling in misspelt {
            if let Some(ending) = spelling.strip_prefix('*') {
                let word = self.add(spelling);
                self.endings.extend(
                    slips(ending)
                        .into_iter()
                        .filter(|slip| !ending.starts_with(slip.as_str()))
                        .map(|slip| (slip, word)),
                );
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
            self.words.entry(variant.into_bytes().into()).or_insert(word);
        }
    }

    /// The word as written, in any letter case.
    pub fn find(&self, written: &str) -> Option<Word> {
        if written.len() > LONGEST_WORD {
            return None;
        }
        if !written.is_ascii() {
            let letters =
                written.nfc().flat_map(char::to_lowercase).map(|c| if c == '’' { '\'' } else { c });
            return self.find_lower(String::from_iter(letters).as_bytes());
        }
        let mut buffer = [0; LONGEST_WORD];
        let lower = &mut buffer[..written.len()];
        lower.copy_from_slice(written.as_bytes());
        lower.make_ascii_lowercase();
        self.find_lower(lower)
    }

    fn find_lower(&self, lower: &[u8]) -> Option<Word> {
        self.words.get(lower).copied().or_else(|| {
            let ending = self.endings.iter().find(|(affix, _)| lower.ends_with(affix.as_bytes()));
            let found = ending.or_else(|| {
                self.beginnings.iter().find(|(affix, _)| lower.starts_with(affix.as_bytes()))
            });
            found.map(|(_, word)| *word)
        })
    }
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
