//! Splits a sentence into clauses and `label: value` slots, each about one thing.

use std::ops::Range;

use crate::text::{Concept::*, Concepts, Term, Terms};

pub const PRODUCTS: Concepts = Concepts::of(&[Vaping, Cannabis, Smokeless]);
pub const NOT_SMOKING: Concepts =
    Concepts::of(&[Vaping, Cannabis, Smokeless, SmokedDrug, OtherHabit]);
pub const HABITS: Concepts =
    Concepts::of(&[Smoking, Vaping, Cannabis, Smokeless, SmokedDrug, OtherHabit]);
pub const SECTIONS: Concepts = Concepts::of(&[Section, FamilySection, AdviceSection, BirthSection]);
const STATUS: Concepts = Concepts::of(&[Negation, No, Yes, Now, Former, Quit]);
const LONGEST_LABEL: usize = 8;
/// Unpunctuated text is cut here, which bounds the work on each clause.
const LONGEST_CLAUSE: usize = 64;

/// How a clause joins the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    Opening,
    List,
    Contrast,
    /// Nothing but a change of topic, as between flattened slots.
    Abrupt,
}

#[derive(Clone, Copy)]
pub struct Clause<'a> {
    pub sentence: &'a [Term],
    /// Where `terms` starts in the sentence.
    pub offset: usize,
    /// Never empty.
    pub terms: &'a [Term],
    /// Where a slot's value starts in `terms`; 0 if the clause is no slot.
    pub value: usize,
    pub link: Link,
    concepts: Concepts,
}

impl<'a> Clause<'a> {
    fn new(sentence: &'a [Term], range: Range<usize>, value: Option<usize>, link: Link) -> Self {
        let terms = &sentence[range.clone()];
        let value = value.map_or(0, |value| value.min(range.end) - range.start);
        Self { sentence, offset: range.start, terms, value, link, concepts: terms.concepts() }
    }

    pub fn has(&self, concepts: impl Into<Concepts>) -> bool {
        self.concepts.has(concepts)
    }

    pub fn is_slot(&self) -> bool {
        self.value > 0
    }

    /// A slot's label, without its colon or question mark.
    pub fn label(&self) -> &'a [Term] {
        &self.terms[..self.value.saturating_sub(1)]
    }

    /// A slot's value, or else the whole clause.
    pub fn body(&self) -> &'a [Term] {
        &self.terms[self.value..]
    }

    pub fn is_question(&self) -> bool {
        self.terms[..self.value].ends_in(Question)
    }

    /// The sentence up to the clause's term at `at`.
    pub fn before(&self, at: usize) -> &'a [Term] {
        &self.sentence[..self.offset + at]
    }

    /// The sentence past the clause's term at `at`.
    pub fn after(&self, at: usize) -> &'a [Term] {
        &self.sentence[self.offset + at + 1..]
    }

    /// Starts with a "but", and not a mere "because" or semicolon.
    pub fn contradicts(&self) -> bool {
        self.terms[0].is(Opposes)
    }
}

pub fn clauses(sentence: &[Term]) -> Vec<Clause<'_>> {
    let mut clauses = Vec::new();
    let (mut start, mut value, mut link) = (0, None, Link::Opening);
    let mut last_habit = None;
    for (at, term) in sentence.iter().enumerate() {
        let is_separator = term.is(Pause | Dash | Cell | And) && !coordinates(sentence, at);
        // Where this clause ends, where the next starts, and how they join.
        let cut = if term.is(Colon | Question) {
            let label = label_start(sentence, start, value, at);
            (label > start).then_some((label, label, Link::Abrupt))
        } else if term.is(Contrast) {
            Some((at, at, Link::Contrast))
        } else if is_separator || term.is(FullStop | LineBreak | Gap) {
            Some((at, at + 1, Link::List))
        } else if at - start >= LONGEST_CLAUSE {
            Some((at, at, Link::List))
        } else {
            let first = last_habit.filter(|&habit| habit >= start && term.is(HABITS));
            first
                .and_then(|first| topic_change(sentence, start, first, at))
                .map(|cut| (cut, cut, Link::Abrupt))
        };
        if let Some((end, next, next_link)) = cut {
            let is_only_link = end == start + 1
                && sentence[start].concepts.without(Filler | Unfinished | Opposes | Then)
                    == Contrast.into();
            if end > start && !is_only_link {
                clauses.push(Clause::new(sentence, start..end, value, link));
                link = next_link;
            } else if next_link == Link::Contrast {
                link = next_link;
            }
            (start, value) = (next, None);
        }
        if term.is(Colon | Question) {
            value = Some(at + 1);
        }
        if term.is(HABITS) {
            last_habit = Some(at);
        }
    }
    if start < sentence.len() {
        clauses.push(Clause::new(sentence, start..sentence.len(), value, link));
    }
    clauses
}

