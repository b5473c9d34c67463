//! What one clause claims about smoking.

use super::{
    clause::{Clause, HABITS, NOT_SMOKING, concepts_of, foreign_words},
    negation::{has_other_object, negation},
};
use crate::lexicon::Reach;
use crate::text::{Bound, Concept::*, Concepts, Term, Value, When};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    /// About someone else, or about people in general.
    Aside,
}

/// A claim, and the term that decided it.
pub type Cued<'a> = (Claim, &'a Term);

/// How far back a negation or modal governs a verb: "has not been able to quit".
const VERB_REACH: usize = 4;
const HEADING_REACH: usize = 16;
/// How far from its mention a cue may stand.
const CUE_REACH: usize = 12;
const A_YEAR_AT_MOST: f32 = 366.0;
/// The spans, in days, that screening questions ask about.
const SCREENING_WINDOWS: [f32; 3] = [7.0, 30.0, 365.0];
/// A last cigarette this recent is no quit.
const DAYS_BETWEEN_CIGARETTES: f32 = 3.0;

/// `mention` is the term for smoking, or none if the clause only carries on about it.
pub fn claim<'a>(clause: &Clause<'a>, mention: Option<usize>, reach: Reach) -> Option<Cued<'a>> {
    let cued = match mention {
        _ if clause.value == 0 => Words { terms: clause.terms, mention, reach }.claim(),
        Some(at) if at >= clause.value => {
            Words { terms: &clause.terms[clause.value..], mention: Some(at - clause.value), reach }
                .claim()
        }
        _ => slot(clause, mention, reach),
    };
    // "Goals: lose weight, quit smoking".
    let heading = clause
        .sentence
        .iter()
        .take(clause.offset + clause.value)
        .take(HEADING_REACH)
        .position(|term| term.is(Colon));
    let is_goal = heading.is_some_and(|colon| colon > 0 && clause.sentence[colon - 1].is(Modal));
    cued.map(|(claim, cue)| {
        let is_order = is_goal
            && claim == Claim::Stopped
            && cue.start == clause.terms[clause.value.min(clause.terms.len() - 1)].start
            && !cue.is(Loose | Tense);
        (
            if is_order && !clause.terms.iter().any(|term| term.time().is_some()) {
                Claim::ShouldQuit
            } else {
                claim
            },
            cue,
        )
    })
}

/// The value answers the label, and outranks the label's own words: "Current status: former".
fn slot<'a>(clause: &Clause<'a>, mention: Option<usize>, reach: Reach) -> Option<Cued<'a>> {
    use Claim::*;
    let (label, value) = (clause.label(), &clause.terms[clause.value..]);
    let asked = Words { terms: label, mention, reach }.claim();
    let topic = &clause.terms[mention.unwrap_or(0)];
    let in_value = value.iter().position(|term| term.is(Smoking) && !term.is_quantity());
    let answer = Words { terms: value, mention: in_value, reach }.claim();
    let dated = value.iter().any(|term| term.time().is_some());
    if dated && label.iter().any(|term| term.is(Quit) && term.is(Intent)) {
        return Words { terms: clause.terms, mention, reach }.claim();
    }
    Some(match (asked, answer) {
        (Some((Denies, _)), Some((Denies, no))) if in_value.is_none() && !no.is(Lifetime) => {
            (Smokes, no)
        }
        (Some((ShouldQuit, cue)), Some((Denies | Untensed | Smokes, _))) if mention.is_none() => {
            (ShouldQuit, cue)
        }
        (Some((Stopped | UsedTo | ShouldQuit | Relapsed, _)), Some((Denies, no)))
            if !no.is(Lifetime | Smoking) =>
        {
            (Unanswered, no)
        }
        (Some((Stopped, cue)), Some((UsedTo | Untensed, _)) | None)
            if answer.is_some() || dated =>
        {
            (if cue.is(Detail) { UsedTo } else { Stopped }, cue)
        }
        (
            Some(asked @ (Smokes | UsedTo | Denies | ShouldQuit | Relapsed, _)),
            Some((Untensed | Named, _)),
        ) => asked,
        (_, Some((Untensed, yes)))
            if yes.is(Yes)
                && concepts_of(label).has(History | Lifetime)
                && !value.iter().any(Term::is_quantity) =>
        {
            (Unplaced, yes)
        }
        (_, Some((Untensed, yes))) if yes.is(Yes | PerTime) && value.len() == 1 => (Smokes, yes),
        (_, Some((Named, term))) => (Untensed, term),
        (_, Some(answer)) => answer,
        (Some(asked), None)
            if !value.is_empty()
                && !clause.is_question()
                && (topic.is(Assertive | Affirm) || dated)
                && asked.0 != Named =>
        {
            asked
        }
        (_, None) => (Unanswered, topic),
    })
}

