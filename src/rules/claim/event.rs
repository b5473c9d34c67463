//! Quitting, relapsing and switching, done or only planned.

use super::words::Words;
use crate::{
    rules::{
        Finding, Reason,
        clause::{HABITS, NOT_SMOKING},
    },
    text::{Concept::*, Concepts, Term, Terms, When},
};

/// How far back a negation or modal governs a verb: "has not been able to quit".
const VERB_REACH: usize = 4;
/// A last cigarette this recent is no quit.
const DAYS_BETWEEN_CIGARETTES: f32 = 3.0;

impl Words<'_> {
    /// A switch is a quit only if it is to something that is not smoking.
    pub fn switch(self) -> Option<Finding> {
        let at = self.find(Switch)?;
        let is_link = |term: &Term| term.is(To | For | Companion) && !term.is(From);
        let after_link = self.terms[at..].iter().skip_while(|term| !is_link(term));
        let is_to_smoking =
            after_link.filter(|it| it.is(HABITS)).last().is_some_and(|it| it.is(Smoking));
        let is_of_a_habit = self.mention.is_some() || is_to_smoking || self.terms.has(NOT_SMOKING);
        let still_smokes = is_to_smoking || self.is_governed(at, Modal | Intent);
        let reason = if still_smokes { Reason::SwitchedWithin } else { Reason::SwitchedAway };
        is_of_a_habit.then(|| reason.at(&self.terms[at]))
    }

    /// The last quit or relapse; failing that, what a plan for one implies.
    pub fn event(self) -> Option<Finding> {
        let mut implied = None;
        for at in (0..self.terms.len()).rev().filter(|&at| self.is_smoking_event(at)) {
            let cue = &self.terms[at];
            let is_negated = self.is_governed(at, Negation.into());
            let is_fact = !self.is_planned(at);
            match (cue.is(Relapse), is_negated) {
                (true, false) if is_fact => return Some(Reason::Relapse.at(cue)),
                (true, _) => implied = Some(Reason::NoRelapse.at(cue)),
                (false, true) if is_fact && !cue.is(Intent) => {
                    return Some(Reason::NotQuit.at(cue));
                }
                (false, false) if is_fact && self.is_done(at) => return Some(Reason::Quit.at(cue)),
                (false, _) => implied = Some(Reason::QuitIntended.at(cue)),
            }
        }
        // A stated tense outranks an implied one, unless it belongs to the plan: "would have quit long ago".
        let implied = implied?;
        let stated = self.tense().filter(|it| it.cue.start < implied.cue.start || it.cue.is(Now));
        stated.filter(|_| self.mention.is_some() && self.denial().is_none()).or(Some(implied))
    }

    /// Not "quit his job", nor "smoker with lymphoma in remission".
    fn is_smoking_event(self, at: usize) -> bool {
        let cue = &self.terms[at];
        let takes_mention = self.mention.is_some_and(|it| (at..=at + VERB_REACH).contains(&it));
        let since_mention = self.mention.and_then(|it| self.terms.get(it..at)).unwrap_or_default();
        let has_other_subject = cue.is(Loose | Relapse)
            && since_mention.foreign_words() > 0
            && !since_mention.has(Pronoun | Until);
        cue.is(Quit | Relapse | Intent)
            && (cue.is(Smoking)
                || takes_mention
                || !(has_other_subject || self.has_other_object(at)))
    }

    fn is_governed(self, verb: usize, concepts: Concepts) -> bool {
        let before = self.terms[..verb].tail(VERB_REACH).iter().rev();
        before
            .take_while(|term| !term.is(HABITS) && !term.is_foreign())
            .any(|term| term.is(concepts))
    }

    fn is_planned(self, verb: usize) -> bool {
        let mut before = self.terms[..verb].tail(2).iter().rev();
        let auxiliary = before.find(|term| term.is(Modal) || !term.is(Tense | Affirm | Filler));
        let has_modal = auxiliary.is_some_and(|term| term.is(Modal));
        !self.terms[verb].is(Achieved)
            && (has_modal || self.is_governed(verb, Hypothetical | Intent))
    }

    /// "Quitting" and "last cigarette" are done only with a date, or after "since", "after" or "reports".
    fn is_done(self, verb: usize) -> bool {
        let cue = &self.terms[verb];
        let is_today =
            |when| matches!(when, When::Ago(days) if days.high < DAYS_BETWEEN_CIGARETTES);
        let is_dated = self.terms.any(|term| term.time().is_some_and(|when| !is_today(when)))
            || self.terms.is_at(verb + 1, Since);
        let lead = self.terms[..verb].tail(2).iter().rfind(|term| !term.is(Possessive | Pronoun));
        let is_reported = lead.is_some_and(|lead| {
            lead.is(After | Since | Until) || (lead.is(Reports) && !cue.is(Smoking))
        });
        // In prose, a "quit date" is one that is being set.
        let needs_proof = cue.is(Intent) || (cue.is(Detail) && self.terms.foreign_words() > 0);
        cue.is(Quit) && (!needs_proof || is_dated || is_reported)
    }
}