/// "Alcohol and tobacco" share their cues; "alcohol and smokes daily" do not.
fn coordinates(sentence: &[Term], at: usize) -> bool {
    let Some(right) = sentence.get(at + 1).filter(|right| right.is(HABITS)) else { return false };
    let has_figure = right.is_quantity()
        || sentence.get(at + 2).is_some_and(|next| next.is_quantity() || next.number().is_some());
    let is_statement = has_figure || (right.is(Smoking) && right.is(Assertive | Negation));
    sentence[at].is(And) && sentence[..at].ends_in(HABITS) && !is_statement
}

/// Where an unpunctuated clause turns from one habit to another: "smoker no alcohol".
fn topic_change(sentence: &[Term], start: usize, first: usize, second: usize) -> Option<usize> {
    let (one, between, other) = (&sentence[first], &sentence[first + 1..second], &sentence[second]);
    let is_one_topic = one.is(Smoking) == other.is(Smoking) || between.has(Or | And | Switch);
    if is_one_topic || sentence.is_at(second + 1, Colon) {
        return None;
    }
    let Some(last_cue) = between.iter().rposition(|term| term.is(STATUS)) else {
        let is_own_statement = other.is(Smoking) && other.is(Now | Negation);
        return is_own_statement.then_some(second);
    };
    // "Tobacco no alcohol yes", "tobacco: no alcohol", and verbs that come before their negation.
    let is_heading =
        first == start && between[0].is(STATUS) && !(one.is(Smoking) && one.is(Assertive));
    let is_slot = between[0].is(Colon) && one.is(Smoking);
    let cues_follow_their_habit = is_heading || is_slot || (one.is(Smoking) && other.is(Assertive));
    let cues = between[..last_cue].iter().rev().take_while(|term| term.is(STATUS)).count();
    Some(if cues_follow_their_habit { second } else { first + 1 + last_cue - cues })
}

/// Where the label that ends at `colon` starts. A heading is taken whole, so that the "current" of
/// "Current medications:" is no statement. In flattened text it follows the last slot's value.
fn label_start(sentence: &[Term], start: usize, value: Option<usize>, colon: usize) -> usize {
    let from = value.unwrap_or(start);
    let Some((last, earlier)) = sentence[from..colon].split_last() else { return colon };
    let is_answer = |term: &Term| term.is(STATUS | Unknown) || term.has_value();
    let answer = usize::from(value.is_some() && earlier.head(1).any(is_answer));
    let follows_statement = (earlier.has(HABITS) && last.is(SECTIONS | Detail | HABITS))
        || (earlier.tail(2).any(Term::is_time) && earlier.has(Quit));
    if sentence[colon].is(Question) || (value.is_none() && !follows_statement) {
        return from + answer;
    }
    let earlier = &earlier[answer..];
    // "Tobacco/alcohol:".
    let is_partner = |term: &Term| {
        earlier.ends_in(And) && term.is(And | HABITS) && !term.is(Assertive) && !term.is_quantity()
    };
    let is_modifier = |term: &Term| {
        let is_unlisted = term.is_foreign() && !last.is(SECTIONS | Detail | HABITS);
        let is_adjective = term.is(Now | Former | Lifetime | Exposure) && !term.is(No | Smoking);
        is_unlisted || is_adjective || is_partner(term)
    };
    colon - 1 - earlier.tail(LONGEST_LABEL).iter().rev().take_while(|it| is_modifier(it)).count()
}
