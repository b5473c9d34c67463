//! Wording that makes a mention someone else's, or nobody's.

use crate::{
    rules::{Claim, Finding, Reason, clause::Clause},
    text::{Concept::*, Concepts, Term, Terms},
};

pub fn described_as_anothers(clause: &Clause, mention: usize) -> Option<Finding> {
    let cue = exposure_before(clause, mention).or_else(|| cue_after(clause, mention))?;
    // "Tobacco exposure: 30 pack-years" is the patient's own.
    let is_dosed = cue.is(Exposure) && clause.terms.any(Term::is_dose);
    let reason = if cue.is(Exposure | Place) { Reason::SecondHand } else { Reason::OtherPerson };
    (!is_dosed).then(|| reason.at(cue))
}

/// "Exposed to tobacco", "family history of smoking".
fn exposure_before<'a>(clause: &Clause<'a>, mention: usize) -> Option<&'a Term> {
    let at = clause.terms[..mention].iter().rposition(|term| term.is(Exposure | FamilySection))?;
    let reach = &clause.terms[at..mention];
    // One is not exposed to "tobacco abuse".
    let is_near = (reach.foreign_words() == 0 && !clause.terms[mention].is(Affirm))
        || reach[0].is(FamilySection);
    let is_cut_off = reach.has(Colon | Pronoun | Possessive | Patient | Section | Negation | Or);
    (is_near && !is_cut_off).then_some(&reach[0])
}

/// "Tobacco exposure", "no smoking at home", "tobacco use in father".
fn cue_after<'a>(clause: &Clause<'a>, mention: usize) -> Option<&'a Term> {
    let (term, after) = (&clause.terms[mention], &clause.terms[mention + 1..]);
    let at = after.iter().position(|term| term.is(Exposure | Place | Relative))?;
    let (between, cue) = (&after[..at], &after[at]);
    let is_asserted = term.is(Assertive) && mention >= clause.value;
    let is_companion = cue.is(Relative) && between.any(|it| it.is(Companion) && !it.is(Agent));
    let has_subject = clause.has(Patient | Pronoun | Quit | Intent | Relapse) && !cue.is(Exposure);
    let is_near = between.foreign_words() == 0 && !between.has(Or);
    (is_near && !is_asserted && !is_companion && !has_subject).then_some(cue)
}

/// Boilerplate. `seen`: the sentence's concepts so far; `general`: an earlier clause's generic word.
pub fn in_general(
    clause: &Clause,
    mention: Option<usize>,
    seen: Concepts,
    general: Option<&Term>,
) -> Option<Finding> {
    let is_personal =
        clause.has(Pronoun | Patient) || (seen.has(Pronoun | Patient) && !seen.has(You));
    let lead = clause.terms.head(mention.map_or(usize::MAX, |at| at + 1));
    let condition = lead.iter().find(|term| term.is(Hypothetical) && !seen.has(Unknown));
    // In "smoker given handout", the statement is made before the generic word comes.
    let is_asserted = mention.is_some_and(|at| clause.terms[at].is(Assertive));
    let generic = (if is_asserted { lead } else { clause.terms })
        .iter()
        .find(|term| term.is(Generic) && (term.is(Smoking) || !is_personal));
    // A leaflet's "you", as against a question or a letter that gives the reader's own figures.
    let is_to_this_reader = clause.is_slot() || clause.terms.any(|it| it.is_dose() || it.is_time());
    let reader = clause.terms.iter().find(|term| term.is(You) && !is_to_this_reader);
    let impersonal = reader.or(general).filter(|_| !is_personal);
    (condition.map(|cue| Reason::Conditional.at(cue)))
        .or(generic.or(impersonal).map(|cue| Reason::InGeneral.at(cue)))
}

/// "Do not" is advice only with no subject before it.
pub fn is_advice(term: &Term, clause: &Clause, mention: usize) -> bool {
    let has_subject = || clause.before(mention).has(Pronoun | Patient | Relative);
    term.is(Advice) && !(term.is(Negation) && has_subject())
}

/// Advice to keep away from smoking says nothing of the patient.
pub fn advice(clause: &Clause, mention: usize, claim: Claim) -> Option<Finding> {
    let is_stated = clause.terms[mention].is(Assertive)
        || clause.terms.any(Term::is_dose)
        || clause.has(History | Possessive | Yes | Reports);
    let may_be_advice =
        !is_stated && matches!(claim, Claim::Denies | Claim::Named | Claim::Untensed);
    let cue = clause.terms[..=mention].iter().find(|term| is_advice(term, clause, mention));
    cue.filter(|_| may_be_advice).map(|cue| Reason::AvoidanceAdvice.at(cue))
}
