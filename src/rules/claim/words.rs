//! Reads a run of words for its strongest claim.

use crate::{
    lexicon::Reach,
    rules::{Claim, Finding, Reason, clause::NOT_SMOKING},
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
    pub fn finding(self) -> Option<Finding> {
        self.doubt()
            .or_else(|| self.switch())
            .or_else(|| self.event())
            .or_else(|| self.denial())
            .or_else(|| self.tense())
            .or_else(|| self.left_open())
            .or_else(|| self.affirmation())
    }

    pub fn find(self, concepts: impl Into<Concepts> + Copy) -> Option<usize> {
        self.terms.iter().position(|term| term.is(concepts))
    }

    /// Whether the cue at `at` is about the next word: "quit his job", "no alcohol".
    pub fn has_other_object(self, at: usize) -> bool {
        let is_article = |term: &&Term| term.is(Determiner | Possessive) && !term.is(Per | Smoking);
        let is_other_thing = |term: &Term| {
            term.is_foreign() || term.is(NOT_SMOKING) || (term.is(Section) && !term.is(Affirm))
        };
        self.terms[at + 1..]
            .head(4)
            .iter()
            .find(|term| !is_article(term))
            .is_some_and(is_other_thing)
    }

    /// A cue that describes the mention and not another word, as "prior" does in "prior stroke".
    pub fn attached(self, concepts: impl Into<Concepts> + Copy) -> Option<&'a Term> {
        let at = (0..self.terms.len())
            .find(|&at| self.terms[at].is(concepts) && self.describes_mention(at))?;
        Some(&self.terms[at])
    }

    fn describes_mention(self, cue: usize) -> bool {
        let Some(mention) = self.mention else {
            return !self.has_other_object(cue) || self.terms.any(Term::is_rate);
        };
        let between = &self.terms[cue.min(mention)..cue.max(mention)];
        let must_adjoin = self.terms[cue].is(Loose | Now) || between.has(Companion);
        let is_near =
            between.len() <= CUE_REACH && between.foreign_words() <= usize::from(!must_adjoin);
        is_near && (cue <= mention || !self.has_other_object(cue))
    }

    /// "Unknown" cancels what follows it, and a bare keyword before it.
    fn doubt(self) -> Option<Finding> {
        let is_doubt = |at: usize| {
            let is_of_something_else = self.mention > Some(at) && self.has_other_object(at);
            self.terms[at].is(Unknown) && !self.terms[at].is(Loose) && !is_of_something_else
        };
        let at = (0..self.terms.len()).find(|&at| is_doubt(at))?;
        let (stated, doubted) = self.terms.split_at(at);
        let is_firm = |term: &Term| {
            (term.is(Assertive | Quit | Negation | Intent) && !term.is(Detail))
                || term.is_quantity()
        };
        let before = Self { terms: stated, mention: self.mention.filter(|&it| it < at), ..self };
        let firm = stated.any(is_firm).then(|| before.finding()).flatten();
        let is_about_time = doubted.has(Now | Quit | Former) || stated.has(Now);
        let has_smoked = firm.map_or(self.mention.is_none(), |it| it.claim() == Claim::Untensed);
        if is_about_time && has_smoked {
            return Some(Reason::TimeInDoubt.at(&doubted[0]));
        }
        firm.or(Some(Reason::NotKnown.at(&doubted[0])))
    }

    /// "Declined" and "asked" leave the question open only if nothing answers it.
    fn left_open(self) -> Option<Finding> {
        let answers = |term: &Term| {
            term.is(Assertive | Yes)
                || term.is_quantity()
                || (term.is(Smoking) && term.is(Affirm | PackYears))
        };
        let cue = &self.terms[self.find(Unknown)?];
        (!self.terms.any(answers)).then(|| Reason::NotKnown.at(cue))
    }

    /// A mention counts only with some support: "ulcers due to smoking" has none.
    fn affirmation(self) -> Option<Finding> {
        let mention = self.mention.map(|at| &self.terms[at]);
        let is_own_amount = |term: &&Term| {
            term.is_quantity() && (term.is(Smoking) || self.terms.foreign_words() <= 2)
        };
        let support = match mention {
            None => self.terms.iter().find(|term| term.is(Yes)),
            Some(term) => Some(term).filter(|term| term.is(Assertive)),
        };
        let support = support
            .or_else(|| self.terms.iter().find(is_own_amount))
            .or_else(|| self.attached(Yes | Affirm | History | Since | Start));
        match (support, mention) {
            (Some(cue), _) => Some(Reason::Affirmed.at(cue)),
            (None, Some(term)) if term.is(Caption) => Some(Reason::NoAnswer.at(term)),
            (None, Some(term)) if self.terms.foreign_words() == 0 => {
                Some(Reason::KeywordAlone.at(term))
            }
            (None, Some(term)) if self.is_taken_for_granted() => Some(Reason::Affirmed.at(term)),
            (None, _) => None,
        }
    }

    /// "His smoking", "was smoking". Cigarettes are seldom named but for being smoked.
    fn is_taken_for_granted(self) -> bool {
        let before = &self.terms[..self.mention.unwrap_or(0)];
        self.terms.has(Cigarette | OtherForm) || before.ends_in(Possessive | Tense | Pronoun)
    }
}
