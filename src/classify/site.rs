//! What a site's own weights see of a sentence, and the keywords that its training found.

use regex::Regex;

use super::{
    paper_features::words,
    reading::{Reading, Sentence},
};
use crate::{
    lexicon::Lexicon,
    text::{self, Concept::*, Term},
};

/// Terms seen on each side of the first mention.
const REACH: usize = 32;
const LONGEST_RUN: usize = 3;
const LONGEST_KEYWORD: usize = 48;

/// The sentence's runs of up to three terms, in which a bare number stays itself, since it may be a code.
/// Model files hold these features by name, so their spelling must not change.
pub fn features(
    lexicon: &Lexicon,
    text: &str,
    reading: &Reading,
    sentence: &Sentence,
) -> Vec<String> {
    let centre = sentence.mentions.first().copied().unwrap_or(sentence.terms.start + REACH);
    let near = sentence.terms.start.max(centre.saturating_sub(REACH))
        ..sentence.terms.end.min(centre + REACH);
    let terms = reading.terms[near].iter().filter(|term| !term.is(FullStop | LineBreak | Gap));
    let word = |term: &Term| match term.number() {
        Some(_) => text[term.span()].to_lowercase(),
        None => words(lexicon, text, term),
    };
    let mut all = vec!["<start>".to_owned()];
    all.extend(terms.clone().map(word));
    all.push("<end>".to_owned());
    // A listed word alone would also move every ordinary note that holds it.
    let unlisted = terms.filter(|term| term.is_foreign() || term.number().is_some()).map(word);
    let runs = (2..=LONGEST_RUN).flat_map(|length| all.windows(length)).map(|run| run.join(" "));
    let mut features: Vec<String> = unlisted.chain(runs).collect();
    features.sort_unstable();
    features.dedup();
    features
}

/// Words that open the gate, though no lexicon lists them.
pub struct LearntKeywords(Option<Regex>);

impl LearntKeywords {
    pub fn new(words: &[String]) -> Result<Self, regex::Error> {
        let mut words: Vec<String> =
            words.iter().filter(|word| !word.is_empty()).map(|word| regex::escape(word)).collect();
        words.sort_by_key(|word| std::cmp::Reverse(word.len()));
        let pattern = (!words.is_empty()).then(|| Regex::new(&format!("(?i){}", words.join("|"))));
        pattern.transpose().map(Self)
    }

    /// Their byte offsets in `text`, in order.
    pub fn find(&self, text: &str) -> Vec<usize> {
        let hits = self.0.iter().flat_map(|pattern| pattern.find_iter(text));
        let whole =
            hits.filter(|hit| text::word_at(text, hit.start(), LONGEST_KEYWORD) == hit.as_str());
        whole.map(|hit| hit.start()).collect()
    }
}
