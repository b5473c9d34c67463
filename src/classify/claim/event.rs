//! Quitting, relapsing and switching, done or only planned.

use super::{Claim, Cued, words::Words};
use crate::{
    classify::clause::{HABITS, NOT_SMOKING},
    text::{Concept::*, Concepts, Term, Terms, When},
};

/// How far back a negation or modal governs a verb: "has not been able to quit".
const VERB_REACH: usize = 4;
/// A last cigarette this recent is no quit.
const DAYS_BETWEEN_CIGARETTES: f32 = 3.0;

impl<'a> Words<'a> {
    /// A switch is a quit only if it is to something that is not smoking.
    pub fn switched(self) -> Option<Cued<'a>> {
        let at = self.find(Switch)?;
        let is_link = |term: &Term| term.is(To | For | Companion) && !term.is(From);
        let target = self.terms[at..]
            .iter()
            .skip_while(|term| !is_link(term))
            .filter(|term| term.is(HABITS))
            .last();
        let still_smokes = target.is_some_and(|target| target.is(Smoking));
        if self.mention.is_none() && !still_smokes && !self.terms.has(NOT_SMOKING) {
            return None;
        }
        let is_planned = self.is_governed(at, Modal | Intent);
        Some((
            if still_smokes || is_planned { Claim::Smokes } else { Claim::Stopped },
            &self.terms[at],
        ))
    }

    /// The last quit or relapse; failing that, what a plan for one implies.
    pub fn event(self) -> Option<Cued<'a>> {
        let mut implied = None;
        for at in (0..self.terms.len()).rev().filter(|&at| self.is_event(at)) {
            let cue = &self.terms[at];
            let (negated, planned) = (self.is_governed(at, Negation.into()), self.is_planned(at));
            if cue.is(Relapse) && !negated && !planned {
                return Some((Claim::Relapsed, cue));
            } else if cue.is(Relapse) {
                // To avoid a relapse, or to have had none, one must have quit.
                implied = Some((Claim::UsedTo, cue));
            } else if cue.is(Quit) && !planned && negated && !cue.is(Intent) {
                return Some((Claim::Smokes, cue));
            } else if cue.is(Quit) && !planned && !negated && self.is_done(at) {
                // "Has stopped smoking in the car".
                let place = self.attached(Place).filter(|place| place.start > cue.start);
                return Some(place.map_or((Claim::Stopped, cue), |place| (Claim::Smokes, place)));
            } else {
                implied = Some((Claim::ShouldQuit, cue));
            }
        }
        // A stated tense outranks an implied one, unless it belongs to the plan: "would have quit long ago".
        let (claim, cue) = implied?;
        let stated = self.tensed().filter(|(_, tense)| tense.start < cue.start || tense.is(Now));
        Some(
            stated
                .filter(|_| self.mention.is_some() && self.denied().is_none())
                .unwrap_or((claim, cue)),
        )
    }

    fn is_event(self, at: usize) -> bool {
        let cue = &self.terms[at];
        let takes_mention =
            || self.mention.is_some_and(|mention| (at..=at + VERB_REACH).contains(&mention));
        cue.is(Quit | Relapse | Intent)
            && (cue.is(Smoking) || takes_mention() || !self.has_other_object(at))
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
        !self.terms[verb].is(Tense)
            && (has_modal || self.is_governed(verb, Hypothetical | Until | Intent))
    }

    /// "Quitting" and "last cigarette" are done only with a date, or after "since", "after" or "reports".
    fn is_done(self, verb: usize) -> bool {
        let cue = &self.terms[verb];
        let is_today =
            |when| matches!(when, When::Ago(days) if days.high < DAYS_BETWEEN_CIGARETTES);
        let is_dated = self.terms.any(|term| term.time().is_some_and(|when| !is_today(when)))
            || self.terms.is_at(verb + 1, Since);
        let lead = self.terms[..verb].tail(2).iter().rfind(|term| !term.is(Possessive | Pronoun));
        let is_reported = lead
            .is_some_and(|lead| lead.is(After | Since) || (lead.is(Reports) && !cue.is(Smoking)));
        // In prose, a "quit date" is one that is being set.
        let is_open_ended = cue.is(Intent) || (cue.is(Detail) && self.terms.foreign_words() > 0);
        !is_open_ended || (is_dated && !(cue.is(Detail) && cue.is(Intent))) || is_reported
    }
}
