//! Reads a run of words for its strongest claim.

use super::{Claim, Cued};
use crate::{
    classify::clause::NOT_SMOKING,
    lexicon::Reach,
    text::{Concept::*, Concepts, Term, Terms},
};

/// How far from its mention a cue may stand.
const CUE_REACH: usize = 12;

#[derive(Clone, Copy)]
pub struct Words<'a> {
    pub terms: &'a [Term],
    pub mention: Option<usize>,
    pub reach: Reach,
}

impl<'a> Words<'a> {
    /// Tries the readings in order of strength.
    pub fn claim(self) -> Option<Cued<'a>> {
        if let Some(at) = (0..self.terms.len()).find(|&at| self.is_doubt(at)) {
            return Some(self.doubted(at));
        }
        self.switched()
            .or_else(|| self.event())
            .or_else(|| self.denied())
            .or_else(|| self.tensed())
            .or_else(|| self.left_open())
            .or_else(|| self.affirmed())
    }

    pub fn find(self, concepts: impl Into<Concepts> + Copy) -> Option<usize> {
        self.terms.iter().position(|term| term.is(concepts))
    }

    /// Whether the cue at `at` is about the next word: "quit his job", "no alcohol".
    pub fn has_other_object(self, at: usize) -> bool {
        let is_article = |term: &&Term| term.is(Determiner | Possessive) && !term.is(Per | Smoking);
        let object = self.terms[at + 1..].head(4).iter().find(|term| !is_article(term));
        object.is_some_and(|term| {
            term.is_foreign() || term.is(NOT_SMOKING) || (term.is(Section) && !term.is(Loose))
        })
    }

    /// A cue that describes the mention and not another word, as "prior" does in "prior stroke".
    pub fn attached(self, concepts: impl Into<Concepts> + Copy) -> Option<&'a Term> {
        let at = (0..self.terms.len())
            .find(|&at| self.terms[at].is(concepts) && self.describes_mention(at))?;
        Some(&self.terms[at])
    }

    fn describes_mention(self, cue: usize) -> bool {
        // "In the past 30 days" is not "in the past".
        if self.terms[cue].is(Former)
            && self.terms[cue].is(Within)
            && self.terms.get(cue + 1).is_some_and(Term::is_duration)
        {
            return false;
        }
        let Some(mention) = self.mention else {
            return !self.has_other_object(cue) || self.terms.any(Term::is_rate);
        };
        let between = &self.terms[cue.min(mention)..cue.max(mention)];
        let (foreign, is_loose) = (between.foreign_words(), self.terms[cue].is(Loose));
        if between.len() > CUE_REACH {
            false
        } else if cue <= mention {
            // One unlisted word may be an adjective, unless it has a "with" after it.
            let is_tight = is_loose || self.terms[cue].is(Now);
            let tolerated = (!is_tight || self.terms[mention].is_rate()) && !between.has(Companion);
            foreign <= usize::from(tolerated)
        } else {
            let tolerated = if is_loose { 0 } else { 2 };
            foreign <= tolerated
                && !self.has_other_object(cue)
                && !self.terms.is_at(cue + 1, Reports)
        }
    }

    /// In "the cause is unclear as she never smoked", the doubt is about the cause.
    fn is_doubt(self, at: usize) -> bool {
        let up_to_mention =
            self.mention.and_then(|mention| self.terms.get(at..mention)).unwrap_or_default();
        let has_new_subject = up_to_mention.has(Pronoun)
            && !up_to_mention.has(Hypothetical)
            && self.terms[..at].foreign_words() > 0;
        self.terms[at].is(Unknown) && !self.terms[at].is(Loose) && !has_new_subject
    }

    /// "Unknown" cancels what follows it, and a bare keyword before it.
    fn doubted(self, at: usize) -> Cued<'a> {
        let (stated, doubted) = self.terms.split_at(at);
        let cue = &doubted[0];
        let is_firm = |term: &Term| {
            (term.is(Assertive | Quit | Negation | Intent) && !term.is(Detail))
                || term.is_quantity()
        };
        let mention = self.mention.filter(|&mention| mention < at);
        let firm =
            stated.any(is_firm).then(|| Self { terms: stated, mention, ..self }.claim()).flatten();
        let is_about_time = doubted.has(Now | Quit | Former) || stated.has(Now);
        let claim = match firm {
            Some((Claim::Untensed, _)) if is_about_time => Claim::Unplaced,
            Some(firm) => return firm,
            None if is_about_time && self.mention.is_none() => Claim::Unplaced,
            // "Unclear whether she is a former smoker or not".
            None if doubted.has(Quit | Former) && doubted.has(Or) && !self.terms.has(Detail) => {
                Claim::Unplaced
            }
            // "Asks whether hypnosis could help him stop smoking".
            None if cue.is(Hypothetical) && doubted.has(Intent) => Claim::ShouldQuit,
            None => Claim::Unanswered,
        };
        (claim, cue)
    }

    /// "Declined" and "asked" leave the question open only if nothing answers it.
    fn left_open(self) -> Option<Cued<'a>> {
        let answers = |term: &Term| {
            term.is(Assertive | Yes)
                || term.is_quantity()
                || (term.is(Smoking) && term.is(Affirm | PackYears))
        };
        let cue = &self.terms[self.find(Unknown)?];
        (!self.terms.any(answers)).then_some((Claim::Unanswered, cue))
    }

    /// A mention counts only with some support: "ulcers due to smoking" has none.
    fn affirmed(self) -> Option<Cued<'a>> {
        let mention = self.mention.map(|at| &self.terms[at]);
        let is_plain = self.terms.foreign_words() <= 2;
        let support = match mention {
            None => self.terms.iter().find(|term| term.is(Yes)),
            Some(term) => Some(term).filter(|term| term.is(Assertive)),
        };
        let support = support
            .or_else(|| {
                self.terms.iter().find(|term| term.is_quantity() && (term.is(Smoking) || is_plain))
            })
            .or_else(|| self.attached(Yes | Affirm | History | Since | Start));
        match (support, mention) {
            (Some(cue), _) => Some((Claim::Untensed, cue)),
            // "Smoking status" names the question, not the habit.
            (None, Some(term)) if term.is(Loose) => Some((Claim::Unanswered, term)),
            (None, Some(term)) if self.terms.foreign_words() == 0 => Some((Claim::Named, term)),
            // Cigarettes are seldom named but for being smoked.
            (None, Some(term)) if self.terms.has(Cigarette | OtherForm) || self.is_owned() => {
                Some((Claim::Untensed, term))
            }
            (None, _) => None,
        }
    }

    /// "His smoking", "was smoking", "goes out to smoke".
    fn is_owned(self) -> bool {
        let Some(at) = self.mention else { return false };
        let (before, term) = (&self.terms[..at], &self.terms[at]);
        before.ends_in(Possessive)
            || (term.is(AnySmoke) && before.ends_in(Tense | Pronoun | Patient | Place))
            || (term.is(Verb) && before.ends_in(Modal))
    }
}
