//! Wording that makes a mention someone else's, or nobody's. Each test returns the telling term.

use crate::{
    classify::{claim::Claim, clause::Clause},
    text::{Concept::*, Concepts, Term, Terms},
};

/// How far into a sentence its "you" is looked for.
const LONGEST_ADDRESS: usize = 48;

pub fn described_as_anothers<'a>(clause: &Clause<'a>, mention: usize) -> Option<&'a Term> {
    // "Exposure" with a dose is the patient's own.
    let is_dosed =
        |cue: &&Term| cue.is(Exposure) && cue.is(Loose) && clause.terms.any(Term::is_dose);
    let cue = exposure_before(clause, mention).or_else(|| cue_after(clause, mention));
    cue.filter(|cue| !is_dosed(cue))
        .or_else(|| housemate(clause, mention))
        .or_else(|| bracketed_relative(clause))
}

/// "Exposed to tobacco", "family history of smoking", "household smoking".
fn exposure_before<'a>(clause: &Clause<'a>, mention: usize) -> Option<&'a Term> {
    let before = &clause.terms[..mention];
    let reaches = |cue: &&[Term]| {
        (cue.foreign_words() == 0 || cue[0].is(FamilySection))
            && !cue.has(Colon | Pronoun | Possessive | Patient | Section | Negation | Or)
    };
    let exposure = before
        .iter()
        .rposition(|term| term.is(Exposure | FamilySection))
        .map(|at| &before[at..])
        .filter(reaches);
    let place = before.last().filter(|last| {
        last.is(Place) && !clause.terms[mention].is(Now) && !clause.has(Pronoun | Patient)
    });
    exposure.map(|cue| &cue[0]).or(place)
}

/// "Tobacco exposure", "no smoking at home", "tobacco use in father".
fn cue_after<'a>(clause: &Clause<'a>, mention: usize) -> Option<&'a Term> {
    let (term, after) = (&clause.terms[mention], &clause.terms[mention + 1..]);
    let at = after.iter().position(|term| term.is(Exposure | Place | Relative))?;
    let (between, cue) = (&after[..at], &after[at]);
    let is_asserted = term.is(Assertive)
        && mention >= clause.value
        && (term.is(Now) || clause.has(Pronoun | Patient) || clause.terms.any(Term::is_quantity));
    let is_companion =
        cue.is(Relative) && between.any(|term| term.is(Companion) && !term.is(Loose));
    let is_patient = |term: &Term| term.is(Patient) || (term.is(Pronoun) && term.is(Male | Female));
    let has_subject =
        (clause.terms.any(is_patient) || clause.has(Quit | Intent | Relapse)) && !cue.is(Exposure);
    (between.foreign_words() == 0
        && !between.has(Or)
        && !is_asserted
        && !is_companion
        && !has_subject)
        .then_some(cue)
}

/// "Lives with a smoker".
fn housemate<'a>(clause: &Clause<'a>, mention: usize) -> Option<&'a Term> {
    let term = &clause.terms[mention];
    let cue = clause.terms[..mention]
        .iter()
        .rfind(|term| !term.is(Determiner | Affirm | Now | Former) && term.number().is_none())?;
    let is_with = cue.is(Companion)
        && !cue.is(Tense | For | To | From | Since | After | Loose | Per | Intent);
    (is_with && term.is(Assertive) && !term.is(Now | Former)).then_some(cue)
}

/// "Smoking (father)", "father (smoker)".
fn bracketed_relative<'a>(clause: &Clause<'a>) -> Option<&'a Term> {
    let opens = |term: &Term| term.is(Pause) && term.is(Loose);
    match (clause.before(0), clause.after(clause.terms.len() - 1)) {
        (_, [open, relative, close, ..])
            if opens(open) && relative.is(Relative) && close.is(Pause) =>
        {
            Some(relative)
        }
        ([.., relative, open], _) if opens(open) && relative.is(Relative) => Some(relative),
        _ => None,
    }
}

/// Boilerplate. `seen`: the sentence's concepts so far; `general`: an earlier clause's generic word.
pub fn in_general<'a>(
    clause: &Clause<'a>,
    mention: Option<usize>,
    seen: Concepts,
    general: Option<&'a Term>,
) -> Option<&'a Term> {
    let is_personal =
        clause.has(Pronoun | Patient) || (seen.has(Pronoun | Patient) && !seen.has(You));
    let is_asserted = mention.is_none_or(|at| clause.terms[at].is(Assertive));
    let is_own_statement =
        is_personal && (is_asserted || clause.has(Quit | Intent | Negation | Former | History));
    let generic = clause.terms.iter().find(|term| {
        term.is(Generic) && (term.is(Smoking) || clause.has(Who) || !is_own_statement)
    });
    let impersonal = || reader(clause, is_asserted).or(general).filter(|_| !is_personal);
    condition(clause, mention).filter(|_| !seen.has(Unknown)).or(generic).or_else(impersonal)
}

/// "If you smoke". But "if he keeps smoking" takes for granted that he does.
fn condition<'a>(clause: &Clause<'a>, mention: Option<usize>) -> Option<&'a Term> {
    let presupposes =
        clause.has(Male | Female | Patient) && clause.has(Now | Quit | Intent | Relapse);
    let before = clause.terms.head(mention.map_or(usize::MAX, |at| at + 1));
    before.iter().find(|term| term.is(Hypothetical) && !term.is(Unknown)).filter(|_| !presupposes)
}

/// A leaflet's "you", as against a question or a letter that gives the reader's own figures.
fn reader<'a>(clause: &Clause<'a>, is_asserted: bool) -> Option<&'a Term> {
    let scope = if is_asserted { clause.terms } else { clause.sentence.head(LONGEST_ADDRESS) };
    let has_figure = clause.terms.any(|term| term.is_rate() || term.is_dose() || term.is_time());
    scope.iter().find(|term| term.is(You)).filter(|_| !clause.is_slot() && !has_figure)
}

/// "Do not" is advice only with no subject before it.
pub fn is_advice(term: &Term, clause: &Clause, mention: usize) -> bool {
    term.is(Advice)
        && !(term.is(Negation) && clause.before(mention).has(Pronoun | Patient | Relative))
}

/// Advice to keep away from smoking, or a handout's list of topics, says nothing of the patient.
pub fn advice<'a>(
    clause: &Clause<'a>,
    mention: usize,
    claim: Claim,
    seen: Concepts,
) -> Option<&'a Term> {
    let term = &clause.terms[mention];
    if term.is(Assertive)
        || (term.is(Negation) && !term.is(Advice))
        || clause.terms.any(Term::is_dose)
    {
        return None;
    }
    let scope = match claim {
        Claim::Denies if !clause.has(Reports | Tense) => clause.terms,
        Claim::Named if seen.has(Generic) => {
            return clause.before(0).iter().rfind(|term| term.is(Generic));
        }
        Claim::Denies | Claim::Named => &clause.terms[..mention],
        Claim::Untensed if !clause.has(History | Possessive | Yes) => &clause.terms[..mention],
        // "Continue to avoid tobacco".
        Claim::Smokes => clause.terms[..mention].tail(1),
        _ => return None,
    };
    scope.iter().find(|term| is_advice(term, clause, mention))
}
