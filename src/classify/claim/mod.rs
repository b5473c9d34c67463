//! What one clause claims about smoking.

mod denial;
mod event;
mod slot;
mod tense;
mod words;

use words::Words;

use super::clause::Clause;
use crate::{
    lexicon::Reach,
    text::{Concept::*, Term, Terms},
};

/// The most explicit first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    Smokes,
    Relapsed,
    /// An act of stopping, which ends what came before it.
    Stopped,
    UsedTo,
    Denies,
    /// Intent or advice to quit: smoking, unless the note says otherwise.
    ShouldQuit,
    /// Affirmed, with the tense left to the model.
    Untensed,
    /// The keyword alone: a list item or a heading.
    Named,
    /// The note says that it cannot place the smoking in time.
    Unplaced,
    Unanswered,
    /// The keyword among words that the lexicon does not list, with nothing to affirm it.
    Passing,
    /// About someone else, or about people in general.
    Aside,
}

/// A claim, and the term that decided it.
pub type Cued<'a> = (Claim, &'a Term);

const LONGEST_HEADING: usize = 16;

/// `mention` is the term for smoking, or none if the clause only carries on about it.
pub fn claim<'a>(clause: &Clause<'a>, mention: Option<usize>, reach: Reach) -> Option<Cued<'a>> {
    let (claim, cue) = match mention {
        Some(at) if at >= clause.value => {
            Words { terms: clause.body(), mention: Some(at - clause.value), reach }.claim()?
        }
        _ if clause.is_slot() => slot::claim(clause, mention, reach)?,
        _ => Words { terms: clause.terms, mention, reach }.claim()?,
    };
    Some((
        if claim == Claim::Stopped && is_goal(clause, cue) { Claim::ShouldQuit } else { claim },
        cue,
    ))
}

/// "Goals: lose weight, quit smoking" is an order, though it reads like a past tense.
fn is_goal(clause: &Clause, verb: &Term) -> bool {
    let opening = clause.before(clause.value).head(LONGEST_HEADING);
    let heading = opening.iter().position(|term| term.is(Colon)).map(|colon| &opening[..colon]);
    let is_imperative = clause.body().first().is_some_and(|first| first.start == verb.start)
        && !verb.is(Loose | Tense);
    heading.is_some_and(|heading| heading.ends_in(Modal))
        && is_imperative
        && !clause.terms.any(Term::is_time)
}
