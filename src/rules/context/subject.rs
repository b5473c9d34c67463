//! Follows who is being spoken of, from clause to clause.

use super::aside;
use crate::{
    rules::{
        Finding, Reason,
        clause::{Clause, HABITS, SECTIONS},
    },
    text::{Concept::*, Concepts, Term, Terms},
};

const GENDERS: Concepts = Concepts::of(&[Male, Female]);
/// "With her two adult sons and daughter."
const COMPANION_REACH: usize = 7;

/// The last relative named, whom a pronoun may stand for.
#[derive(Clone, Copy)]
struct Antecedent<'a> {
    relative: &'a Term,
    /// The concepts of the "his" in "his sister", which give the patient's gender.
    owner: Concepts,
    in_this_sentence: bool,
}

#[derive(Default)]
pub struct Subject<'a> {
    /// The relative who is the subject now.
    other: Option<&'a Term>,
    /// What made the sentence one about people in general.
    general: Option<&'a Term>,
    antecedent: Option<Antecedent<'a>>,
    /// The concepts of the sentence so far.
    pub seen: Concepts,
    /// The sentence has turned from a relative to the patient.
    turned: bool,
}

impl<'a> Subject<'a> {
    pub fn begin_sentence(&mut self) {
        let antecedent = self
            .antecedent
            .filter(|last| last.in_this_sentence)
            .map(|last| Antecedent { in_this_sentence: false, ..last });
        *self = Self { antecedent, ..Self::default() };
    }

    pub fn is_surely_patient(&self) -> bool {
        self.turned && self.other.is_none()
    }

    /// Reads on through `clause`, and says why its `mention` is not the patient's, if it is not.
    pub fn pass(&mut self, clause: &Clause<'a>, mention: Option<usize>) -> Option<Finding> {
        if clause.label().has(HABITS | SECTIONS) {
            (self.other, self.general) = (None, None);
        }
        self.general = self.general.filter(|_| !clause.contradicts());
        let split = mention.map_or(clause.terms.len(), |at| at + 1);
        (0..split).for_each(|at| self.step(clause, at));
        // "Lives with his wife, who smokes, but does not smoke himself."
        let is_reflexive = clause.terms[split..].has(Reflexive) && !clause.has(Relative | Who);
        self.other = self.other.filter(|_| !is_reflexive);
        let veto = (self.other.map(|relative| Reason::OtherPerson.at(relative)))
            .or_else(|| aside::described_as_anothers(clause, mention?))
            .or_else(|| aside::in_general(clause, mention, self.seen, self.general));
        (split..clause.terms.len()).for_each(|at| self.step(clause, at));
        veto
    }

    fn step(&mut self, clause: &Clause<'a>, at: usize) {
        let (before, term, after) = (clause.before(at), &clause.terms[at], clause.after(at));
        let is_accompanied = before.ends_in(Companion) && !before.ends_in(Tense);
        let is_impersonal_so_far = !self.seen.has(Unknown | Pronoun | Possessive | Patient);
        if term.is(Relative) {
            let owner = before.tail(1);
            let owner = if owner.has(Possessive) { owner.concepts() } else { Concepts::NONE };
            self.antecedent = Some(Antecedent { relative: term, owner, in_this_sentence: true });
            self.other = is_subject(before, term, after).then_some(term).or(self.other);
        } else if term.is(Patient) && !is_accompanied {
            (self.other, self.turned) = (None, true);
        } else if term.is(Pronoun) || (term.is(Possessive) && after.is_at(0, Smoking)) {
            self.pronoun(term, clause.contradicts());
        } else if term.is(Generic | Hypothetical)
            && !term.is(Smoking | Unknown)
            && is_impersonal_so_far
        {
            self.general = Some(term);
        }
        self.seen |= term.concepts;
    }

    /// Decides whether "he" or "she" is the patient or the last relative.
    fn pronoun(&mut self, pronoun: &Term, follows_but: bool) {
        self.turned |= follows_but;
        let Some(Antecedent { relative, owner, .. }) = self.antecedent else { return };
        let Some(gender) = [Male, Female].into_iter().find(|&it| pronoun.is(it)) else { return };
        let cannot_be_relative = relative.is(GENDERS) && !relative.is(gender);
        let cannot_be_patient = owner.has(GENDERS) && !owner.has(gender);
        if cannot_be_relative || (follows_but && owner.has(gender)) {
            (self.other, self.turned) = (None, true);
        } else if cannot_be_patient {
            self.other = Some(relative);
            self.antecedent = Some(Antecedent { relative, owner, in_this_sentence: true });
        }
    }
}

/// A relative is the subject unless only accompanying, quoted, or named beside the patient.
fn is_subject(before: &[Term], relative: &Term, after: &[Term]) -> bool {
    let has_who = after.head(4).iter().take_while(|it| !it.is(Smoking)).any(|it| it.is(Who));
    let is_quoted =
        after.is_at(0, Reports) && (!after.is_at(0, Negation) || after.head(3).has(Pronoun));
    // "At his father's funeral".
    let owns_something_else = relative.is(Possessive) && after.head(1).foreign_words() > 0;
    let is_modifier = |term: &Term| {
        term.is(Possessive | Determiner | Relative | Filler) && !term.is(Companion | Pronoun)
    };
    let before = before.tail(COMPANION_REACH);
    let lead = before.head(before.iter().rposition(|it| !is_modifier(it)).map_or(0, |at| at + 1));
    // "He and his wife smoke", "neither he nor his wife".
    let is_paired =
        matches!(lead, [.., one, link] if link.is(And | Or) && one.is(Pronoun | Patient));
    let has_own_verb = after.is_at(0, Assertive | Verb | Tense | Quit | Negation | Now);
    let is_companion = match lead.ends_in(Companion) {
        true => !lead.ends_in(Agent) && !after.is_at(0, AnySmoke),
        false => before.has(Companion) && !has_own_verb,
    };
    // "She is a grandmother", "a 34-year-old mother".
    let is_copula = |pair: &[Term]| pair[0].is(Tense) && !pair[0].is(Companion) && pair[1].is(One);
    let is_introduced = before.windows(2).any(is_copula) && before.has(Pronoun | Patient);
    let is_patients_role = is_introduced && !before.has(Companion | Possessive);
    !is_patients_role
        && (has_who || !(is_quoted || owns_something_else || is_paired || is_companion))
}
