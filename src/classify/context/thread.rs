//! Keeps track of whether the note is still on the topic of smoking: "Smoked for years. Quit in 2005."

use crate::{
    classify::{
        claim::{Claim, Cued},
        clause::{Clause, NOT_SMOKING, SECTIONS},
    },
    text::{Concept::*, Term, Terms, Value},
};

/// A plain "quit" still belongs to smoking this many sentences later.
const LONGEST_GAP: usize = 3;

#[derive(Default)]
pub struct Thread {
    number: usize,
    /// Sentences since smoking was last spoken of; none once the topic has changed.
    gap: Option<usize>,
    /// Another habit was named in this sentence; only "both" leads back.
    interrupted: bool,
    /// Something unrelated has been said since.
    strayed: bool,
    /// A sentence has been about a job, which is the other thing that people quit.
    at_work: bool,
    /// Whatever a never-smoker quits next is something else.
    never: bool,
    last: Option<Claim>,
    /// Why the smoking under discussion is not the patient's.
    aside: Option<Term>,
}

impl Thread {
    pub fn new(on_topic: bool) -> Self {
        Self {
            gap: on_topic.then_some(0),
            last: on_topic.then_some(Claim::Unanswered),
            ..Self::default()
        }
    }

    pub fn number(&self) -> usize {
        self.number
    }

    pub fn is_open(&self) -> bool {
        self.gap.is_some()
    }

    pub fn is_adjacent(&self) -> bool {
        self.gap.is_some_and(|gap| gap <= 1) && !self.interrupted
    }

    /// `named_ahead`: smoking is the first habit that the sentence names, so earlier clauses may be about it.
    pub fn begin_sentence(&mut self, named_ahead: bool) {
        self.gap =
            self.gap.map(|gap| gap + 1).filter(|&gap| gap <= LONGEST_GAP && !self.interrupted);
        self.interrupted = false;
        if named_ahead && !self.is_adjacent() {
            self.mention(None, None);
            self.gap = Some(1);
        }
    }

    pub fn close(&mut self) {
        self.gap = None;
    }

    pub fn mention(&mut self, claim: Option<Claim>, aside: Option<Term>) {
        let number = self.number + usize::from(self.gap.is_none());
        *self = Self { number, gap: Some(0), last: claim, aside, ..Self::default() };
    }

    pub fn deny_for_life(&mut self) {
        self.never = true;
    }

    /// Takes a clause with no word for smoking, and returns its claim if it carries on about it.
    pub fn carry_on(
        &mut self,
        clause: &Clause,
        cued: Option<Cued>,
        other: Option<Term>,
        is_patient: bool,
    ) -> Option<(Claim, Term)> {
        if changes_topic(clause, cued) {
            // A habit that is denied cannot be the one that is quit later, so it only adds distance.
            match clause.has(Negation | No) && !clause.is_slot() {
                true => self.gap = self.gap.map(|gap| gap.max(2)),
                false => self.interrupted = true,
            }
            return None;
        }
        let Some((claim, cue)) = self.accept(clause, cued) else {
            self.strayed |= clause.terms.foreign_words() > 0;
            self.at_work |= clause.has(Work) && self.gap > Some(0);
            return None;
        };
        // "Was told to quit, and did so", "... but never did".
        let claim = match (self.last, claim) {
            (Some(Claim::ShouldQuit), Claim::Denies) if clause.has(Tense) => Claim::Smokes,
            (Some(Claim::ShouldQuit), Claim::Untensed) if cue.is(Tense) => Claim::Stopped,
            _ => claim,
        };
        // "Not in the house, only on the porch".
        let smokes_elsewhere = |why: &Term| why.is(Place) && claim == Claim::Smokes;
        let aside = other.or(self.aside.filter(|why| !is_patient && !smokes_elsewhere(why)));
        self.mention(Some(claim), aside);
        Some(aside.map_or((claim, *cue), |why| (Claim::Aside, why)))
    }

    /// The clause's claim, if the clause is elliptical enough to be about smoking.
    fn accept<'a>(&self, clause: &Clause<'a>, cued: Option<Cued<'a>>) -> Option<Cued<'a>> {
        let gap = self.gap.filter(|_| !self.interrupted || clause.has(Both))?;
        if self.never && cued.is_some_and(|(_, cue)| cue.is(Quit)) && !clause.contradicts() {
            return None;
        }
        let (label, body) = (clause.label(), clause.body());
        let is_follow_up = clause.is_question()
            && (label.foreign_words() <= 1 || label.has(Quit | Intent | Start));
        if label.foreign_words() > 0 && !label.has(Detail | Update) && !is_follow_up {
            return None;
        }
        // A date on its own, "(2005)", or with the occasion: "when she retired in 2005".
        let is_occasion = body.is_at(0, Then) && self.last == Some(Claim::Stopped);
        let is_date = gap == 0 && !self.strayed && (body.foreign_words() == 0 || is_occasion);
        let date = body
            .iter()
            .find(|term| term.is_time())
            .filter(|_| is_date)
            .map(|date| (Claim::Unanswered, date));
        let is_detail = |cue: &Term| {
            clause.is_slot() && (clause.has(Detail) || (cue.is(Quit) && label.foreign_words() == 0))
        };
        match cued {
            Some((Claim::Unanswered, _)) if date.is_some() => date,
            Some((_, cue)) if is_detail(cue) => cued.filter(|_| gap <= 2),
            Some(cued) if self.fits(clause, cued, gap) => Some(cued),
            _ => date,
        }
    }

