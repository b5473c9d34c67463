//! Pack-years as stated, or from amounts and years that clearly belong together. Never a guess.

use super::Clock;
use crate::{
    rules::{Claim, Statement},
    text::{Bound, CIGARETTES_PER_PACK, Concept::*, DAYS_PER_YEAR, Term, Terms, Value, When},
};

/// Beyond these, the figures were about something else.
const MOST_PACK_YEARS: f32 = 400.0;
const MOST_YEARS: f32 = 90.0;
const MOST_BARE_PACKS: f32 = 3.0;
const MOST_PERIODS: usize = 32;

#[derive(Clone, Copy)]
pub struct PackYears {
    pub figure: f64,
    /// The note says "more than".
    pub at_least: bool,
}

/// `end`: when the smoking ended, or now for someone who still smokes.
pub fn pack_years(statements: &[Statement], clock: Clock, end: Option<When>) -> Option<PackYears> {
    let patients = statements.iter().filter(|statement| statement.claim() != Claim::Aside);
    let stated = patients.flat_map(|it| it.clause.terms).filter_map(|term| match term.value {
        Value::PackYears(amount) => amount.dose(),
        _ => None,
    });
    let topics = statements.chunk_by(|a, b| a.topic == b.topic);
    let computed = topics.filter_map(|topic| {
        let amounts = Amounts::of(topic)?;
        let at_least = amounts.has_floor;
        let years_since = |start: When| start.years_until(end?, clock.noted, clock.age);
        Some((amounts.total(topic, years_since)?, at_least))
    });
    let (figure, at_least) = highest(stated).or_else(|| highest(computed))?;
    Some(PackYears { figure: (f64::from(figure) * 100.0).round() / 100.0, at_least })
}

/// "Started in 1980 and smoked for 20 years."
pub fn end_of_years_smoked(statements: &[Statement]) -> Option<When> {
    let spans = own(statements)
        .flat_map(|it| (0..it.clause.terms.len()).filter_map(|at| years_smoked(it, at)));
    let [years] = Vec::from_iter(spans)[..] else { return None };
    start(statements)?.shifted(years * DAYS_PER_YEAR)
}

fn highest(figures: impl Iterator<Item = (f32, bool)>) -> Option<(f32, bool)> {
    figures
        .filter(|(figure, _)| (0.1..=MOST_PACK_YEARS).contains(figure))
        .max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)))
}

fn own<'a, 'b>(statements: &'a [Statement<'b>]) -> impl Iterator<Item = &'a Statement<'b>> {
    statements.iter().filter(|statement| !matches!(statement.claim(), Claim::Aside | Claim::Denies))
}

/// A rate with its years, from one clause.
struct Period {
    /// As written, to know a repetition.
    figures: (Value, Value),
    pack_years: f32,
    is_new: bool,
}

/// What one run of statements gives. A new amount, such as a cut-down one, says nothing of earlier years.
#[derive(Default)]
struct Amounts {
    periods: Vec<Period>,
    /// Packs a day that came without years, if a real figure, and whether they are new.
    rates: Vec<(Option<f32>, bool)>,
    /// Years that came without a rate, and whether their clause names smoking.
    years: Vec<(f32, bool)>,
    /// One of the figures came with "more than".
    has_floor: bool,
}

impl Amounts {
    fn of(topic: &[Statement]) -> Option<Self> {
        let names_cigarettes = |statement: &Statement| {
            statement.clause.terms.any(|it| it.is(Cigarette | CountUnit) && !it.is(OtherForm))
        };
        if own(topic).any(|statement| statement.clause.has(OtherForm))
            && !own(topic).any(names_cigarettes)
        {
            return None;
        }
        let mut amounts = Self::default();
        for statement in own(topic)
            .filter(|statement| !statement.clause.has(OtherForm) || names_cigarettes(statement))
        {
            amounts.add(statement)?;
        }
        Some(amounts)
    }

