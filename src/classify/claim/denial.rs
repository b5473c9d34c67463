//! Negation within a clause: a denial, a quit ("none since May"), or only a limit ("not much").

use super::{Claim, Cued, words::Words};
use crate::text::{Bound, Concept::*, Term, Terms, Value};

/// The spans, in days, that screening questions ask about.
const SCREENING_WINDOWS: [f32; 3] = [7.0, 30.0, 365.0];

impl<'a> Words<'a> {
    pub fn denied(self) -> Option<Cued<'a>> {
        let at = self.negation()?;
        let cue = &self.terms[at];
        // From the negation to the first word after the mention that is about something else.
        let from = at.min(self.mention.unwrap_or(at));
        let end = self.mention.and_then(|mention| {
            (mention..self.terms.len()).find(|&at| self.terms[at].is_foreign())
        });
        let (before, scope) =
            (&self.terms[..from], &self.terms[from..end.unwrap_or(self.terms.len())]);
        // "Never a day without".
        let is_doubled = cue.is(Loose) && before.has(Negation);
        Some(
            if let Some(limit) =
                self.limit(scope).filter(|_| !cue.is(Smoking)).or(is_doubled.then_some(cue))
            {
                (Claim::Smokes, limit)
            } else if cue.is(Advice) {
                (Claim::Denies, cue)
            } else if let Some(until) = scope.iter().find(|term| term.is(Until)) {
                (Claim::Untensed, until)
            } else if self.has_lapse(cue, before, scope) {
                (Claim::Stopped, cue)
            } else {
                (Claim::Denies, cue)
            },
        )
    }

    /// The term that negates the mention. With no mention, a negation that has no other object.
    fn negation(self) -> Option<usize> {
        match self.mention {
            _ if self.terms.has(Override) => None,
            None => (0..self.terms.len())
                .find(|&at| self.terms[at].is(Negation | No) && !self.has_other_object(at)),
            Some(mention) if self.terms[mention].is(Negation | No) => Some(mention),
            Some(mention) => self.negation_before(mention).or_else(|| self.answer_after(mention)),
        }
    }

    fn negation_before(self, mention: usize) -> Option<usize> {
        let at = self.terms[..mention].iter().rposition(|term| term.is(Negation))?;
        let (cue, between) = (&self.terms[at], &self.terms[at + 1..mention]);
        // A subject ends the scope, but for "denies that he", "nor has he" and "neither he nor".
        let keeps_scope = cue.is(Reports) || between.is_at(0, Tense) || between.is_at(1, Or);
        let reach = match self.reach.forward {
            _ if cue.is(Narrow) => 0,
            reach if self.terms[mention].is(Assertive) => reach.min(1),
            reach => reach,
        };
        let is_near = between.has(Or) || between.foreign_words() <= reach;
        // "Her smoking" is taken for granted, whatever is denied about it.
        let is_owned = between
            .iter()
            .rfind(|term| !term.is_quantity())
            .is_some_and(|term| term.is(Possessive));
        (is_near && !is_owned && (keeps_scope || !between.has(Pronoun | Patient | Who)))
            .then_some(at)
    }

    fn answer_after(self, mention: usize) -> Option<usize> {
        let at = mention + self.terms[mention..].iter().position(|term| term.is(No))?;
        let adjective = usize::from(self.terms.is_at(at + 1, Former | Affirm | Now));
        let has_object = self.has_other_object(at + adjective)
            || self.terms.is_at(at + 1, Intent | Modal | Relapse);
        let looks_ahead = self.terms[at].is(Negation) && has_object;
        (self.terms[mention..at].foreign_words() <= self.reach.backward && !looks_ahead)
            .then_some(at)
    }

    /// What makes it a denial only of how much or where: "not daily", "not indoors".
    fn limit(self, scope: &'a [Term]) -> Option<&'a Term> {
        // In "does not smoke or drink much", the degree is the drink's.
        let degree = self.attached(Degree).filter(|degree| {
            let mut nearer = self.terms[self.mention.unwrap_or(0)..]
                .iter()
                .take_while(|term| term.start < degree.start);
            !self.terms.has(Or) && !nearer.any(|term| term.is(OtherHabit))
        });
        let most = || {
            scope.iter().find(
                |term| matches!(term.value, Value::Rate(rate) if rate.bound == Bound::AtLeast),
            )
        };
        degree
            .or_else(|| {
                self.attached(Place)
                    .filter(|_| !scope.has(Since))
                    .filter(|place| scope.first().is_some_and(|first| place.start > first.start))
            })
            .or_else(most)
    }

    /// Whether the not smoking has a start, before which there was smoking.
    fn has_lapse(self, cue: &Term, before: &[Term], scope: &[Term]) -> bool {
        let is_lapse = |pair: &[Term]| match pair[1].value {
            // "No tobacco in the last 30 days" is a screening answer, not a quit.
            Value::Duration(days) if pair[0].is(Within) && !scope.has(Assertive) => {
                SCREENING_WINDOWS.iter().all(|window| (window - days.high).abs() > 0.5)
            }
            Value::Duration(days) => {
                days.high > 0.0
                    && (pair[0].is(For | Smoking) || (pair[0].is(Filler) && pair[0].is(Loose)))
            }
            Value::Time(_) => pair[0].is(After),
            _ => false,
        };
        // "Two years without cigarettes".
        let is_time_without = cue.is(Loose) && before.last().is_some_and(Term::is_duration);
        is_time_without
            || scope.has(Since)
            || (!self.terms.has(Lifetime) && scope.windows(2).any(is_lapse))
    }
}
