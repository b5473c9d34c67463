//! Whether a mention is negated, and how far a negation runs down a list.

use super::clause::{Clause, HABITS, Link, NOT_SMOKING, concepts_of, foreign_words};
use crate::lexicon::Reach;
use crate::text::{Concept::*, Concepts, Term};

/// A list item with one of these before its noun is a statement of its own.
const OWN_STATEMENT: Concepts =
    Concepts::of(&[Affirm, Yes, Now, Former, Quit, Intent, Relapse, Tense, Pronoun, Patient, Who]);
const LONGEST_SHARED_ANSWER: usize = 4;

/// The term that negates `terms[mention]`. With no mention, a negation that has no other object.
pub fn negation(terms: &[Term], mention: Option<usize>, reach: Reach) -> Option<usize> {
    if concepts_of(terms).has(Override) {
        return None;
    }
    let Some(mention) = mention else {
        return (0..terms.len())
            .find(|&at| terms[at].is(Negation | No) && !has_other_object(terms, at));
    };
    if terms[mention].is(Negation | No) {
        return Some(mention);
    }
    before(terms, mention, reach.forward).or_else(|| after(terms, mention, reach.backward))
}

/// Whether the cue at `at` is about the next word: "quit his job", "no alcohol".
pub fn has_other_object(terms: &[Term], at: usize) -> bool {
    let object = terms[at + 1..]
        .iter()
        .take(4)
        .find(|term| !term.is(Determiner | Possessive) || term.is(Per | Smoking));
    object.is_some_and(|term| term.is_foreign() || term.is(NOT_SMOKING))
}

fn before(terms: &[Term], mention: usize, reach: usize) -> Option<usize> {
    let at = terms[..mention].iter().rposition(|term| term.is(Negation))?;
    let between = &terms[at + 1..mention];
    let listed = between.iter().any(|term| term.is(Or));
    let new_subject = between.iter().any(|term| term.is(Pronoun | Patient | Who))
        && !terms[at].is(Reports)
        && !between[0].is(Tense)
        && !between.get(1).is_some_and(|next| next.is(Or));
    let reach = match &terms[mention] {
        _ if terms[at].is(Narrow) => 0,
        mention if mention.is(Assertive) => reach.min(1),
        _ => reach,
    };
    ((listed || foreign_words(between) <= reach) && !new_subject).then_some(at)
}

fn after(terms: &[Term], mention: usize, reach: usize) -> Option<usize> {
    let at = mention + terms[mention..].iter().position(|term| term.is(No))?;
    let other_object = terms[at].is(Negation)
        && (has_other_object(terms, at)
            || terms.get(at + 1).is_some_and(|next| next.is(Intent | Modal | Relapse)));
    (foreign_words(&terms[mention..at]) <= reach && !other_object).then_some(at)
}

/// A cue that reaches over commas to the bare items after it: "denies fever, alcohol, tobacco".
#[derive(Default)]
pub struct OpenList<'a> {
    cue: Option<&'a Term>,
}

impl<'a> OpenList<'a> {
    /// The negation, doubt or advice that covers `clauses[0].terms[mention]` from another clause.
    pub fn covering(&self, clauses: &[Clause<'a>], mention: usize) -> Option<&'a Term> {
        let clause = &clauses[0];
        let (before, term, after) =
            (&clause.terms[..mention], &clause.terms[mention], &clause.terms[mention + 1..]);
        let has_own_cue = concepts_of(after).has(Yes | Now | Former | Quit | Relapse)
            && !concepts_of(after).has(Or)
            && self.cue.is_none_or(|cue| !cue.is(Reports));
        if clause.value > 0
            || has_own_cue
            || clause.terms.iter().any(Term::is_quantity)
            || term.is(Now | Former | Quit | Negation)
        {
            return None;
        }
        let rest = || {
            clauses[1..]
                .iter()
                .take(LONGEST_SHARED_ANSWER)
                .take_while(|next| next.link == Link::List)
        };
        let alternatives = clause.has(Or)
            || rest().any(|next| next.has(Or) && !next.has(Negation | Tense | Pronoun));
        let own_statement = concepts_of(before).has(OWN_STATEMENT.without(if clause.has(Or) {
            Former | Now | Affirm
        } else {
            Concepts::NONE
        })) || (!alternatives
            && (term.is(Assertive) || concepts_of(before).has(History)));
        if own_statement {
            return None;
        }
        self.cue.filter(|_| clause.link == Link::List).or_else(|| {
            let is_item = |clause: &Clause| {
                !clause.has(Negation | Affirm | Now) || shared_answer(clause).is_some()
            };
            rest()
                .take_while(|next| is_item(next))
                .find_map(|next| shared_answer(next))
                .filter(|_| !term.is(Assertive) && after.is_empty())
        })
    }

    pub fn pass(&mut self, clause: &Clause<'a>) {
        let statement = &clause.terms[clause.value..];
        let opener = statement
            .iter()
            .enumerate()
            .rfind(|(_, term)| term.is(Negation | Unknown | Advice) && !term.is(Narrow | HABITS));
        self.cue = match opener {
            // A negation with nothing after it, or after its own topic, is an answer.
            Some((at, term)) => (at + 1 < statement.len()
                && !(term.is(No) && at > 0 && statement[at - 1].is(HABITS))
                && (at > 0 || !concepts_of(clause.label()).has(HABITS)))
            .then_some(term),
            None => self.cue.filter(|_| {
                clause.link == Link::List && clause.value == 0 && !statement[0].is(OWN_STATEMENT)
            }),
        };
    }
}

/// The end of "tobacco, alcohol and drugs are denied".
fn shared_answer<'a>(clause: &Clause<'a>) -> Option<&'a Term> {
    let at = clause
        .terms
        .iter()
        .rposition(|term| term.is(No | Unknown))
        .filter(|at| at + 1 == clause.terms.len() && *at > 0)?;
    if clause.terms[at].is(Reports)
        && clause.terms[..at].iter().rev().take(3).any(|term| term.is(Tense))
    {
        return Some(&clause.terms[at]);
    }
    let linked = clause.terms[at - 1].is(Tense | Colon)
        || clause.terms[at].is(Unknown)
        || !clause.terms[at].is(Negation | Number);
    (linked && clause.terms[0].is(NOT_SMOKING)).then(|| &clause.terms[at])
}