    /// Gives none if the topic's figures cannot be trusted to add up.
    fn add(&mut self, statement: &Statement) -> Option<()> {
        let (clause, cue) = (&statement.clause, statement.cue());
        let rates = rates(clause.terms);
        let spans: Vec<(&Term, f32)> = (0..clause.terms.len())
            .filter_map(|at| Some((&clause.terms[at], years_smoked(statement, at)?)))
            .collect();
        let mut used = rates.iter().chain(spans.iter().map(|(span, _)| *span));
        self.has_floor |= used.any(|term| {
            matches!(term.value, Value::Rate(it) | Value::Duration(it) if it.bound == Bound::AtLeast)
        });
        let is_new = clause.has(Changed) || statement.claim() == Claim::Relapsed;
        if rates.len() != spans.len() {
            let has_unread_length = clause.has(For) && spans.is_empty() && !self.periods.is_empty();
            self.rates.extend(
                rates
                    .into_iter()
                    .map(|rate| (packs_a_day(&rate), is_new || (cue.is(Now) && cue.is(Loose)))),
            );
            self.years
                .extend(spans.into_iter().map(|(_, years)| (years, statement.mention.is_some())));
            return (!has_unread_length).then_some(());
        }
        for (rate, (span, years)) in rates.into_iter().zip(spans) {
            let figures = (rate.value, span.value);
            if self.periods.iter().all(|known| known.figures != figures) {
                let is_new = is_new || (years < 1.0 && cue.is(Within));
                self.periods.push(Period {
                    figures,
                    pack_years: packs_a_day(&rate)? * years,
                    is_new,
                });
            }
        }
        (self.periods.len() <= MOST_PERIODS).then_some(())
    }

    fn total(
        mut self,
        topic: &[Statement],
        years_since: impl Fn(When) -> Option<f32>,
    ) -> Option<f32> {
        if !self.periods.is_empty() {
            let total = self.periods.iter().map(|period| period.pack_years).sum::<f32>()
                + (0..topic.len())
                    .filter_map(|at| open_period(&topic[at..], &years_since))
                    .sum::<f32>();
            let is_fragment = self.periods.iter().all(|period| period.is_new)
                || (!self.rates.is_empty() && total < 1.0);
            return (!is_fragment).then_some(total);
        }
        self.rates.retain(|(_, is_new)| !is_new);
        self.rates.dedup();
        if self.years.len() > self.rates.len()
            && self.years.iter().any(|(_, is_of_smoking)| *is_of_smoking)
        {
            self.years.retain(|(_, is_of_smoking)| *is_of_smoking);
        }
        self.years.dedup();
        match (&self.rates[..], &self.years[..]) {
            (rates @ [_, ..], years) if rates.len() == years.len() => rates
                .iter()
                .zip(years)
                .map(|((packs, _), (years, _))| Some((*packs)? * years))
                .sum(),
            ([(packs, _)], []) => {
                Some((*packs)? * years_since(start(topic)?).filter(|years| *years <= MOST_YEARS)?)
            }
            _ => None,
        }
    }
}

/// The pack-years of a rate whose years follow it: "10 a day since 2013", "1 ppd (last 5 years)".
fn open_period(onward: &[Statement], years_since: impl Fn(When) -> Option<f32>) -> Option<f32> {
    let [rate] = rates(onward[0].clause.terms)[..] else { return None };
    let next = onward
        .get(1)
        .filter(|it| it.shares_sentence(&onward[0]) && !it.clause.terms.any(Term::is_rate));
    let years = |it: &Statement| (0..it.clause.terms.len()).find_map(|at| years_smoked(it, at));
    let rest = || start(&onward[..1]).and_then(years_since).or_else(|| years(next?));
    Some(packs_a_day(&rate)? * years(&onward[0]).is_none().then(rest)??)
}

