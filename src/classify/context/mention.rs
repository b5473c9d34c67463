//! Tells a real mention of smoking from a look-alike.

use crate::{
    classify::clause::{Clause, HABITS, NOT_SMOKING},
    text::{Concept::*, Concepts, Term, Terms},
};

const SMOKABLE: Concepts = Concepts::of(&[Vaping, Cannabis, SmokedDrug]);
/// After one of these, "smoke" is a verb.
const BEFORE_A_VERB: Concepts = Concepts::of(&[
    Tense, Modal, Pronoun, Patient, You, Relative, Negation, Now, Former, Quit, Intent, Affirm,
    Exposure, Advice, Both, Who,
]);
/// "Smokes a couple of small joints."
const OBJECT_REACH: usize = 5;

/// The term of `clause` that speaks of tobacco smoking. `sentence`: all concepts of its sentence.
pub fn smoking_mention(clause: &Clause, sentence: Concepts, on_topic: bool) -> Option<usize> {
    if !clause.has(Smoking) {
        return None;
    }
    let is_meant = |at: usize| {
        !clause.terms[at].is(Doubtful)
            || (!sentence.has(OtherSense) && is_supported(clause, at, sentence, on_topic))
    };
    let mut mentions = (0..clause.terms.len()).filter(|&at| {
        clause.terms[at].is(Smoking) && !is_of_something_else(clause, at) && is_meant(at)
    });
    let first = mentions.next()?;
    // In "20 a day smoker" or "pipe smoker", the cues attach to the word for smoking.
    let is_detail = |at: usize| {
        at >= clause.value && (clause.terms[at].is_quantity() || clause.terms[at].is(Doubtful))
    };
    Some(if is_detail(first) {
        mentions.find(|&at| !is_detail(at)).unwrap_or(first)
    } else {
        first
    })
}

fn is_pack(term: &Term) -> bool {
    term.is(CountUnit) && !term.is(Cigarette)
}

fn is_of_something_else(clause: &Clause, at: usize) -> bool {
    let (before, term, after) = (&clause.terms[..at], &clause.terms[at], &clause.terms[at + 1..]);
    // "TOB 10 mg/kg" is tobramycin.
    let has_drug_dose =
        matches!(after, [dose, unit, ..] if dose.number().is_some() && unit.is(OtherUnit));
    if has_drug_dose && !term.is(Assertive | Cigarette) && !term.is_quantity() {
        return true;
    }
    if is_pack(term) {
        return clause.has(NOT_SMOKING | OtherSense);
    }
    // "Tobacco: chews".
    let answer =
        clause.body().head(OBJECT_REACH).iter().find(|term| term.is(HABITS | Negation | No));
    if at < clause.value && answer.is_some_and(|answer| answer.is(SMOKABLE | Smokeless)) {
        return true;
    }
    let object = after.head(OBJECT_REACH).iter().find(|next| {
        next.is(HABITS | And | Or | Switch | Contrast) && !(next.is(Smoking) && is_pack(next))
    });
    let has_other_object = object.is_some_and(|object| object.is(SMOKABLE)) && !term.is(Negation);
    let is_compound = before.ends_in(SMOKABLE) && !term.is(Now | Negation);
    let is_in_its_slot = at >= clause.value && clause.label().ends_in(SMOKABLE);
    let has_other_sense = before.tail(2).has(OtherSense) || after.head(3).has(OtherSense);
    term.is(AnySmoke) && (has_other_object || is_compound || is_in_its_slot || has_other_sense)
}

fn is_supported(clause: &Clause, at: usize, sentence: Concepts, on_topic: bool) -> bool {
    let (before, term, after) = (clause.before(at), &clause.terms[at], clause.terms.get(at + 1));
    // "Wood smoke", "drain pipe".
    let is_compound = before.last().is_some_and(|last| last.is_foreign() || last.is(Place));
    if is_compound && !term.is_quantity() {
        false
    } else if on_topic && !term.is(PerTime) {
        true
    } else if term.is(Verb) {
        let is_listed = sentence.has(OtherHabit)
            && (before.ends_in(Or | And | Pause) || after.is_none_or(|next| next.is(Or | And)));
        before.ends_in(BEFORE_A_VERB)
            || after.is_some_and(|next| next.is(Colon | Question | Exposure) || next.is_rate())
            || is_listed
    } else {
        (term.is_quantity() || term.is(OtherForm)) && before.tail(2).has(Quit | Intent | Changed)
    }
}
