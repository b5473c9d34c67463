//! Keeps track of whether the note is still on the topic of smoking: "Smoked for years. Quit in 2005."

use super::{
    claim::{Claim, Cued},
    clause::{Clause, foreign_words},
};
use crate::text::{Concept::*, Term, Value};

/// A plain "quit" still belongs to smoking this many sentences later.
const LONGEST_GAP: usize = 3;

pub struct Thread {
    number: usize,
    /// Sentences since smoking was last spoken of; none once the topic has changed.
    gap: Option<usize>,
    /// Another habit was named in this sentence; only "both" leads back.
    interrupted: bool,
    /// Something unrelated has been said since.
    strayed: bool,
    last: Option<Claim>,
    aside: Option<Term>,
}

impl Thread {
    pub fn new(on_topic: bool) -> Self {
        let last = on_topic.then_some(Claim::Unanswered);
        Self {
            number: 0,
            gap: on_topic.then_some(0),
            interrupted: false,
            strayed: false,
            last,
            aside: None,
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

    /// Why the smoking under discussion is not the patient's.
    pub fn aside(&self) -> Option<Term> {
        self.aside
    }

    /// `named_ahead`: smoking is the first habit that the sentence names.
    pub fn begin_sentence(&mut self, named_ahead: bool) {
        self.gap =
            self.gap.map(|gap| gap + 1).filter(|&gap| gap <= LONGEST_GAP && !self.interrupted);
        self.interrupted = false;
        if named_ahead && !self.is_adjacent() {
            self.open();
            self.gap = Some(1);
        }
    }

    pub fn close(&mut self) {
        self.gap = None;
    }

    fn open(&mut self) {
        self.number += usize::from(self.gap.is_none());
        (self.last, self.aside, self.strayed) = (None, None, false);
    }

    pub fn mention(&mut self, claim: Option<Claim>, aside: Option<Term>) {
        self.open();
        self.carry_on(claim, aside);
    }

    pub fn carry_on(&mut self, claim: Option<Claim>, aside: Option<Term>) {
        *self = Self {
            number: self.number,
            gap: Some(0),
            interrupted: false,
            strayed: false,
            last: claim,
            aside,
        };
    }

    pub fn stray(&mut self, foreign_words: usize) {
        self.strayed |= foreign_words > 0;
    }

    /// A habit that is denied cannot be the one that is quit later, so it only adds distance.
    pub fn turn_away(&mut self, denied: bool) {
        if denied {
            self.gap = self.gap.map(|gap| gap.max(2));
        } else {
            self.interrupted = true;
        }
    }

    /// The claim of a clause that does not name smoking, if it is elliptical enough to be about it.
    pub fn accept<'a>(&self, clause: &Clause<'a>, cued: Option<Cued<'a>>) -> Option<Cued<'a>> {
        let gap = self.gap.filter(|_| {
            !self.interrupted
                || clause.has(Both)
                || clause.label().iter().any(|term| term.is(Quit | Intent) && term.is(Smoking))
        })?;
        let statement = &clause.terms[clause.value..];
        let foreign = foreign_words(statement);
        let rated = statement.iter().any(|term| matches!(term.value, Value::Rate(_)));
        let Some((claim, cue)) = cued else {
            // A date or an age on its own: "Former smoker (2005)".
            let time = statement.iter().find(|term| term.time().is_some() || term.is(Then))?;
            return (gap == 0 && foreign == 0 && !self.strayed)
                .then_some((Claim::Unanswered, time));
        };
        let foreign_before = statement
            .iter()
            .take_while(|term| term.start < cue.start)
            .filter(|term| term.is_foreign())
            .count();
        let is_over = matches!(self.last, Some(Claim::Stopped | Claim::Denies));
        let awaited = matches!(self.last, Some(Claim::Named | Claim::Unanswered));
        // "Her cancer has relapsed", "the bleeding stopped".
        let opening = statement.iter().find(|term| !term.is(Contrast));
        let has_other_subject =
            foreign_before > 0 && opening.is_some_and(|first| first.is(Possessive | Determiner));
        let fits = match claim {
            _ if has_other_subject
                && claim != Claim::Unplaced
                && !rated
                && !clause.has(Pronoun | Patient) =>
            {
                false
            }
            _ if clause.value > 0 && clause.has(Detail) => gap <= 2,
            _ if clause.value > 0 && cue.is(Quit) && foreign_words(clause.label()) == 0 => gap <= 2,
            _ if cue.is(Quit | Intent) && !cue.is(Loose) => foreign_before <= 4,
            Claim::Stopped if gap == 2 => foreign == 0 && (cue.is(Negation | No) || !self.strayed),
            _ if gap > 1 => false,
            Claim::Relapsed if !cue.is(Loose) => foreign_before <= 3,
            Claim::Stopped | Claim::Relapsed | Claim::ShouldQuit => {
                foreign_before <= usize::from(gap == 0)
                    && (cue.is(Quit | Negation | No | Switch) || foreign <= 2)
            }
            Claim::Denies => {
                foreign == 0
                    && (awaited
                        || clause.has(Now | Tense | Lifetime) && !clause.has(Loose)
                        || clause.has(Now))
                    || awaited && foreign_before == 0 && cue.is(No)
            }
            Claim::Smokes if rated || cue.is(Quit) => foreign_before <= 2,
            Claim::Smokes if cue.is(Changed | Degree | Place) => {
                foreign_before == 0 && !is_over && !self.strayed
            }
            Claim::Smokes => {
                foreign == 0
                    && (!cue.is(Loose)
                        || ((gap == 0 || awaited)
                            && statement
                                .iter()
                                .all(|term| matches!(term.value, Value::None | Value::Unit(_)))))
            }
            Claim::Untensed if rated || cue.is(PackYears) => foreign_before <= 2,
            Claim::Untensed if cue.is(Start) => {
                foreign_before == 0 && statement.iter().take(4).any(|term| term.time().is_some())
            }
            Claim::Untensed => {
                foreign == 0 && !self.strayed && (cue.is_quantity() || gap == 0 || awaited)
            }
            Claim::UsedTo => {
                (foreign == 0 && !self.strayed)
                    || (rated && foreign_before == 0)
                    || (gap == 0 && foreign_before == 0 && cue.is(Former) && !cue.is(Loose))
            }
            Claim::Unplaced => true,
            Claim::Unanswered => foreign == 0,
            Claim::Named | Claim::Aside => false,
        };
        fits.then_some((claim, cue))
    }
}
