//! Explicit words for now and for the past.

use super::words::Words;
use crate::{
    rules::{Finding, Reason},
    text::{Concept::*, DAYS_PER_YEAR, Term, Terms, Value, When},
};

impl<'a> Words<'a> {
    pub fn tense(self) -> Option<Finding> {
        let is_present_verb = |(at, term): &(usize, &Term)| {
            term.is(Now) && (term.is(Smoking) || (term.is(Changed) && !self.has_other_object(*at)))
        };
        let verb = self.terms.iter().enumerate().find(is_present_verb).map(|(_, term)| term);
        // A present verb outranks "previously", but not a "used to" before it.
        let outranks_verb =
            |former: &&Term| verb.is_none_or(|verb| former.is(Tense) && former.start < verb.start);
        (self.until().map(|cue| Reason::Until.at(cue)))
            .or_else(|| {
                self.attached(Former).filter(outranks_verb).map(|cue| Reason::Former.at(cue))
            })
            .or_else(|| verb.map(|cue| Reason::Present.at(cue)))
            .or_else(|| self.closed_period().map(|cue| Reason::ClosedPeriod.at(cue)))
            .or_else(|| self.attached(Now).map(|cue| Reason::Present.at(cue)))
            .or_else(|| self.up_to_now().map(|cue| Reason::UpToNow.at(cue)))
    }

    fn until(self) -> Option<&'a Term> {
        let ends = |pair: &&[Term]| {
            pair[0].is(Until) && !pair[1].is(Now) && (pair[1].is_time() || !pair[0].is(Loose))
        };
        Some(&self.terms.windows(2).find(ends)?[0])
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

    /// "Smoking for the past two months".
    fn up_to_now(self) -> Option<&'a Term> {
        let is_span =
            |pair: &&[Term]| pair[0].is(Within) && !pair[0].is(In) && pair[1].is_duration();
        self.mention.and(self.own_words().windows(2).find(is_span)).map(|pair| &pair[0])
    }
}