pub fn is_rate(term: &Term) -> bool {
    matches!(term.value, Value::Rate(_))
}

struct Words<'a> {
    terms: &'a [Term],
    mention: Option<usize>,
    reach: Reach,
}

impl<'a> Words<'a> {
    /// The readings in order of strength.
    fn claim(&self) -> Option<Cued<'a>> {
        let doubt = self.find(Unknown);
        if let Some(at) = self.terms.iter().position(|term| term.is(Unknown) && !term.is(Loose)) {
            return self.doubted(at);
        }
        let explicit = self
            .switched()
            .or_else(|| self.event())
            .or_else(|| self.negated())
            .or_else(|| self.tensed());
        // "Declined" and "asked" leave the question open only if nothing answers it.
        let is_answered = || {
            self.terms.iter().any(|term| {
                term.is(Assertive | Yes)
                    || term.is_quantity()
                    || (term.is(Smoking) && term.is(Affirm))
            })
        };
        explicit
            .or_else(|| {
                doubt.filter(|_| !is_answered()).map(|at| (Claim::Unanswered, &self.terms[at]))
            })
            .or_else(|| self.affirmed())
    }

    fn find(&self, concepts: impl Into<Concepts> + Copy) -> Option<usize> {
        self.terms.iter().position(|term| term.is(concepts))
    }

    /// A cue that describes the mention and not another word, as "prior" does in "prior stroke".
    fn attached(&self, concepts: impl Into<Concepts> + Copy) -> Option<&'a Term> {
        let describes = |at: usize| {
            let is_loose = self.terms[at].is(Loose);
            let Some(mention) = self.mention else {
                return !has_other_object(self.terms, at)
                    || self.terms.iter().take(CUE_REACH).any(is_rate);
            };
            if at.abs_diff(mention) > CUE_REACH {
                return false;
            }
            let between = &self.terms[at.min(mention)..at.max(mention)];
            let foreign = foreign_words(between);
            if at <= mention {
                let has_own_noun = foreign > 0 && concepts_of(between).has(Companion);
                !has_own_noun && foreign <= usize::from(!is_loose || is_rate(&self.terms[mention]))
            } else {
                let is_of_a_verb = self.terms.get(at + 1).is_some_and(|next| next.is(Reports));
                foreign <= if is_loose { 0 } else { 2 }
                    && !has_other_object(self.terms, at)
                    && !is_of_a_verb
            }
        };
        (0..self.terms.len())
            .find(|&at| self.terms[at].is(concepts) && describes(at))
            .map(|at| &self.terms[at])
    }

    /// "Unknown" cancels what follows it, and a bare keyword before it.
    fn doubted(&self, at: usize) -> Option<Cued<'a>> {
        let cue = &self.terms[at];
        let stated = &self.terms[..at];
        let is_firm = |term: &Term| {
            (term.is(Assertive | Quit | Negation | Intent) && !term.is(Detail))
                || term.is_quantity()
        };
        let mention = self.mention.filter(|&mention| mention < at);
        let firm = stated
            .iter()
            .any(is_firm)
            .then(|| Words { terms: stated, mention, reach: self.reach }.claim())
            .flatten();
        let about_now =
            concepts_of(&self.terms[at..]).has(Now | Quit | Former) || concepts_of(stated).has(Now);
        match firm {
            Some((Claim::Untensed, _)) | None
                if about_now && (self.mention.is_none() || firm.is_some()) =>
            {
                Some((Claim::Unplaced, cue))
            }
            // "Unclear whether she is a current or former smoker".
            None if concepts_of(&self.terms[at..]).has(Quit | Former)
                && !cue.is(Detail)
                && self.find(Detail | Or).is_some_and(|or| self.terms[or].is(Or)) =>
            {
                Some((Claim::Unplaced, cue))
            }
            // "Asks whether hypnosis could help him stop smoking".
            None if cue.is(Hypothetical) && self.find(Intent).is_some() => {
                Some((Claim::ShouldQuit, cue))
            }
            None => Some((Claim::Unanswered, cue)),
            firm => firm,
        }
    }

    /// A switch is a quit only if it is to something that is not smoking.
    fn switched(&self) -> Option<Cued<'a>> {
        let cue = &self.terms[self.find(Switch)?];
        let is_link =
            |term: &Term| term.start > cue.start && term.is(To | For | Companion) && !term.is(From);
        let link = self.terms.iter().position(is_link).unwrap_or(self.terms.len());
        let to_smoking = self.terms[link..]
            .iter()
            .rfind(|term| term.is(HABITS))
            .is_some_and(|target| target.is(Smoking));
        if !to_smoking && self.mention.is_none() && self.find(NOT_SMOKING).is_none() {
            return None;
        }
        let planned = self.governor(self.find(Switch)?, Modal | Intent).is_some();
        Some((if to_smoking || planned { Claim::Smokes } else { Claim::Stopped }, cue))
    }

    fn governor(&self, verb: usize, concepts: Concepts) -> Option<&'a Term> {
        let before = self.terms[..verb].iter().rev().take(VERB_REACH);
        before
            .take_while(|term| !term.is(HABITS) && !term.is_foreign())
            .find(|term| term.is(concepts))
    }

    /// The last quit, relapse or plan to quit.
    fn event(&self) -> Option<Cued<'a>> {
        let is_today =
            |when: When| matches!(when, When::Ago(days) if days.high < DAYS_BETWEEN_CIGARETTES);
        let is_dated = self.terms.iter().filter_map(Term::time).any(|when| !is_today(when))
            || self.terms.windows(2).any(|pair| pair[0].is(Quit) && pair[1].is(Since));
        let mut implied = None;
        for (at, cue) in
            self.terms.iter().enumerate().rev().filter(|(_, term)| term.is(Quit | Relapse | Intent))
        {
            let takes_mention =
                self.mention.is_some_and(|mention| (at..=at + VERB_REACH).contains(&mention));
            if !cue.is(Smoking) && has_other_object(self.terms, at) && !takes_mention {
                continue;
            }
            let negated = self.governor(at, Negation.into()).is_some();
            let planned = self.is_planned(at);
            let lead =
                self.terms[..at].iter().rev().take(2).find(|term| !term.is(Possessive | Pronoun));
            let follows_report = lead.is_some_and(|lead| {
                lead.is(After | Since) || (lead.is(Reports) && !cue.is(Smoking))
            });
            let done = !cue.is(Intent) || (is_dated && !cue.is(Detail)) || follows_report;
            let claim = match (cue.is(Relapse), cue.is(Quit), negated) {
                // To avoid a relapse, or to have had none, one must have quit.
                (true, _, _) if negated || planned => {
                    implied = Some((Claim::UsedTo, cue));
                    continue;
                }
                (true, _, _) => Claim::Relapsed,
                (_, true, true) if !cue.is(Intent) && !planned => Claim::Smokes,
                (_, true, false) if done && !planned => Claim::Stopped,
                _ => {
                    implied = Some((Claim::ShouldQuit, cue));
                    continue;
                }
            };
            return Some((claim, cue));
        }
        let stated =
            || self.tensed().filter(|_| self.mention.is_some() && self.negated().is_none());
        implied.map(|implied| stated().unwrap_or(implied))
    }

    fn is_planned(&self, verb: usize) -> bool {
        let mut before = self.terms[..verb].iter().rev().take(2);
        let modal = before
            .find(|term| !term.is(Tense | Affirm | Filler) || term.is(Modal))
            .is_some_and(|term| term.is(Modal));
        !self.terms[verb].is(Tense)
            && (modal || self.governor(verb, Hypothetical | Until | Intent).is_some())
    }

    fn negated(&self) -> Option<Cued<'a>> {
        let at = negation(self.terms, self.mention, self.reach)?;
        let cue = &self.terms[at];
        let (before, from_cue) = self.terms.split_at(at.min(self.mention.unwrap_or(at)));
        let own_words = || {
            from_cue.iter().take_while(|term| {
                !term.is_foreign()
                    || self.mention.is_none_or(|mention| term.start < self.terms[mention].start)
            })
        };
        let degree = self.attached(Degree | Place).or_else(|| {
            own_words().find(
                |term| matches!(term.value, Value::Rate(rate) if rate.bound == Bound::AtLeast),
            )
        });
        let doubly = cue.is(Loose) && concepts_of(before).has(Negation);
        let until = own_words().find(|term| term.is(Until)).filter(|_| !cue.is(Advice));
        if let Some(cue) =
            degree.filter(|_| !cue.is(Smoking) && self.find(Or).is_none()).or(doubly.then_some(cue))
        {
            return Some((Claim::Smokes, cue));
        } else if let Some(until) = until {
            return Some((Claim::Untensed, until));
        }
        let is_lapse = |(term, next): (&Term, &Term)| match next.value {
            // "No tobacco in the last 30 days" is a screening answer, not a quit.
            Value::Duration(days) if term.is(Within) && !concepts_of(from_cue).has(Assertive) => {
                SCREENING_WINDOWS.iter().all(|window| (window - days.high).abs() > 0.5)
            }
            Value::Duration(days) => {
                days.high > 0.0 && (term.is(For | Smoking) || (term.is(Filler) && term.is(Loose)))
            }
            Value::Time(_) => term.is(After),
            _ => false,
        };
        let time_without = cue.is(Loose)
            && before
                .last()
                .is_some_and(|last| matches!(last.value, Value::Duration(_) | Value::Number(_)));
        let since = time_without
            || own_words().any(|term| term.is(Since))
            || (self.find(Lifetime).is_none()
                && own_words().zip(from_cue.iter().skip(1)).any(is_lapse));
        Some((if since && !cue.is(Advice) { Claim::Stopped } else { Claim::Denies }, cue))
    }

    fn tensed(&self) -> Option<Cued<'a>> {
        let ends = |pair: &&[Term]| {
            pair[0].is(Until)
                && !pair[1].is(Now)
                && (pair[1].time().is_some() || !pair[0].is(Loose))
        };
        if let Some(pair) = self.terms.windows(2).find(ends) {
            // "An ex-smoker until last year".
            let was_off = self
                .attached(Former)
                .is_some_and(|former| !former.is(Tense | Loose) && former.start < pair[0].start)
                && self.find(Tense).is_some();
            return Some((if was_off { Claim::Relapsed } else { Claim::Stopped }, &pair[0]));
        }
        let is_present_verb = |at: &usize| {
            self.terms[*at].is(Now)
                && (self.terms[*at].is(Smoking)
                    || (self.terms[*at].is(Changed) && !has_other_object(self.terms, *at)))
        };
        let present_verb = (0..self.terms.len()).find(is_present_verb).map(|at| &self.terms[at]);
        let now = present_verb.or_else(|| self.attached(Now)).or_else(|| self.up_to_now());
        let long_ago = || {
            let is_over = |term: &&Term| {
                matches!(term.value, Value::Years(..) | Value::Ages(..))
                    || matches!(term.time(), Some(When::Ago(days)) if days.high > A_YEAR_AT_MOST)
            };
            let own_words = self.terms[self.mention.unwrap_or(0)..]
                .iter()
                .take_while(|term| !term.is_foreign());
            own_words
                .chain(self.terms.iter().take(2))
                .find(is_over)
                .filter(|_| self.find(Start | Since | Changed).is_none())
        };
        match (self.attached(Former).or_else(long_ago), now) {
            (Some(former), _)
                if present_verb
                    .is_none_or(|verb| former.is(Tense) && former.start < verb.start) =>
            {
                Some((Claim::UsedTo, former))
            }
            (_, now) => now.map(|now| (Claim::Smokes, now)),
        }
    }

    /// "Has smoked daily since", "smoking for the past two months".
    fn up_to_now(&self) -> Option<&'a Term> {
        let own_words = &self.terms[self.mention?..];
        let at = own_words
            .iter()
            .take_while(|term| !term.is_foreign())
            .position(|term| term.is(Since) || (term.is(Within) && !term.is(Loose)))?;
        let reaches_now = match own_words.get(at + 1) {
            Some(next) => own_words[at].is(Within) && matches!(next.value, Value::Duration(_)),
            None => own_words[at].value == Value::None,
        };
        reaches_now.then(|| &own_words[at])
    }

    /// "His smoking", "was smoking", "goes out to smoke".
    fn is_owned(&self, mention: usize) -> bool {
        let (term, before) = (&self.terms[mention], self.terms[..mention].last());
        before.is_some_and(|before| {
            before.is(Possessive)
                || (term.is(AnySmoke) && before.is(Tense | Pronoun | Patient))
                || (term.is(Verb) && before.is(Modal))
        })
    }

    fn affirmed(&self) -> Option<Cued<'a>> {
        let supported =
            self.terms.iter().find(|term| term.is(Yes) && self.mention.is_none()).or_else(|| {
                let measure = self.terms.iter().find(|term| {
                    term.is_quantity()
                        && (term.is(Smoking)
                            || foreign_words(self.terms.chunks(24).next().unwrap_or_default()) <= 2)
                });
                self.mention
                    .map(|at| &self.terms[at])
                    .filter(|term| term.is(Assertive))
                    .or(measure)
                    .or_else(|| self.attached(Yes | Affirm | History | Since | Start))
            });
        match (supported, self.mention) {
            (Some(cue), _) => Some((Claim::Untensed, cue)),
            (None, Some(at)) if foreign_words(self.terms) == 0 => {
                Some((Claim::Named, &self.terms[at]))
            }
            // Cigarettes are seldom named but for being smoked.
            (None, Some(at)) if self.find(Cigarette | OtherForm).is_some() || self.is_owned(at) => {
                Some((Claim::Untensed, &self.terms[at]))
            }
            (None, _) => None,
        }
    }
}
