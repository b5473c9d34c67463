//! Which of a note's times is that of the quit. The rules propose one, and a second network judges them all.

use super::reading::{Reading, Sentence};
use crate::{
    domain::Note,
    lexicon::Lexicon,
    network::{self, Inputs, Mention, Surroundings},
    rules::Clock,
    text::{Concept::*, Term, Terms, Value, When},
};

/// Terms read before and after each mention of smoking.
const REACH: [usize; 2] = [24, 40];
/// The probability that the network must give the rules' time, and any other.
const TO_CONFIRM: f32 = 0.02;
const TO_PROPOSE: f32 = 0.75;
/// The most terms from the start of a dated entry to a time in it, and to its date.
const LONGEST_ENTRY: usize = 48;
const LONGEST_LEAD: usize = 2;

/// The times near the mentions of smoking.
pub struct Times<'a> {
    lexicon: &'a Lexicon,
    note: &'a Note,
    terms: &'a [Term],
    is_read: Vec<bool>,
    /// Each with its position among the terms.
    candidates: Vec<(usize, When)>,
    by_rules: Option<When>,
}

impl<'a> Times<'a> {
    pub fn new(
        lexicon: &'a Lexicon,
        note: &'a Note,
        reading: &Reading<'a>,
        sentences: &[Sentence],
        by_rules: Option<When>,
    ) -> Self {
        let terms = reading.terms;
        let mentions = sentences.iter().flat_map(|it| it.mentions.iter().copied());
        let is_read = network::terms_near(terms, mentions, REACH);
        let read = (0..terms.len()).filter(|&at| is_read[at]);
        let candidates = read.filter_map(|at| Some((at, as_time_of_quit(&terms[at])?))).collect();
        Self { lexicon, note, terms, is_read, candidates, by_rules }
    }

    pub fn candidates(&self) -> impl Iterator<Item = &Term> {
        self.candidates.iter().map(|&(at, _)| &self.terms[at])
    }

    /// `number` gives each feature's number.
    pub fn network_inputs(&self, number: impl FnMut(&str) -> Option<u32>) -> Inputs {
        let mention = |&(at, when): &(usize, When)| {
            let proposed = (self.by_rules == Some(when)).then_some("quit_time");
            Mention { at, findings: ["time"].into_iter().chain(proposed).collect() }
        };
        let mentions = &Vec::from_iter(self.candidates.iter().map(mention));
        let (text, noted) = (self.note.text.expose(), self.note.date);
        let Self { lexicon, terms, is_read, .. } = self;
        Inputs::new(&Surroundings { lexicon, text, noted, terms, is_read, mentions }, number)
    }

    pub fn of_quit(&self, clock: Clock) -> Option<When> {
        let is_worked_out =
            self.by_rules.is_some_and(|found| self.candidates.iter().all(|(_, it)| *it != found));
        match self.candidates[..] {
            _ if is_worked_out => return self.by_rules,
            [] => return None,
            [(at, only)] if self.by_rules == Some(only) => return Some(self.as_of_note(at, only)),
            _ => {}
        }
        let inputs = self.network_inputs(|name| network::QUIT_TIME.feature(name));
        let scored = self.candidates.iter().zip(network::QUIT_TIME.probabilities(&inputs));
        let needed = |when| if self.by_rules == Some(when) { TO_CONFIRM } else { TO_PROPOSE };
        let likely = scored.filter(|&(&(_, when), [_, yes])| yes > needed(when));
        let times = likely.map(|(&(at, when), [_, yes])| (self.as_of_note(at, when), yes));
        let past = times.filter(|&(when, _)| clock.months_since(when).is_none_or(|it| it >= 0.0));
        // Of "recently, in May" the date tells more.
        let ranked = past.map(|(when, yes)| (when, clock.is_firm_quit_date(when), yes));
        ranked.max_by(|a, b| a.1.cmp(&b.1).then(a.2.total_cmp(&b.2))).map(|(when, ..)| when)
    }

    /// In "Visit 04/2022: quit last month", the time counts back from the visit.
    fn as_of_note(&self, at: usize, when: When) -> When {
        let (When::Ago(days), Some(noted)) = (when, self.note.date) else { return when };
        let line = self.terms[..at].tail(LONGEST_ENTRY).rsplit(|it| it.is(LineBreak | Gap)).next();
        let entered = line.and_then(entry_date).and_then(|it| it.date(Some(noted)));
        let elapsed = entered.map_or(0, |date| (noted - date.latest()).num_days().max(0));
        When::Ago(days.plus(elapsed as f32))
    }
}

/// The date that heads a line of a log, unless the line goes on to the present.
fn entry_date(line: &[Term]) -> Option<When> {
    let at = line.head(LONGEST_LEAD + 1).iter().position(Term::is_time)?;
    let (lead, rest) = (&line[..at], &line[at + 1..]);
    let is_heading = lead.iter().all(|it| it.is_foreign() || it.is(Filler | Section))
        && (rest.is_at(0, Colon) || (lead.is_empty() && rest.is_at(0, Dash | Cell)));
    line[at].time().filter(|when| is_heading && when.has_month() && !rest.has(Update))
}

/// A length of time would be the time without smoking, and a period would end with the quit.
fn as_time_of_quit(term: &Term) -> Option<When> {
    match term.value {
        Value::Time(_) => term.moment(),
        Value::Duration(days) => Some(When::Ago(days)),
        Value::Years(_, last) => Some(When::in_year(last)),
        Value::Ages(_, last) => Some(When::AtAge(last)),
        _ => None,
    }
}
