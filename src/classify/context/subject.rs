//! Follows who is being spoken of, from clause to clause.

use super::aside;
use crate::{
    classify::clause::{Clause, HABITS, Link, SECTIONS},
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
    seen: Concepts,
    /// The sentence has turned from a relative to the patient.
    turned: bool,
    met_relative: bool,
}

impl<'a> Subject<'a> {
    pub fn begin_sentence(&mut self) {
        let antecedent = self
            .antecedent
            .filter(|last| last.in_this_sentence)
            .map(|last| Antecedent { in_this_sentence: false, ..last });
        *self = Self { antecedent, met_relative: self.met_relative, ..Self::default() };
    }

    /// The concepts of the sentence so far.
    pub fn seen(&self) -> Concepts {
        self.seen
    }

    pub fn has_met_relative(&self) -> bool {
        self.met_relative
    }

    pub fn is_surely_patient(&self) -> bool {
        self.turned && self.other.is_none()
    }

    /// Reads on through `clause`, and returns the term that makes its `mention` not the patient's.
    pub fn pass(&mut self, clause: &Clause<'a>, mention: Option<usize>) -> Option<&'a Term> {
        let label = clause.label().concepts();
        let is_in_relatives_slot =
            matches!(clause.before(0), [.., who, colon] if who.is(Relative) && colon.is(Colon));
        if label.has(HABITS | SECTIONS) && !is_in_relatives_slot {
            self.other = None;
        }
        let is_new_slot = label.has(SECTIONS) || (label.has(HABITS) && clause.link == Link::Abrupt);
        if is_new_slot || (clause.contradicts() && !self.seen.has(You)) {
            self.general = None;
        }
        // "Triggers: dust, cats, smoke".
        self.general = self
            .general
            .or(clause.label().last().filter(|last| last.is(Exposure) && !last.is(Loose)));
        let split = mention.map_or(clause.terms.len(), |at| at + 1);
        (0..split).for_each(|at| self.step(clause, at));
        // "Lives with his wife, who smokes, but does not smoke himself."
        let is_reflexive = clause.terms[split..].any(|term| term.is(Reflexive));
        if is_reflexive && self.seen.has(Companion) && !clause.has(Relative | Who | Pronoun) {
            self.other = None;
        }
        let aside = self
            .other
            .or_else(|| aside::described_as_anothers(clause, mention?))
            .or_else(|| aside::in_general(clause, mention, self.seen, self.general));
        (split..clause.terms.len()).for_each(|at| self.step(clause, at));
        aside
    }

    fn step(&mut self, clause: &Clause<'a>, at: usize) {
        let (before, term, after) = (clause.before(at), &clause.terms[at], clause.after(at));
        if term.is(Relative) {
            let owner = before
                .last()
                .filter(|last| last.is(Possessive))
                .map_or(Concepts::NONE, |last| last.concepts);
            self.antecedent = Some(Antecedent { relative: term, owner, in_this_sentence: true });
            self.met_relative = true;
            // "At his father's funeral".
            let owns_something_else = term.is(Loose) && after.first().is_some_and(Term::is_foreign);
            self.other =
                (!owns_something_else && is_subject(before, after)).then_some(term).or(self.other);
        } else if term.is(Who) && term.is(Both) {
            self.other =
                self.antecedent.filter(|last| last.in_this_sentence).map(|last| last.relative);
        } else if term.is(FamilySection) {
            // "Family history is notable for ...", but not a heading, nor an item in a list of risks.
            let opens_sentence = before.len() < 3
                && !before.has(Negation | Colon)
                && !after.head(3).has(Section | Colon);
            self.other = opens_sentence.then_some(term).or(self.other);
        } else if term.is(Patient) && (!before.ends_in(Companion) || before.ends_in(Tense)) {
            (self.other, self.turned) = (None, true);
        } else if term.is(Pronoun) || (term.is(Possessive) && after.is_at(0, Smoking)) {
            // A new clause after "his brother, who ..." returns to the main subject.
            self.pronoun(term, clause.link == Link::Contrast || (at == 0 && self.seen.has(Who)));
        } else if term.is(Generic | Hypothetical)
            && !term.is(Smoking | Unknown)
            && !self.seen.has(Unknown | Pronoun | Possessive | Patient)
        {
            self.general = Some(term);
        }
        self.seen |= term.concepts;
    }

    /// Decides whether "he" or "she" is the patient or the last relative.
    fn pronoun(&mut self, pronoun: &Term, resumes: bool) {
        self.turned |= resumes;
        let Some(Antecedent { relative, owner, .. }) = self.antecedent else {
            self.other = None;
            return;
        };
        let Some(gender) = [Male, Female].into_iter().find(|&gender| pronoun.is(gender)) else {
            return;
        };
        if relative.is(GENDERS) && !relative.is(gender) {
            (self.other, self.turned) = (None, true);
        } else if owner.has(GENDERS) && !owner.has(gender) {
            self.other = Some(relative);
            self.antecedent = Some(Antecedent { relative, owner, in_this_sentence: true });
        } else if resumes && owner.has(gender) {
            self.other = None;
        }
    }
}

/// A relative is the subject unless only accompanying, counted or quoted.
fn is_subject(before: &[Term], after: &[Term]) -> bool {
    if after.head(4).iter().take_while(|term| !term.is(Smoking)).any(|term| term.is(Who)) {
        return true;
    }
    let next = after.head(3).iter().find(|term| !term.is(Pause | Filler) || term.is(Reports));
    let is_quoted = next.is_some_and(|term| {
        term.is(Reports) && (!term.is(Negation) || after.head(3).has(Pronoun | Patient))
    });
    let has_own_verb = next
        .is_some_and(|term| term.is(Assertive | Verb | Tense | Quit | Negation | Now))
        && !after.is_at(0, Pause);
    // "Visits her mother".
    let is_object = matches!(before, [.., verb, owner] if verb.is_foreign() && owner.is(Possessive))
        && !has_own_verb;
    let before = before.tail(COMPANION_REACH);
    // "Social: wife, two dogs, a cat, nonsmoker".
    let is_item = after.is_at(0, Pause)
        && before.ends_in(Colon | Pause)
        && !after.head(4).has(Smoking | Tense);
    if is_quoted || is_object || is_item || is_paired_with_patient(before) {
        return false;
    }
    let mut is_listed = false;
    for term in before.iter().rev() {
        if term.number().is_some() {
            return has_own_verb;
        } else if term.is(Companion) {
            let is_smoking = after.is_at(0, AnySmoke) && !after.is_at(0, Assertive);
            return is_smoking || (has_own_verb && (is_listed || term.is(Loose)));
        } else if term.is(And | Pause) {
            is_listed = true;
        } else if !term.is(Possessive | Determiner | Relative | Filler) && !term.is_time() {
            break;
        }
    }
    true
}

/// "He and his wife smoke."
fn is_paired_with_patient(before: &[Term]) -> bool {
    let is_modifier =
        |term: &Term| term.is(Possessive | Filler) && !term.is(Companion | Reports | Pronoun);
    let end = before.iter().rposition(|term| !is_modifier(term)).map_or(0, |at| at + 1);
    matches!(&before[..end], [.., partner, link] if link.is(And | Or) && partner.is(Pronoun | Patient))
}
