//! Tells a real mention of smoking from a look-alike.

use super::clause::{Clause, HABITS, NOT_SMOKING, concepts_of};
use crate::text::{Concept::*, Concepts, Value};

const SMOKABLE: Concepts = Concepts::of(&[Vaping, Cannabis, SmokedDrug]);
/// "Smokes a couple of small joints."
const OBJECT_REACH: usize = 5;

/// The term of `clause` that speaks of tobacco smoking. `sentence`: all concepts of its sentence.
pub fn smoking_mention(clause: &Clause, sentence: Concepts, on_topic: bool) -> Option<usize> {
    if !clause.has(Smoking) {
        return None;
    }
    let mut mentions = (0..clause.terms.len()).filter(|&at| {
        let term = &clause.terms[at];
        term.is(Smoking)
            && !is_of_something_else(clause, at)
            && (!term.is(Doubtful)
                || (!sentence.has(OtherSense) && is_supported(clause, at, sentence, on_topic)))
    });
    let first = mentions.next()?;
    // In "20 a day smoker" or "pipe smoker", the cues attach to the word for smoking.
    let is_detail = |at: usize| clause.terms[at].is_quantity() || clause.terms[at].is(Doubtful);
    Some(if is_detail(first) && first >= clause.value {
        mentions.find(|&at| !is_detail(at)).unwrap_or(first)
    } else {
        first
    })
}

fn is_of_something_else(clause: &Clause, at: usize) -> bool {
    let (term, after) = (&clause.terms[at], &clause.terms[at + 1..]);
    // "TOB 10 mg/kg" is tobramycin.
    if matches!(after, [dose, unit, ..] if dose.number().is_some() && unit.is(OtherUnit))
        && !term.is(Assertive | Cigarette)
        && !term.is_quantity()
    {
        return true;
    }
    if term.is(CountUnit) && !term.is(Cigarette) {
        return clause.has(NOT_SMOKING | OtherSense);
    }
    if at < clause.value {
        // "Tobacco: chews"
        let answer = clause.terms[clause.value..]
            .iter()
            .take(OBJECT_REACH)
            .find(|term| term.is(HABITS | Negation | No));
        if answer.is_some_and(|answer| answer.is(SMOKABLE | Smokeless)) {
            return true;
        }
    }
    if !term.is(AnySmoke) {
        return false;
    }
    let object = after.iter().take(OBJECT_REACH).find(|term| {
        term.is(HABITS | And | Or | Switch | Contrast)
            && !(term.is(Smoking) && term.is(CountUnit) && !term.is(Cigarette))
    });
    let compound = at > 0 && clause.terms[at - 1].is(SMOKABLE) && !term.is(Now | Negation);
    let in_its_slot = at >= clause.value
        && clause.value > 0
        && clause.terms[clause.value - 2.min(clause.value)].is(SMOKABLE);
    let nearby = &clause.terms[at.saturating_sub(2)..clause.terms.len().min(at + 3)];
    object.is_some_and(|object| object.is(SMOKABLE)) && !term.is(Negation)
        || compound
        || in_its_slot
        || concepts_of(nearby).has(OtherSense)
}

fn is_supported(clause: &Clause, at: usize, sentence: Concepts, on_topic: bool) -> bool {
    let before = (clause.offset + at).checked_sub(1).map(|before| &clause.sentence[before]);
    let after = clause.terms.get(at + 1);
    let follows = |concepts: Concepts| before.is_some_and(|term| term.is(concepts));
    if before.is_some_and(|term| term.is_foreign() || term.is(Place))
        && !clause.terms[at].is_quantity()
    {
        return false;
    }
    if on_topic {
        return true;
    }
    if !clause.terms[at].is(Verb) {
        return follows(Quit | Intent | Changed) && clause.terms[at].is_quantity();
    }
    follows(
        Tense
            | Modal
            | Pronoun
            | Patient
            | You
            | Relative
            | Negation
            | Now
            | Former
            | Quit
            | Intent
            | Affirm
            | Exposure
            | Advice
            | Both
            | Who,
    ) || after.is_some_and(|term| {
        term.is(Colon | Question | Exposure) || matches!(term.value, Value::Rate(_))
    }) || (sentence.has(OtherHabit)
        && (follows(Or | And | Pause) || after.is_none_or(|term| term.is(Or | And))))
}
