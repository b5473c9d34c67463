//! What one clause claims about smoking.

mod denial;
mod event;
mod slot;
mod tense;
mod words;

use words::Words;

use super::{Finding, clause::Clause};
use crate::lexicon::Reach;

/// `mention` is the term for smoking, or none if the clause only carries on about it.
pub fn read(clause: &Clause, mention: Option<usize>, reach: Reach) -> Option<Finding> {
    match mention {
        Some(at) if at >= clause.value => {
            Words { terms: clause.body(), mention: Some(at - clause.value), reach }.finding()
        }
        _ if clause.is_slot() => slot::read(clause, mention, reach),
        _ => Words { terms: clause.terms, mention, reach }.finding(),
    }
}
