use std::ops::Range;

use super::{claim::Claim, clause::Clause};
use crate::text::{Concept::*, Term};

/// A clause about smoking, and what it claims.
pub struct Statement<'a> {
    pub clause: Clause<'a>,
    /// All terms of the note before the clause.
    pub before: &'a [Term],
    /// The clause's word for smoking, unless it only carries on the topic.
    pub mention: Option<usize>,
    pub claim: Claim,
    pub cue: Term,
    /// Statements with one number follow each other on the same topic.
    pub thread: usize,
    /// Copied from an older record.
    pub is_stale: bool,
    /// Marked as news, which outranks what came before.
    pub is_update: bool,
    pub is_correction: bool,
}

impl Statement<'_> {
    /// The sentence's byte range, without its bullet or line end.
    pub fn sentence_span(&self) -> Range<usize> {
        let is_layout = |term: &&Term| term.is(LineBreak | Gap | Dash | Cell);
        let mut words = self.clause.sentence.iter().filter(|term| !is_layout(term));
        let last = words.next_back().unwrap_or(&self.clause.terms[0]);
        words.next().unwrap_or(last).start..last.end
    }

    pub fn shares_sentence(&self, other: &Self) -> bool {
        std::ptr::eq(self.clause.sentence, other.clause.sentence)
    }

    /// Its tense is for the model to settle.
    pub fn is_open(&self) -> bool {
        matches!(self.claim, Claim::Untensed | Claim::Named)
    }

    pub fn is_ending(&self) -> bool {
        matches!(self.claim, Claim::Stopped | Claim::UsedTo)
    }

    /// It says that the patient smokes or smoked, or adds a detail to that.
    pub fn is_own_smoking(&self) -> bool {
        !matches!(self.claim, Claim::Aside | Claim::Denies | Claim::Passing)
    }

    /// It names smoking, but the rest is in words that the lexicon does not list.
    pub fn is_unread(&self) -> bool {
        self.claim == Claim::Passing || (self.claim == Claim::Unanswered && self.cue.is(Smoking))
    }
}
