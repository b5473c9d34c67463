//! What the network sees: one step for each term near a mention, described by named features.
//! The network's file holds these names, so a change here needs `scripts/train-models`.

use chrono::NaiveDate;

use crate::{
    lexicon::Lexicon,
    text::{self, Concept::*, DAYS_PER_YEAR, Kind, Term, Terms, Value, When},
};

/// The rest of a mention's sentence is always read, this far each way.
const SENTENCE_REACH: usize = 48;
const MOST_WORDS_OF_A_TERM: usize = 8;
/// A numeral this long may be a code, such as 87.891.
const SHORTEST_CODE: usize = 5;

#[derive(Default, Hash)]
pub struct Inputs {
    /// The features of all steps, end to end.
    pub features: Vec<u32>,
    pub step_ends: Vec<usize>,
    /// The step of each mention, in order.
    pub mentions: Vec<usize>,
}

/// A note's mentions among its terms.
pub struct Surroundings<'a> {
    pub lexicon: &'a Lexicon,
    pub text: &'a str,
    pub noted: Option<NaiveDate>,
    pub terms: &'a [Term],
    /// One for each term.
    pub is_read: &'a [bool],
    /// In text order.
    pub mentions: &'a [Mention],
}

pub struct Mention {
    /// Its position among the terms.
    pub at: usize,
    /// The names of what the rules made of it.
    pub findings: Vec<&'static str>,
}

impl Inputs {
    /// `number` gives each feature's number, or none to leave it out.
    pub fn new(around: &Surroundings, number: impl FnMut(&str) -> Option<u32>) -> Self {
        let mut steps = Steps { inputs: Self::default(), name: String::new(), number };
        let newest = around.newest_date();
        let mut mentions = around.mentions.iter().peekable();
        let is_read = around.is_read;
        for at in (0..around.terms.len()).filter(|&at| is_read[at]) {
            if at > 0 && !is_read[at - 1] {
                steps.add("layout:", "skipped");
            }
            if let Some(mention) = mentions.next_if(|mention| mention.at == at) {
                steps.inputs.mentions.push(steps.inputs.step_count());
                mention.findings.iter().for_each(|finding| steps.add("rule:", finding));
            }
            if newest == Some(at) {
                steps.add("value:", "newest");
            }
            steps.describe(around, at);
            steps.inputs.step_ends.push(steps.inputs.features.len());
        }
        steps.inputs
    }

    pub fn step_count(&self) -> usize {
        self.step_ends.len()
    }

    pub fn step(&self, at: usize) -> &[u32] {
        &self.features[at.checked_sub(1).map_or(0, |last| self.step_ends[last])..self.step_ends[at]]
    }
}

/// Whether each term is in the sentence of one of `mentions`, or so many terms before or after it.
pub fn terms_near(
    terms: &[Term],
    mentions: impl Iterator<Item = usize>,
    [least_before, least_after]: [usize; 2],
) -> Vec<bool> {
    let ends_sentence = |term: &Term| term.is(FullStop | LineBreak | Gap);
    let mut is_near = vec![false; terms.len()];
    for at in mentions {
        let before = terms[..at].tail(SENTENCE_REACH).iter().rev();
        let before = before.take_while(|term| !ends_sentence(term)).count().max(least_before);
        let after = terms[at..].head(SENTENCE_REACH).iter();
        let after = after.take_while(|term| !ends_sentence(term)).count().max(least_after);
        is_near[at.saturating_sub(before)..terms.len().min(at + after + 1)].fill(true);
    }
    is_near
}

impl Surroundings<'_> {
    /// Of several dated entries the newest holds, and the network cannot compare dates.
    fn newest_date(&self) -> Option<usize> {
        let dated = self
            .terms
            .iter()
            .enumerate()
            .filter_map(|(at, term)| Some((term.time()?.date(self.noted)?.earliest(), at)));
        let dated: Vec<_> = dated.collect();
        dated.iter().max().filter(|_| dated.len() > 1).map(|(_, at)| *at)
    }

    fn value(&self, term: &Term) -> Option<&'static str> {
        Some(match term.value {
            Value::None | Value::Unit(_) => return None,
            Value::Number(_) => "number",
            Value::Shorthand(_) => "shorthand",
            Value::Rate(_) => "rate",
            Value::PackYears(_) => "pack-years",
            Value::Duration(days) if days.high < DAYS_PER_YEAR => "short",
            Value::Duration(_) => "years",
            Value::Ages(..) | Value::Years(..) => "period",
            Value::Time(When::AtAge(_)) => "age",
            Value::Time(When::Ago(days)) if days.high < 3.0 => "just now",
            Value::Time(When::Ago(days)) if days.high < DAYS_PER_YEAR => "recently",
            Value::Time(When::Ago(_)) => "years ago",
            Value::Time(when) => match when.months_ago_at_most(self.noted, None) {
                Some(..0.0) => "future date",
                Some(..12.0) => "recent date",
                Some(_) => "old date",
                None => "date",
            },
        })
    }
}

struct Steps<F> {
    inputs: Inputs,
    name: String,
    number: F,
}

impl<F: FnMut(&str) -> Option<u32>> Steps<F> {
    fn add(&mut self, kind: &str, word: &str) {
        self.name.clear();
        self.name.push_str(kind);
        if word.is_ascii() {
            self.name.push_str(word);
            self.name.make_ascii_lowercase();
        } else {
            self.name.push_str(&word.to_lowercase().replace('’', "'"));
        }
        self.inputs.features.extend((self.number)(&self.name));
    }

    fn describe(&mut self, around: &Surroundings, at: usize) {
        let (text, term) = (around.text, &around.terms[at]);
        term.concepts.iter().for_each(|concept| self.add("concept:", concept.into()));
        around.value(term).into_iter().for_each(|value| self.add("value:", value));
        let last_end = around.terms[..at].last().map_or(term.start, |last| last.end);
        match text.get(last_end..term.start).unwrap_or_default() {
            "" | " " | "\u{a0}" => {}
            gap if gap.contains('\n') => self.add("layout:", "wrapped"),
            gap if gap.trim().is_empty() => self.add("layout:", "wide gap"),
            _ => self.add("layout:", "noise"),
        }
        if text[term.span()].starts_with(char::is_uppercase) {
            self.add("layout:", "capital");
        }
        // A site's meaning for a word replaces whatever the network knew of it.
        if !around.lexicon.is_sites(term) {
            self.spell(text, term);
        }
    }

    fn spell(&mut self, text: &str, term: &Term) {
        for token in text::tokenize(text, term.span()).into_iter().take(MOST_WORDS_OF_A_TERM) {
            let written = &text[token.start..token.end];
            match token.kind {
                Kind::Paragraph => self.add("layout:", "paragraph"),
                Kind::Numeral if written.len() >= SHORTEST_CODE && !term.is_time() => {
                    self.add("word:", written);
                }
                Kind::Line | Kind::Numeral => {}
                Kind::Word | Kind::Symbol | Kind::Minus => self.add("word:", written),
            }
            // The ending tells the tense of a word that training never met.
            if token.kind == Kind::Word && term.is_foreign() && written.len() > 4 {
                self.add("ending:", &written[written.floor_char_boundary(written.len() - 3)..]);
            }
        }
    }
}
