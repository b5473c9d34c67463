//! Tells a real mention of smoking from a look-alike.

use crate::{
    rules::{
        Finding, Reason,
        clause::{Clause, HABITS, NOT_SMOKING, PRODUCTS},
    },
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

/// What tells a keyword's sense, beside its clause.
#[derive(Clone, Copy)]
pub struct Sense {
    /// All concepts of the sentence.
    pub sentence: Concepts,
    /// Smoking has just been spoken of.
    pub on_topic: bool,
}

impl Sense {
    /// The term of `clause` that speaks of tobacco smoking.
    pub fn mention(self, clause: &Clause) -> Option<usize> {
        let mut mentions = (0..clause.terms.len())
            .filter(|&at| clause.terms[at].is(Smoking) && self.dismissal(clause, at).is_none());
        let first = mentions.next()?;
        // In "20 a day smoker" or "pipe smoker", the cues attach to the word for smoking.
        let is_detail = |at: usize| {
            at >= clause.value && (clause.terms[at].is_quantity() || clause.terms[at].is(Doubtful))
        };
        if is_detail(first) {
            mentions.find(|&at| !is_detail(at)).or(Some(first))
        } else {
            Some(first)
        }
    }

    /// Why the term at `at`, if it is a keyword, is not about tobacco smoking.
    pub fn dismissal(self, clause: &Clause, at: usize) -> Option<Finding> {
        let term = &clause.terms[at];
        let reason = match term.is(Smoking) {
            false if term.is(LookAlike) => Reason::LookAlike,
            false if term.is(PRODUCTS) => Reason::OtherProduct,
            true if names_other_product(clause, at) => Reason::OtherProduct,
            true if self.has_other_sense(clause, at) => Reason::OtherSense,
            true if term.is(Doubtful) && !self.is_supported(clause, at) => Reason::Unsupported,
            _ => return None,
        };
        Some(reason.at(term))
    }

    fn has_other_sense(self, clause: &Clause, at: usize) -> bool {
        let (before, term, after) =
            (&clause.terms[..at], &clause.terms[at], &clause.terms[at + 1..]);
        // "Smoked salmon", but not "smoker with atrial fibrillation".
        let reach = if term.is(Assertive) { 1 } else { 3 };
        let has_telling_neighbour =
            before.tail(reach).has(OtherSense) || after.head(reach).has(OtherSense);
        (term.is(AnySmoke) && has_telling_neighbour)
            || (term.is(Doubtful) && self.sentence.has(OtherSense))
            || (is_pack(term) && clause.has(OtherSense))
    }

    fn is_supported(self, clause: &Clause, at: usize) -> bool {
        let (before, term, after) =
            (clause.before(at), &clause.terms[at], clause.terms.get(at + 1));
        // "Wood smoke", "drain pipe".
        let is_compound = before.tail(1).foreign_words() > 0 && !term.is_quantity();
        let is_listed_habit = self.sentence.has(OtherHabit) && before.ends_in(Or | And | Pause);
        let leads_on =
            |next: &Term| next.is(Colon | Question | Exposure | Or | And) || next.is_rate();
        let is_verb =
            before.ends_in(BEFORE_A_VERB) || after.is_some_and(leads_on) || is_listed_habit;
        let is_on_topic = self.on_topic && !term.is(PerTime);
        let is_given_up = term.is(OtherForm) && before.tail(2).has(Quit);
        !is_compound && (is_on_topic || is_given_up || (term.is(Verb) && is_verb))
    }
}

fn is_pack(term: &Term) -> bool {
    term.is(CountUnit) && !term.is(Cigarette)
}

/// "Smokes cannabis", "Tobacco: chews", "a six-pack of beer a day".
fn names_other_product(clause: &Clause, at: usize) -> bool {
    let (before, term, after) = (&clause.terms[..at], &clause.terms[at], &clause.terms[at + 1..]);
    let answer = clause.body().head(OBJECT_REACH).iter().find(|it| it.is(HABITS | Negation | No));
    let is_answered_so = at < clause.value && answer.is_some_and(|it| it.is(SMOKABLE | Smokeless));
    let object = after.head(OBJECT_REACH).iter().find(|next| {
        // "A smoker with joint pain".
        (next.leads_elsewhere() || next.is(HABITS | And | Or | Switch | Contrast))
            && !(next.is(Smoking) && is_pack(next))
    });
    let has_other_object = object.is_some_and(|object| object.is(SMOKABLE)) && !term.is(Negation);
    let is_compound = before.ends_in(SMOKABLE) && !term.is(Now | Negation);
    let is_in_its_slot = at >= clause.value && clause.label().ends_in(SMOKABLE);
    // In "1 ppd x 10 y etoh socially", the years close the amount.
    let own_words = after.split(Term::is_duration).next().unwrap_or_default();
    match is_pack(term) {
        true => before.has(NOT_SMOKING) || own_words.has(NOT_SMOKING),
        false => {
            is_answered_so
                || (term.is(AnySmoke) && (has_other_object || is_compound || is_in_its_slot))
        }
    }
}