/// The clause's rates. Where no period is named, packs are counted by the day.
fn rates(terms: &[Term]) -> Vec<Term> {
    let is_cigarettes = |term: &&Term| match term.value {
        Value::Rate(rate) => !term.is(OtherForm | No) && (term.is(Smoking) || rate.low >= 1.0),
        _ => false,
    };
    let stated: Vec<Term> = terms.iter().filter(is_cigarettes).copied().collect();
    let bare_packs = terms.windows(2).filter_map(|pair| {
        let packs = pair[0].number().filter(|packs| packs.high <= MOST_BARE_PACKS)?;
        let is_pack = pair[1].unit(CountUnit) == Some(CIGARETTES_PER_PACK);
        is_pack.then_some(Term { value: Value::Rate(packs.times(CIGARETTES_PER_PACK)), ..pair[1] })
    });
    if stated.is_empty() { bare_packs.collect() } else { stated }
}

fn packs_a_day(rate: &Term) -> Option<f32> {
    match rate.value {
        Value::Rate(cigarettes) => Some(cigarettes.dose()?.0 / CIGARETTES_PER_PACK),
        _ => None,
    }
}

/// The years in the term at `at`, unless they are years without smoking.
fn years_smoked(statement: &Statement, at: usize) -> Option<f32> {
    let (terms, cue) = (statement.clause.terms, statement.cue());
    let years = match terms[at].value {
        Value::Years(first, last) => f32::from(last - first),
        Value::Ages(first, last) => last - first,
        // "Cough for two weeks in a man who smokes".
        Value::Duration(_) if is_of_something_else(terms, at) => return None,
        Value::Duration(days) => {
            let is_about_stopping = match statement.claim() {
                Claim::Stopped | Claim::ShouldQuit => !cue.is(Until),
                Claim::Relapsed => !cue.is(Relapse),
                _ => cue.is(Quit),
            };
            let near = terms[..at].tail(4);
            let is_smoked = near.has(After)
                || near.any(Term::is_rate)
                || (terms[at].start < cue.start && (near.has(Smoking) || terms.is_at(at + 1, Ago)));
            let is_pause = terms[..at].ends_in(Temporary)
                || terms.is_at(at + 1, Since | Without)
                || (near.ends_in(For) && near.tail(2).has(Quit))
                || (near.tail(3).has(Former) && terms.is_at(at + 1, Until))
                || (terms[..at].ends_in(Within) && terms[..at].ends_in(In))
                || ((is_about_stopping || terms.has(Temporary)) && !is_smoked);
            days.dose().filter(|_| !is_pause)?.0 / DAYS_PER_YEAR
        }
        _ => return None,
    };
    (years > 0.0 && years <= MOST_YEARS).then_some(years)
}

/// Whether unrelated words part the term at `at` from all of its clause's words for smoking.
fn is_of_something_else(terms: &[Term], at: usize) -> bool {
    let mentions = (0..terms.len()).filter(|&it| terms[it].is(Smoking) || terms[it].is_rate());
    let parted = mentions
        .map(|it| &terms[it.min(at)..it.max(at)])
        .map(|it| it.foreign_words() > 1 || it.has(Who));
    parted.min().unwrap_or(false)
}

/// When an unbroken stretch of smoking began.
fn start(topic: &[Statement]) -> Option<When> {
    if topic.iter().any(|statement| statement.claim() == Claim::Relapsed) {
        return None;
    }
    own(topic).filter(|statement| !statement.is_stale).find_map(|statement| {
        let terms = statement.clause.terms;
        let is_ongoing = !statement.is_ending() && !statement.clause.has(Changed);
        let marker = terms
            .iter()
            .position(|term| term.is(Start | From) || (term.is(Since) && is_ongoing))?;
        let reach = if terms[marker].is(Start) { 6 } else { 3 };
        terms[marker..]
            .head(reach)
            .iter()
            .take_while(|term| !term.is(Quit | Until))
            .find_map(Term::time)
            .or_else(|| statement.before.last().filter(|_| terms[0].is(Then))?.moment())
    })
}
