//! Whom a clause is about: the patient, someone else, or people in general.

use super::{
    claim::Claim,
    clause::{Clause, HABITS, Link, SECTIONS, concepts_of, foreign_words},
};
use crate::text::{Concept::*, Concepts, Term, Value};

const GENDERS: Concepts = Concepts::of(&[Male, Female]);
/// "With her two adult sons and daughter."
const COMPANION_REACH: usize = 7;
/// How far into a sentence its "you" is looked for.
const LONGEST_ADDRESS: usize = 48;

/// Follows the subject from clause to clause.
#[derive(Default)]
pub struct Subject<'a> {
    /// The relative who is the subject now.
    other: Option<&'a Term>,
    /// The last relative, their owner's gender ("his sister"), and the sentences since.
    antecedent: Option<(&'a Term, Concepts, usize)>,
    /// Concepts of the sentence so far.
    seen: Concepts,
    general: Option<&'a Term>,
    /// The sentence has turned from a relative to the patient.
    turned: bool,
    met_relative: bool,
}

impl<'a> Subject<'a> {
    pub fn begin_sentence(&mut self) {
        let antecedent = self
            .antecedent
            .filter(|(.., age)| *age == 0)
            .map(|(term, owner, age)| (term, owner, age + 1));
        *self = Self { antecedent, met_relative: self.met_relative, ..Self::default() };
    }

    pub fn has_seen(&self, concepts: impl Into<Concepts>) -> bool {
        self.seen.has(concepts)
    }

    pub fn has_met_relative(&self) -> bool {
        self.met_relative
    }

    pub fn is_surely_patient(&self) -> bool {
        self.turned && self.other.is_none()
    }

    /// Reads on through `clause`, and returns the term that sets its `mention` aside, if any.
    pub fn pass(&mut self, clause: &Clause<'a>, mention: Option<usize>) -> Option<&'a Term> {
        let label = concepts_of(clause.label());
        let in_relative_slot = clause.offset > 1
            && clause.sentence[clause.offset - 2].is(Relative)
            && clause.sentence[clause.offset - 1].is(Colon);
        if label.has(HABITS | SECTIONS) && !in_relative_slot {
            self.other = None;
        }
        let contrasts =
            clause.link == Link::Contrast && !clause.terms[0].is(Loose) && !self.seen.has(You);
        if contrasts || label.has(SECTIONS) || (label.has(HABITS) && clause.link == Link::Abrupt) {
            self.general = None;
        }
        let split = mention.map_or(clause.terms.len(), |at| at + 1);
        (0..split).for_each(|at| self.step(clause, at));
        let aside = self
            .other
            .or_else(|| mention.and_then(|at| described_as_anothers(clause, at)))
            .or_else(|| self.in_general(clause, mention));
        (split..clause.terms.len()).for_each(|at| self.step(clause, at));
        aside
    }

    fn step(&mut self, clause: &Clause<'a>, at: usize) {
        let term = &clause.terms[at];
        let position = clause.offset + at;
        let (before, after) = (&clause.sentence[..position], &clause.sentence[position + 1..]);
        if term.is(Relative) {
            let owner = before
                .last()
                .filter(|last| last.is(Possessive))
                .map_or(Concepts::NONE, |last| last.concepts);
            (self.antecedent, self.met_relative) = (Some((term, owner, 0)), true);
            if is_subject(before, after) {
                self.other = Some(term);
            }
        } else if term.is(Who) && term.is(Both) {
            self.other =
                self.antecedent.filter(|(.., age)| *age == 0).map(|(relative, ..)| relative);
        } else if term.is(FamilySection)
            && position < 3
            && !self.seen.has(Negation | Colon)
            && !after.iter().take(3).any(|next| next.is(Section | Colon))
        {
            self.other = Some(term);
        } else if term.is(Patient)
            && !before.last().is_some_and(|last| last.is(Companion) && !last.is(Tense))
        {
            (self.other, self.turned) = (None, true);
        } else if term.is(Pronoun) {
            let unlike = |(relative, ..): (&Term, Concepts, usize)| {
                [(Male, Female), (Female, Male)]
                    .iter()
                    .any(|&(one, other)| relative.is(one) && term.is(other))
            };
            self.turned |= self.antecedent.is_some_and(unlike);
            // A new clause after "his brother, who ..." returns to the main subject.
            let resumes = clause.link == Link::Contrast || (at == 0 && self.seen.has(Who));
            self.other = self.referent(term, resumes);
            self.turned |= resumes;
        } else if term.is(Generic | Hypothetical)
            && !term.is(Smoking | Unknown)
            && !self.seen.has(Unknown | Pronoun | Patient)
        {
            self.general = Some(term);
        }
        self.seen |= term.concepts;
    }

    /// The relative whom "he" or "she" stands for; none for the patient.
    fn referent(&self, pronoun: &Term, resumes: bool) -> Option<&'a Term> {
        let (relative, owner, _) = self.antecedent?;
        let gender = [Male, Female].into_iter().find(|&gender| pronoun.is(gender));
        let Some(gender) = gender else { return self.other };
        if relative.is(GENDERS) && !relative.is(gender) {
            None
        } else if owner.has(GENDERS) && !owner.has(gender) {
            Some(relative)
        } else {
            self.other.filter(|other| other.is(Relative) && !(resumes && owner.has(gender)))
        }
    }

