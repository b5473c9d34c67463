//! Splits a sentence into clauses and `label: value` slots, each about one thing.

use std::ops::Range;

use crate::text::{Concept::*, Concepts, Term};

pub const PRODUCTS: Concepts = Concepts::of(&[Vaping, Cannabis, Smokeless]);
pub const NOT_SMOKING: Concepts =
    Concepts::of(&[Vaping, Cannabis, Smokeless, SmokedDrug, OtherHabit]);
pub const HABITS: Concepts =
    Concepts::of(&[Smoking, Vaping, Cannabis, Smokeless, SmokedDrug, OtherHabit]);
pub const SECTIONS: Concepts = Concepts::of(&[Section, FamilySection, AdviceSection, BirthSection]);
const STATUS: Concepts = Concepts::of(&[Negation, No, Yes, Now, Former, Quit]);
const LONGEST_LABEL: usize = 8;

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
        Self { sentence, offset: range.start, terms, value, link, concepts: concepts_of(terms) }
    }

    pub fn has(&self, concepts: impl Into<Concepts>) -> bool {
        self.concepts.has(concepts)
    }

    /// Without its colon or question mark.
    pub fn label(&self) -> &'a [Term] {
        &self.terms[..self.value.saturating_sub(1)]
    }

    pub fn is_question(&self) -> bool {
        self.value > 0 && self.terms[self.value - 1].is(Question)
    }
}

pub fn concepts_of(terms: &[Term]) -> Concepts {
    terms.iter().fold(Concepts::NONE, |all, term| all | term.concepts)
}

pub fn foreign_words(terms: &[Term]) -> usize {
    terms.iter().filter(|term| term.is_foreign()).count()
}

pub fn clauses(sentence: &[Term]) -> Vec<Clause<'_>> {
    let mut clauses = Vec::new();
    let (mut start, mut value, mut link) = (0, None, Link::Opening);
    let mut last_habit = None;
    for (at, term) in sentence.iter().enumerate() {
        let is_label_end = term.is(Colon | Question);
        let cut = if is_label_end {
            let label = label_start(sentence, start, value, at);
            (label > start).then_some((label, label, Link::Abrupt))
        } else if term.is(Contrast) {
            Some((at, at, Link::Contrast))
        } else if term.is(FullStop | LineBreak | Gap)
            || (term.is(Pause | Dash | Cell | And) && !coordinates(sentence, at))
        {
            Some((at, at + 1, Link::List))
        } else if term.is(HABITS) {
            let cut = last_habit
                .filter(|&habit| habit >= start)
                .and_then(|habit| topic_change(sentence, start, habit, at));
            cut.map(|cut| (cut, cut, Link::Abrupt))
        } else {
            None
        };
        if let Some((end, next, next_link)) = cut {
            let only_link = end == start + 1
                && sentence[start].concepts.without(Filler | Unfinished) == Contrast.into();
            if end > start && !only_link {
                clauses.push(Clause::new(sentence, start..end, value, link));
                link = next_link;
            } else if next_link == Link::Contrast {
                link = next_link;
            }
            (start, value) = (next, None);
        }
        if is_label_end {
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
    let (Some(left), Some(right)) =
        (at.checked_sub(1).map(|left| &sentence[left]), sentence.get(at + 1))
    else {
        return false;
    };
    let own_cue =
        sentence.get(at + 2).is_some_and(|next| next.is_quantity() || next.number().is_some());
    sentence[at].is(And)
        && left.is(HABITS)
        && right.is(HABITS)
        && !(right.is(Smoking) && right.is(Assertive | Negation))
        && !right.is_quantity()
        && !own_cue
}

/// Where an unpunctuated clause turns from one habit to another: "smoker no alcohol".
fn topic_change(sentence: &[Term], start: usize, first: usize, second: usize) -> Option<usize> {
    let between = &sentence[first + 1..second];
    let labelled = sentence.get(second + 1).is_some_and(|next| next.is(Colon));
    if sentence[first].is(Smoking) == sentence[second].is(Smoking)
        || labelled
        || concepts_of(between).has(Or | And | Switch)
    {
        return None;
    }
    let answered = between.first().is_some_and(|next| next.is(Colon) && between.len() > 1)
        || (first == start
            && between.first().is_some_and(|next| next.is(STATUS))
            && !(sentence[first].is(Assertive) && sentence[first].is(Smoking)));
    match between.iter().position(|term| term.is(STATUS)) {
        // Swedish negates after the verb, so a second verb starts afresh.
        Some(_) if answered || sentence[second].is(Assertive) && sentence[first].is(Smoking) => {
            Some(second)
        }
        Some(cue) => Some(first + 1 + cue),
        None if between.is_empty()
            && sentence[first].is(Assertive)
            && sentence[second].is(Smokeless) =>
        {
            Some(second)
        }
        None => {
            (sentence[second].is(Smoking) && sentence[second].is(Now | Negation)).then_some(second)
        }
    }
}

/// Where the label that ends at `colon` starts. In flattened text it follows the last slot's value.
fn label_start(sentence: &[Term], start: usize, value: Option<usize>, colon: usize) -> usize {
    let from = value.unwrap_or(start);
    let Some((last, earlier)) = sentence[from..colon].split_last() else { return colon };
    let answered = value.is_some()
        && earlier.first().is_some_and(|first| first.is(Yes | No) || first.number().is_some());
    let from = from + usize::from(answered);
    if sentence[colon].is(Question) {
        return from;
    }
    let own = colon - 1;
    let after_topic = value
        .is_some_and(|value| concepts_of(&sentence[start..value]).has(HABITS | Exposure | Detail));
    let back = |keeps: &dyn Fn(&Term) -> bool| {
        sentence[from..own].iter().rev().take(LONGEST_LABEL).take_while(|term| keeps(term)).count()
    };
    if last.is(SECTIONS | Detail) && !last.is(Loose) {
        own
    } else if last.is(HABITS) && (after_topic || concepts_of(earlier).has(HABITS)) {
        own - back(&|term| {
            term.is(And | Exposure)
                || (term.is(HABITS)
                    && !term.is(Assertive)
                    && !term.is_quantity()
                    && sentence[own - 1].is(And))
        })
    } else if after_topic {
        let words = back(&|term| term.is_foreign() || term.is(Filler | Exposure));
        own - words
            - usize::from(
                words == 0 && !last.is_foreign() && own > from && sentence[own - 1].is(HABITS),
            )
    } else if value.is_some() {
        own - back(&|term| term.is_foreign() == last.is_foreign())
    } else {
        from
    }
}
