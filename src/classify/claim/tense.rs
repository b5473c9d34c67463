//! Explicit words for now and for the past.

use super::{Claim, Cued, words::Words};
use crate::text::{Concept::*, DAYS_PER_YEAR, Term, Terms, Value, When};

impl<'a> Words<'a> {
    pub fn tensed(self) -> Option<Cued<'a>> {
        if let Some(ended) = self.ended() {
            return Some(ended);
        }
        let verb = self.present_verb();
        // A present verb outranks "previously", but not "used to".
        let yields_to_verb =
            |former: &Term| verb.is_some_and(|verb| !former.is(Tense) || verb.start < former.start);
        match self.attached(Former).or_else(|| self.closed_period()) {
            Some(former) if !yields_to_verb(former) => Some((Claim::UsedTo, former)),
            _ => Some((
                Claim::Smokes,
                verb.or_else(|| self.attached(Now)).or_else(|| self.up_to_now())?,
            )),
        }
    }

    /// "Smoked until 2002" is a quit; "was an ex-smoker until 2002" is a relapse.
    fn ended(self) -> Option<Cued<'a>> {
        let ends = |pair: &&[Term]| {
            pair[0].is(Until) && !pair[1].is(Now) && (pair[1].is_time() || !pair[0].is(Loose))
        };
        let until = &self.terms.windows(2).find(ends)?[0];
        let was_off = self.terms.has(Tense)
            && self
                .attached(Former)
                .is_some_and(|former| !former.is(Tense | Loose) && former.start < until.start);
        Some((if was_off { Claim::Relapsed } else { Claim::Stopped }, until))
    }

    /// "Smokes", "has cut down".
    fn present_verb(self) -> Option<&'a Term> {
        let is_verb = |(at, term): &(usize, &Term)| {
            term.is(Now) && (term.is(Smoking) || (term.is(Changed) && !self.has_other_object(*at)))
        };
        self.terms.iter().enumerate().find(is_verb).map(|(_, term)| term)
    }

    /// The mention and what follows it, up to the first word about something else.
    fn own_words(self) -> &'a [Term] {
        let rest = &self.terms[self.mention.unwrap_or(0)..];
        rest.head(rest.iter().position(Term::is_foreign).unwrap_or(rest.len()))
    }

    /// "1970 to 1995", "20 years ago".
    fn closed_period(self) -> Option<&'a Term> {
        let is_over = |term: &&Term| match term.value {
            Value::Time(When::Ago(days)) => days.high > DAYS_PER_YEAR + 1.0,
            value => matches!(value, Value::Years(..) | Value::Ages(..)),
        };
        let period = self.own_words().iter().chain(self.terms.head(2)).find(is_over);
        period.filter(|_| !self.terms.has(Start | Since | Changed))
    }

    /// "Has smoked daily since", "smoking for the past two months".
    fn up_to_now(self) -> Option<&'a Term> {
        let words = self.mention.map(|_| self.own_words())?;
        let at =
            words.iter().position(|term| term.is(Since) || (term.is(Within) && !term.is(Loose)))?;
        let ends_clause = self.terms.last().is_some_and(|last| {
            last.start == words[at].start && !last.has_value() && self.terms.has(Assertive)
        });
        (ends_clause || (words[at].is(Within) && words.get(at + 1).is_some_and(Term::is_duration)))
            .then(|| &words[at])
    }
}
