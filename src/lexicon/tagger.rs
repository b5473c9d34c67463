//! Turns text into terms: the longest phrase wins.

use std::ops::Range;

use super::{
    Lexicon,
    vocabulary::{NUMERAL, Word},
};
use crate::text::{self, Concept, Concepts, Kind, Term, Token, Value};

/// How the lexicon writes a hyphen that is a sign.
const MINUS: &str = "−";
/// Two unlisted words may be pieces of one if either has no more bytes than this.
const SHORTEST_PIECE: usize = 3;
const OPENING_BYTES: usize = 400;

impl Lexicon {
    /// The terms of `text[within]`, with offsets into `text`.
    pub fn terms(&self, text: &str, within: Range<usize>) -> Vec<Term> {
        let tokens = self.unwrapped_tokens(text, within);
        let mut terms = Vec::with_capacity(tokens.len() + 1);
        let mut at = 0;
        while let Some(&(token, _)) = tokens.get(at) {
            // A stray hyphen inside a phrase does not break it: "non - smoker".
            let is_stray = |position: usize, token: &Token| {
                position > at
                    && token.kind == Kind::Symbol
                    && text.as_bytes()[token.start] == b'-'
                    && tokens[position - 1].0.kind == Kind::Word
            };
            let words = (at..)
                .zip(&tokens[at..])
                .filter(|(position, (token, _))| !is_stray(*position, token));
            let mut term = Term {
                concepts: Concepts::NONE,
                start: token.start,
                end: token.end,
                rules: None,
                value: Value::None,
            };
            match (
                self.phrases.longest(words.map(|(position, (_, word))| (position, *word))),
                token.kind,
            ) {
                (Some((phrase, last)), _) => {
                    let meaning = self.phrases.meaning(phrase);
                    term.concepts = meaning.concepts;
                    term.value = meaning.value.map_or(Value::None, Value::Unit);
                    (term.rules, term.end, at) = (Some(phrase), tokens[last].0.end, last);
                }
                (None, Kind::Line | Kind::Paragraph) => term.concepts = Concept::LineBreak.into(),
                (None, Kind::Numeral) => term.value = text::read_numeral(&text[term.span()]),
                (None, Kind::Symbol | Kind::Minus) => term.concepts = Concept::Noise.into(),
                (None, Kind::Word) => {}
            }
            terms.push(term);
            at += 1;
        }
        terms
    }

    /// The terms with which a note says who the patient is.
    pub fn opening(&self, text: &str) -> Vec<Term> {
        self.terms(text, 0..text.floor_char_boundary(OPENING_BYTES))
    }

    /// A term's words in lower case, as the lexicon spells them if it has them.
    pub fn spelling(&self, text: &str, term: &Term) -> String {
        let written = &text[term.span()];
        let Some(phrase) = term.rules else { return written.to_lowercase() };
        let mut words: Vec<&str> =
            self.phrases.words(phrase).map(|word| self.vocabulary.spelling(word)).collect();
        words.reverse();
        // A compound found by its ending is a word of its own.
        if words.len() == 1 && written.len() > words[0].len() + 1 {
            written.to_lowercase()
        } else {
            words.join(" ")
        }
    }

    fn unwrapped_tokens(&self, text: &str, within: Range<usize>) -> Vec<(Token, Option<Word>)> {
        let all = text::tokenize(text, within);
        let mut tokens: Vec<(Token, Option<Word>)> = Vec::with_capacity(all.len());
        for token in all {
            let word = match token.kind {
                Kind::Symbol if text[token.start..].starts_with(text::LEADER) => {
                    self.vocabulary.find(":")
                }
                Kind::Word | Kind::Symbol => self.vocabulary.find(&text[token.start..token.end]),
                Kind::Minus => self.vocabulary.find(MINUS),
                Kind::Numeral => Some(NUMERAL),
                Kind::Line if self.runs_on(text, &tokens, token) => continue,
                Kind::Line | Kind::Paragraph => None,
            };
            if let Some(last) = tokens.last_mut()
                && let Some(whole) = self.rejoined(text, *last, (token, word))
            {
                *last = (Token { end: token.end, ..last.0 }, Some(whole));
                continue;
            }
            tokens.push((token, word));
        }
        tokens
    }

    /// A word that the page's margin split ("smok-", "ing"), or that came out of a PDF in two pieces.
    fn rejoined(
        &self,
        text: &str,
        first: (Token, Option<Word>),
        second: (Token, Option<Word>),
    ) -> Option<Word> {
        let [head, tail] = [first.0, second.0].map(|token| &text[token.start..token.end]);
        let is_split = match &text.as_bytes()[first.0.end..second.0.start] {
            [b'-', _, ..] => true,
            [b' '] => {
                first.1.is_none()
                    && second.1.is_none()
                    && head.len().min(tail.len()) <= SHORTEST_PIECE
            }
            _ => false,
        };
        is_split.then(|| self.vocabulary.find(&[head, tail].concat()))?
    }

    fn runs_on(&self, text: &str, before: &[(Token, Option<Word>)], line_end: Token) -> bool {
        let means = |back: usize| {
            let word = before.len().checked_sub(back).and_then(|at| before[at].1);
            word.map_or(Concepts::NONE, |word| self.phrases.concepts_of(word))
        };
        // A slot's answer is complete even when the word could begin a sentence: "Alcohol: denies".
        let ended = means(1).has(Concept::FullStop | Concept::Colon | Concept::Question)
            || means(2).has(Concept::Colon);
        let counts = means(1).has(Concept::Number | Concept::CountUnit)
            || before.last().is_some_and(|(token, _)| token.kind == Kind::Numeral);
        let unfinished = means(1).has(Concept::Unfinished)
            || (counts && text[line_end.end..].starts_with(char::is_lowercase));
        !ended && text::is_wrapped_line(text, line_end.start..line_end.end, unfinished)
    }
}
