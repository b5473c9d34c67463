//! The phrase notation: spaces separate words, `|` alternatives, and a final `?` makes a word optional.

use anyhow::ensure;
use unicode_normalization::UnicodeNormalization;

use crate::text::{Kind, tokenize};

const MOST_EXPANSIONS: usize = 5000;
const LONGEST_PHRASE: usize = 12;

/// Stands for any numeral.
pub const ANY_NUMERAL: &str = "#";

/// One position in a phrase: its alternatives, each a run of tokens, empty if it may be left out.
pub type Choices = Vec<Vec<String>>;

pub fn parse(pattern: &str) -> anyhow::Result<Vec<Choices>> {
    let positions: Vec<Choices> =
        pattern.split_whitespace().map(position).collect::<Result<_, _>>()?;
    let required = positions.iter().any(|choices| choices.iter().all(|tokens| !tokens.is_empty()));
    ensure!(required, "the phrase `{pattern}` has no required word");
    let expansions =
        positions.iter().fold(1, |count: usize, choices| count.saturating_mul(choices.len()));
    ensure!(
        positions.len() <= LONGEST_PHRASE && expansions <= MOST_EXPANSIONS,
        "the phrase `{pattern}` has over {LONGEST_PHRASE} words or {MOST_EXPANSIONS} forms; split it"
    );
    Ok(positions)
}

fn position(written: &str) -> anyhow::Result<Choices> {
    // Alone, the notation's own marks stand for themselves.
    if written.chars().count() == 1 {
        return Ok(vec![vec![written.to_lowercase()]]);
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

fn is_affix(word: &str) -> bool {
    word.contains(char::is_alphabetic) && (word.starts_with('*') || word.ends_with('*'))
}

fn tokens(written: &str) -> anyhow::Result<Vec<String>> {
    let word: String = written.to_lowercase().nfc().collect();
    if is_affix(&word) || word.chars().all(char::is_alphabetic) && !word.is_empty() {
        return Ok(vec![word]);
    }
    let tokens = tokenize(&word, 0..word.len());
    ensure!(!tokens.is_empty(), "a phrase has an empty alternative");
    ensure!(
        tokens.iter().all(|token| token.kind != Kind::Numeral),
        "`{written}` has digits; write {ANY_NUMERAL} for any numeral"
    );
    Ok(tokens.iter().map(|token| word[token.start..token.end].to_owned()).collect())
}
