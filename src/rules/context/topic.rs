//! Keeps track of whether the note is still on the topic of smoking: "Smoked for years. Quit in 2005."

use crate::{
    rules::{
        Claim, Finding, Reason,
        clause::{Clause, NOT_SMOKING, SECTIONS},
    },
    text::{Concept::*, Term, Terms},
};

/// A plain "quit" still belongs to smoking this many sentences later.
const LONGEST_GAP: usize = 3;

#[derive(Default)]
pub struct Topic {
    pub number: usize,
    /// Sentences since smoking was last spoken of; none once the topic has changed.
    gap: Option<usize>,
    /// Another habit was named in this sentence; only "both" leads back.
    interrupted: bool,
    /// Something unrelated has been said since.
    strayed: bool,
    last: Option<Claim>,
    /// Why the smoking under discussion is not the patient's.
    pub veto: Option<Finding>,
}

impl Topic {
    pub fn new(is_open: bool) -> Self {
        let (gap, last) = is_open.then_some((0, Claim::Unanswered)).unzip();
        Self { gap, last, ..Self::default() }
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
            self.renew(None, None);
            self.gap = Some(1);
        }
    }

    pub fn close(&mut self) {
        self.gap = None;
    }

    pub fn renew(&mut self, claim: Option<Claim>, veto: Option<Finding>) {
        let number = self.number + usize::from(self.gap.is_none());
        *self = Self { number, gap: Some(0), last: claim, veto, ..Self::default() };
    }

    /// Takes a clause with no word for smoking, and returns its finding if it carries on about it.
    pub fn carry_on(&mut self, clause: &Clause, finding: Option<Finding>) -> Option<Finding> {
        if changes_topic(clause, finding) {
            // A habit that is denied cannot be the one that is quit later, so it only adds distance.
            match clause.has(Negation | No) && !clause.is_slot() {
                true => self.gap = self.gap.map(|gap| gap.max(2)),
                false => self.interrupted = true,
            }
            return None;
        }
        let accepted = self.accept(clause, finding);
        self.strayed |= accepted.is_none() && clause.terms.foreign_words() > 0;
        accepted
    }

    fn accept(&self, clause: &Clause, finding: Option<Finding>) -> Option<Finding> {
        let gap = self.gap.filter(|_| !self.interrupted || clause.has(Both))?;
        let (label, body) = (clause.label(), clause.body());
        let is_follow_up = label.has(Detail | Update)
            || (clause.is_question()
                && (label.foreign_words() <= 1 || label.has(Quit | Intent | Start)));
        if label.foreign_words() > 0 && !is_follow_up {
            return None;
        }
        // A date on its own, "(2005)", or with the occasion: "when she retired in 2005".
        let is_occasion = body.is_at(0, Then) && self.last == Some(Claim::Stopped);
        let is_date_alone = body.foreign_words() == 0 && !body.has(Who | History | Affirm);
        let may_be_dated =
            gap == 0 && !self.strayed && (is_date_alone || body.is_at(0, Since) || is_occasion);
        let is_figure =
            |it: &&Term| (may_be_dated && it.is_time()) || (gap <= 2 && is_form_figure(it, body));
        let date = body.iter().find(is_figure).map(|it| Reason::BareFigure.at(it));
        let is_detail_slot = clause.is_slot() && clause.has(Detail | Quit) && gap <= 2;
        match finding {
            Some(found) if found.claim() == Claim::Unanswered && date.is_some() => date,
            Some(found) if is_detail_slot || self.attaches(clause, found, gap) => Some(found),
            _ => date,
        }
    }

    /// The surer the cue, the further it may stand and the more unrelated words its clause may hold.
    fn attaches(&self, clause: &Clause, found: Finding, gap: usize) -> bool {
        let (body, cue) = (clause.body(), &found.cue);
        let lead = body.head(body.partition_point(|term| term.start < cue.start));
        // "The bleeding stopped", "myeloma relapsed".
        let has_other_subject = lead.tail(1).foreign_words() > 0
            || (lead.foreign_words() > 0 && !lead.has(Pronoun | Patient));
        // "At this time, the wound was closed": a new sentence's opening belongs to the rest of it.
        let opens_other_matter =
            gap > 0 && !clause.is_slot() && clause.sentence.foreign_words() > 2;
        let is_bare = body.foreign_words() == 0 && !self.strayed && !opens_other_matter;
        let is_awaited = matches!(self.last, Some(Claim::Named | Claim::Unanswered));
        let is_over = gap > 0 && matches!(self.last, Some(Claim::Stopped | Claim::Denies));
        let is_plain_quit = cue.is(Quit | Intent) && !cue.is(Loose);
        let has_dose = body.any(Term::is_rate) || cue.is(PackYears);
        // "Has not worked since".
        let negates_other_verb =
            || body.iter().take_while(|it| !it.is(Since)).any(Term::is_foreign);
        match found.claim() {
            _ if is_plain_quit => lead.foreign_words() <= 4 && !lead.has(Work),
            Claim::Stopped if gap == 2 => body.foreign_words() == 0,
            _ if gap > 1 => false,
            Claim::Unplaced => true,
            _ if has_dose => lead.foreign_words() <= 2,
            Claim::Stopped if found.reason == Reason::NoneSince => !negates_other_verb(),
            Claim::Stopped if found.reason == Reason::Until => {
                lead.foreign_words() == 0 && !self.strayed && !is_over
            }
            Claim::Stopped | Claim::Relapsed | Claim::ShouldQuit => !has_other_subject,
            Claim::Denies => is_bare && (is_awaited || clause.has(Now | Tense | Lifetime)),
            // "Now 70" and "two months now" are not about smoking now.
            Claim::Smokes if cue.is(Loose) => is_bare && is_awaited,
            Claim::Untensed if cue.is(Start) => {
                !has_other_subject && body.head(4).any(Term::is_time)
            }
            Claim::Untensed => is_bare && (cue.is_quantity() || gap == 0 || is_awaited),
            // "Admitted two years ago" is another event's date.
            Claim::UsedTo if cue.is_time() => is_bare && !lead.has(Affirm | Reports),
            _ => is_bare,
        }
    }
}

/// A line or slot that holds nothing but a rate or years, as in "Years: 35".
fn is_form_figure(term: &Term, clause: &[Term]) -> bool {
    term.is_quantity()
        && clause
            .iter()
            .all(|it| it.is_quantity() || it.is(Filler | Determiner | Vague | Tense | For | Now))
}

/// Another habit or a heading. But "quit with the patch" names the patch only in passing.
fn changes_topic(clause: &Clause, finding: Option<Finding>) -> bool {
    let is_in_passing = |at: usize| {
        let is_means = clause.terms[..at].has(Companion | After | Since | For);
        let leads_on = |cue: &Term| cue.is(Switch) || (cue.is(Quit | Intent) && is_means);
        finding.is_some_and(|it| it.cue.start < clause.terms[at].start && leads_on(&it.cue))
    };
    let other_habit = clause.terms.iter().position(|term| term.is(NOT_SMOKING | Exposure));
    let is_heading = clause.label().has(SECTIONS) && !clause.label().has(Detail);
    is_heading || other_habit.is_some_and(|at| !is_in_passing(at))
}