    /// The surer the cue, the further it may stand and the more unrelated words its clause may hold.
    fn fits(&self, clause: &Clause, (claim, cue): Cued, gap: usize) -> bool {
        let body = clause.body();
        let lead = body.head(body.partition_point(|term| term.start < cue.start));
        let (foreign, foreign_lead) = (body.foreign_words(), lead.foreign_words());
        let has_dose = body.any(Term::is_rate) || cue.is(PackYears);
        if has_other_subject(clause, lead, cue) && !has_dose && claim != Claim::Unplaced {
            return false;
        } else if cue.is(Quit | Intent) && !cue.is(Loose) {
            return foreign_lead <= 4 && (!self.at_work || cue.is(Both | Intent));
        } else if gap > 1 {
            return claim == Claim::Stopped
                && gap == 2
                && foreign == 0
                && (cue.is(Negation | No) || !self.strayed);
        }
        let is_awaited = matches!(self.last, Some(Claim::Named | Claim::Unanswered));
        let is_over = matches!(self.last, Some(Claim::Stopped | Claim::Denies));
        let is_close = gap == 0 || is_awaited;
        let is_bare = foreign == 0 && !self.strayed;
        match claim {
            Claim::Relapsed if !cue.is(Loose) => {
                foreign_lead <= 3 && (gap == 0 || !self.strayed || lead.has(Pronoun | Patient))
            }
            Claim::Stopped if cue.is(Loose) && self.strayed && self.last == Some(Claim::Denies) => {
                false
            }
            Claim::Stopped
                if cue.is(Until) && !is_close && (self.strayed || is_over || lead.has(Tense)) =>
            {
                false
            }
            // "Has not worked since".
            Claim::Stopped
                if cue.is(Negation | No)
                    && body.iter().take_while(|term| !term.is(Since)).any(Term::is_foreign) =>
            {
                false
            }
            Claim::Stopped | Claim::Relapsed | Claim::ShouldQuit => {
                foreign_lead <= usize::from(gap == 0)
                    && (cue.is(Quit | Negation | No | Switch) || foreign <= 2)
            }
            Claim::Denies if is_awaited => {
                foreign == 0
                    || (foreign_lead == 0
                        && cue.is(No)
                        && !body.get(lead.len() + 1).is_some_and(Term::is_foreign))
            }
            Claim::Denies => {
                foreign == 0
                    && (clause.has(Now) || (clause.has(Tense | Lifetime) && !clause.has(Loose)))
            }
            Claim::Smokes | Claim::Untensed if has_dose || cue.is(Quit) => foreign_lead <= 2,
            Claim::Smokes if cue.is(Changed | Degree | Place) => {
                foreign_lead == 0 && !self.strayed && !is_over
            }
            // "Now 70" and "two months now" are not about smoking now.
            Claim::Smokes if cue.is(Loose) => {
                foreign == 0
                    && is_close
                    && !body.any(|term| !matches!(term.value, Value::None | Value::Unit(_)))
            }
            Claim::Smokes => {
                foreign == 0 && (self.last != Some(Claim::Denies) || !body.any(Term::is_duration))
            }
            Claim::Unanswered => foreign == 0,
            Claim::Untensed if cue.is(Start) => {
                foreign_lead == 0 && body.head(4).any(Term::is_time)
            }
            Claim::Untensed if cue.is(Affirm) && clause.has(Negation | Section) => false,
            Claim::Untensed => is_bare && (cue.is_quantity() || is_close),
            // "Admitted two years ago" is another event's date.
            Claim::UsedTo if cue.is_time() => is_bare && !lead.has(Affirm | Reports),
            Claim::UsedTo => {
                is_bare
                    || (foreign_lead == 0
                        && (has_dose || (gap == 0 && cue.is(Former) && !cue.is(Loose))))
            }
            Claim::Unplaced => true,
            Claim::Named | Claim::Passing | Claim::Aside => false,
        }
    }
}

/// Another habit or a heading. But "quit with the patch" names the patch only in passing.
fn changes_topic(clause: &Clause, cued: Option<Cued>) -> bool {
    let is_in_passing = |at: usize| {
        let leads_on = |cue: &Term| {
            cue.is(Switch)
                || (cue.is(Quit | Intent)
                    && clause.terms[..at].has(Companion | After | Since | For))
        };
        cued.is_some_and(|(_, cue)| cue.start < clause.terms[at].start && leads_on(cue))
    };
    let other_habit = clause.terms.iter().position(|term| term.is(NOT_SMOKING | Exposure));
    other_habit.is_some_and(|at| !is_in_passing(at))
        || (clause.label().has(SECTIONS) && !clause.label().has(Detail))
}

/// "The bleeding stopped", "myeloma relapsed". `lead`: the clause's words before `cue`.
fn has_other_subject(clause: &Clause, lead: &[Term], cue: &Term) -> bool {
    let opening = lead.iter().find(|term| !term.is(Contrast));
    let has_article =
        opening.is_some_and(|first| first.is(Possessive | Determiner)) && lead.foreign_words() > 0;
    let is_named =
        cue.is(Relapse) && opening.is_some_and(Term::is_foreign) && lead.foreign_words() == 1;
    (has_article || is_named) && !lead.has(Pronoun | Patient) && !clause.is_question()
}