    fn in_general(&self, clause: &Clause<'a>, mention: Option<usize>) -> Option<&'a Term> {
        let is_personal = clause.has(Pronoun | Patient)
            || (self.seen.has(Pronoun | Patient) && !self.seen.has(You));
        let is_measured = clause.terms.iter().any(|term| {
            matches!(term.value, Value::Rate(_) | Value::PackYears(_)) || term.time().is_some()
        });
        let is_stated = mention.is_none_or(|at| {
            clause.terms[at].is(Assertive)
                || clause.has(Quit | Intent | Negation | Former | History)
        });
        // "If he keeps smoking" takes for granted that he smokes.
        let presupposes =
            clause.has(Male | Female | Patient) && clause.has(Now | Quit | Intent | Relapse);
        let own = clause.terms.iter().enumerate().find(|&(at, term)| {
            let ahead = mention.is_none_or(|mention| at <= mention);
            (term.is(Hypothetical)
                && !term.is(Unknown)
                && ahead
                && !self.seen.has(Unknown)
                && !presupposes)
                || (term.is(Generic) && (term.is(Smoking) || !(is_personal && is_stated)))
        });
        let is_asked = concepts_of(clause.label()).has(You)
            && (clause.is_question() || clause.label()[0].is(Tense));
        let reader = || {
            let scope = if mention.is_some_and(|at| !clause.terms[at].is(Assertive)) {
                clause.sentence
            } else {
                clause.terms
            };
            scope
                .iter()
                .take(LONGEST_ADDRESS)
                .find(|term| term.is(You))
                .filter(|_| !is_asked && !is_measured && !is_personal && clause.value == 0)
        };
        own.map(|(_, term)| term).or_else(reader).or(self.general.filter(|_| !is_personal))
    }
}

/// A relative is the subject unless only accompanying, counted or quoted.
fn is_subject(before: &[Term], after: &[Term]) -> bool {
    let next = after.iter().take(3).find(|term| !term.is(Pause | Filler) || term.is(Who | Reports));
    if after.iter().take(4).take_while(|term| !term.is(Smoking)).any(|term| term.is(Who)) {
        return true;
    }
    if next.is_some_and(|term| term.is(Reports) && !term.is(Negation)) {
        return false;
    }
    // "He and his wife smoke."
    let mut lead =
        before.iter().rev().take(COMPANION_REACH).skip_while(|term| {
            term.is(Possessive | Filler) && !term.is(Companion | Reports | Pronoun)
        });
    let (link, partner) = (lead.next(), lead.next());
    if link.is_some_and(|term| term.is(And | Or))
        && partner.is_some_and(|term| term.is(Pronoun | Patient))
    {
        return false;
    }
    let has_own_verb = next.is_some_and(|term| {
        term.is(Assertive | Tense | Quit | Negation | Now) && !after[0].is(Pause)
    });
    // "Visits her mother".
    if matches!(before, [.., verb, owner] if verb.is_foreign() && owner.is(Possessive))
        && !has_own_verb
    {
        return false;
    }
    let mut crossed_list = false;
    for term in before.iter().rev().take(COMPANION_REACH) {
        if term.number().is_some() {
            return has_own_verb;
        } else if term.is(Companion) {
            let is_smoking =
                after.first().is_some_and(|next| next.is(AnySmoke) && !next.is(Assertive));
            return ((crossed_list || term.is(Loose)) && has_own_verb) || is_smoking;
        } else if term.is(And | Pause) {
            crossed_list = true;
        } else if !term.is(Possessive | Determiner | Relative | Filler) && term.time().is_none() {
            break;
        }
    }
    true
}

/// "Exposed to tobacco", "lives with a smoker", "tobacco use in father", "no smoking at home".
fn described_as_anothers<'a>(clause: &Clause<'a>, mention: usize) -> Option<&'a Term> {
    let (before, term, after) =
        (&clause.terms[..mention], &clause.terms[mention], &clause.terms[mention + 1..]);
    let near = |terms: &[Term]| foreign_words(terms) == 0;
    let exposed = before.iter().rposition(|cue| cue.is(Exposure | FamilySection)).filter(|&at| {
        (near(&before[at..]) || before[at].is(FamilySection))
            && !concepts_of(&before[at..])
                .has(Colon | Pronoun | Possessive | Patient | Section | Negation)
    });
    let exposed = exposed.or_else(|| {
        before.len().checked_sub(1).filter(|&at| before[at].is(Place) && !term.is(Now))
    });
    // "Exposure" with a dose is the patient's own.
    let is_dosed = |cue: &Term| {
        cue.is(Loose)
            && cue.is(Exposure)
            && clause.terms.iter().any(|term| term.is(Smoking) && term.is_quantity())
    };
    let exposed = exposed.filter(|&at| !is_dosed(&before[at]));
    let housemate =
        before.iter().rev().find(|cue| !cue.is(Determiner | Affirm | Now | Former)).filter(|cue| {
            cue.is(Companion)
                && !cue.is(Tense | For | To | From | Since | After | Loose | Per | Intent)
                && term.is(Assertive)
                && !term.is(Now | Former)
        });
    let is_own = term.is(Assertive)
        && (clause.value <= mention)
        && (term.is(Now)
            || clause.has(Pronoun | Patient)
            || clause.terms.iter().any(Term::is_quantity));
    let trailing = || {
        let at = after.iter().position(|cue| cue.is(Exposure | Place | Relative))?;
        let is_reporter = after[at].is(Relative)
            && after[..at].iter().any(|cue| cue.is(Companion) && !cue.is(Loose));
        let has_subject =
            clause.has(Pronoun | Patient | Quit | Intent | Relapse) && !after[at].is(Exposure);
        (near(&after[..at]) && !is_own && !is_reporter && !has_subject && !is_dosed(&after[at]))
            .then(|| &after[at])
    };
    let bracketed = || match clause.sentence.get(clause.offset + clause.terms.len()..)? {
        [open, relative, close, ..]
            if is_bracket(open) && relative.is(Relative) && close.is(Pause) =>
        {
            Some(relative)
        }
        _ => None,
    };
    let in_brackets = || match &clause.sentence[..clause.offset] {
        [.., relative, open] if relative.is(Relative) && is_bracket(open) => Some(relative),
        _ => None,
    };
    exposed
        .map(|at| &before[at])
        .or(housemate)
        .or_else(trailing)
        .or_else(bracketed)
        .or_else(in_brackets)
}

fn is_bracket(term: &Term) -> bool {
    term.is(Pause) && term.is(Loose)
}

/// Advice to keep away from smoking says nothing of whether the patient smokes.
pub fn advice<'a>(
    clause: &Clause<'a>,
    mention: usize,
    claim: Claim,
    subject_given: bool,
) -> Option<&'a Term> {
    let is_plain = !clause.terms[mention].is(Assertive)
        && (claim == Claim::Denies
            || claim == Claim::Named
            || (claim == Claim::Untensed && !clause.has(History | Possessive)));
    let scope = if claim == Claim::Denies && !clause.has(Reports | Tense) {
        clause.terms
    } else {
        &clause.terms[..mention]
    };
    let cue = scope
        .iter()
        .filter(|_| !clause.terms[mention].is(Negation) || clause.terms[mention].is(Advice))
        .find(|term| term.is(Advice) && !(term.is(Negation) && subject_given));
    cue.filter(|_| {
        is_plain && !clause.terms.iter().any(|term| term.is(Smoking) && term.is_quantity())
    })
}
