//! The phrase notation: spaces separate words, `|` alternatives, and a final `?` makes a word optional.

use unicode_normalization::UnicodeNormalization;

use super::RuleFault;
use crate::text::{Kind, tokenize};

pub const MOST_EXPANSIONS: usize = 5000;
pub const LONGEST_PHRASE: usize = 12;

/// Stands for any numeral.
pub const ANY_NUMERAL: &str = "#";

/// One position in a phrase: its alternatives, each a run of tokens, empty if it may be left out.
pub type Choices = Vec<Vec<String>>;

pub fn parse(pattern: &str) -> Result<Vec<Choices>, RuleFault> {
    let positions: Vec<Choices> =
        pattern.split_whitespace().map(position).collect::<Result<_, _>>()?;
    let required = positions.iter().any(|choices| choices.iter().all(|tokens| !tokens.is_empty()));
    let expansions =
        positions.iter().fold(1, |count: usize, choices| count.saturating_mul(choices.len()));
    if !required {
        Err(RuleFault::AllOptional(pattern.to_owned()))
    } else if positions.len() > LONGEST_PHRASE || expansions > MOST_EXPANSIONS {
        Err(RuleFault::TooLong(pattern.to_owned()))
    } else {
        Ok(positions)
    }
}

fn position(written: &str) -> Result<Choices, RuleFault> {
    // Alone, the notation's own marks stand for themselves.
    if written.chars().count() == 1 && !written.starts_with(|c: char| c.is_ascii_digit()) {
        return Ok(vec![vec![spelling(written)]]);
    }
    let required = written.strip_suffix('?');
    let mut choices: Choices =
        required.unwrap_or(written).split('|').map(tokens).collect::<Result<_, _>>()?;
    // An affix is also a word by itself, which other phrases may share.
    let affixes = choices.iter().filter(|tokens| is_affix(&tokens[0]));
    let whole_words: Choices =
        affixes.map(|tokens| vec![tokens[0].trim_matches('*').to_owned()]).collect();
    choices.extend(whole_words);
    choices.extend(required.map(|_| Vec::new()));
    Ok(choices)
}

/// As text is looked up: in lower case, with a plain apostrophe.
fn spelling(written: &str) -> String {
    written.to_lowercase().replace('’', "'").nfc().collect()
}

fn is_affix(word: &str) -> bool {
    word.contains(char::is_alphabetic) && (word.starts_with('*') || word.ends_with('*'))
}

fn tokens(written: &str) -> Result<Vec<String>, RuleFault> {
    let word = spelling(written);
    let is_plain = |word: &str| !word.is_empty() && word.chars().all(char::is_alphabetic);
    let stem = word.strip_prefix('*').or(word.strip_suffix('*')).unwrap_or(&word);
    if is_plain(stem) {
        return Ok(vec![word]);
    }
    let tokens = tokenize(&word, 0..word.len());
    if is_affix(&word) {
        Err(RuleFault::MisplacedStar(written.to_owned()))
    } else if tokens.is_empty() {
        Err(RuleFault::EmptyAlternative)
    } else if tokens.iter().any(|token| token.kind == Kind::Numeral) {
        Err(RuleFault::HasDigits(written.to_owned()))
    } else {
        Ok(tokens.iter().map(|token| word[token.start..token.end].to_owned()).collect())
    }
}
