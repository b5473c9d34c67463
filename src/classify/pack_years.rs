//! Pack-years as stated, or from amounts and years that clearly belong together. Never a guess.

use chrono::NaiveDate;

use super::{claim::Claim, statement::Statement};
use crate::text::{Amount, CIGARETTES_PER_PACK, Concept::*, DAYS_PER_YEAR, Term, Value, When};

/// Beyond these, the figures were about something else.
const MOST_PACK_YEARS: f32 = 400.0;
const MOST_YEARS: f32 = 90.0;
/// More amounts than this in one passage are no smoking history.
const MOST_AMOUNTS: usize = 32;

/// What turns "since age 18" into years.
#[derive(Clone, Copy)]
pub struct Timeline {
    pub noted: Option<NaiveDate>,
    pub age: Option<f32>,
    /// When the smoking ended: now, for someone who still smokes.
    pub end: Option<When>,
}

pub fn pack_years(statements: &[Statement], timeline: Timeline) -> Option<f64> {
    let stated =
        counted(statements).flat_map(|statement| statement.clause.terms).filter_map(|term| {
            match term.value {
                Value::PackYears(amount) => amount.figure(),
                _ => None,
            }
        });
    let computed = || {
        statements
            .chunk_by(|a, b| a.thread == b.thread)
            .filter_map(|thread| computed(thread, timeline))
    };
    let plausible = |figure: &f32| *figure > 0.0 && *figure <= MOST_PACK_YEARS;
    let most = stated
        .filter(plausible)
        .reduce(f32::max)
        .or_else(|| computed().filter(plausible).reduce(f32::max))?;
    Some((f64::from(most) * 100.0).round() / 100.0).filter(|rounded| *rounded > 0.0)
}

fn counted<'a, 'b>(statements: &'a [Statement<'b>]) -> impl Iterator<Item = &'a Statement<'b>> {
    statements.iter().filter(|statement| !matches!(statement.claim, Claim::Aside | Claim::Denies))
}

struct Rate {
    packs: Option<f32>,
    /// A cut-down or present amount, which says nothing about earlier years.
    is_new: bool,
}

fn computed(thread: &[Statement], timeline: Timeline) -> Option<f32> {
    let mut periods: Vec<(Value, Value, f32, bool)> = Vec::new();
    let (mut rates, mut spans) = (Vec::<Rate>::new(), Vec::<f32>::new());
    let names_cigarettes = |statement: &Statement| statement.clause.has(Cigarette | CountUnit);
    if counted(thread).any(|statement| statement.clause.has(OtherForm))
        && !counted(thread).any(names_cigarettes)
    {
        return None;
    }
    for statement in counted(thread)
        .filter(|statement| !statement.clause.has(OtherForm) || names_cigarettes(statement))
    {
        let terms = statement.clause.terms;
        let own_rates: Vec<&Term> = terms
            .iter()
            .filter(|term| packs_a_day(term).is_some() && !term.is(OtherForm))
            .collect();
        let own_spans: Vec<(&Term, f32)> = (0..terms.len())
            .filter_map(|at| Some((&terms[at], years_smoked(statement, at)?)))
            .collect();
        let is_new = statement.clause.has(Changed) || statement.claim == Claim::Relapsed;
        if own_rates.len() == own_spans.len() {
            for (rate, (span, years)) in own_rates.into_iter().zip(own_spans) {
                if !periods.iter().any(|known| (known.0, known.1) == (rate.value, span.value)) {
                    periods.push((
                        rate.value,
                        span.value,
                        packs_a_day(rate)?.figure()? * years,
                        is_new || (years < 1.0 && statement.cue.is(Within)),
                    ));
                }
                if periods.len() > MOST_AMOUNTS {
                    return None;
                }
            }
        } else {
            let is_new = is_new || statement.cue.is(Now) && statement.cue.is(Loose);
            // A period whose length was not understood would leave the sum short.
            if statement.clause.has(For)
                && own_spans.is_empty()
                && !own_rates.is_empty()
                && !periods.is_empty()
            {
                return None;
            }
            rates.extend(
                own_rates
                    .into_iter()
                    .map(|rate| Rate { packs: packs_a_day(rate).and_then(Amount::figure), is_new }),
            );
            spans.extend(own_spans.into_iter().map(|(_, years)| years));
        }
    }
    let total: f32 = periods.iter().map(|period| period.2).sum();
    let is_partial = periods.iter().all(|period| period.3) || (!rates.is_empty() && total < 1.0);
    if !is_partial {
        return Some(total);
    }
    spans.dedup();
    rates.dedup_by(|a, b| a.packs == b.packs);
    rates.retain(|rate| !rate.is_new);
    let years = match spans[..] {
        [years] => years,
        [] => years_from_start(thread, timeline)?,
        _ => return None,
    };
    match &rates[..] {
        [rate] if periods.is_empty() && years <= MOST_YEARS => Some(rate.packs? * years),
        _ => None,
    }
}

fn packs_a_day(term: &Term) -> Option<Amount> {
    match term.value {
        Value::Rate(cigarettes) if cigarettes.high > 0.0 => {
            Some(cigarettes.times(1.0 / CIGARETTES_PER_PACK))
        }
        _ => None,
    }
}

/// The years in the term at `at`, unless they are years without smoking.
fn years_smoked(statement: &Statement, at: usize) -> Option<f32> {
    let terms = statement.clause.terms;
    let years = match terms[at].value {
        Value::Years(first, last) => f32::from(last - first),
        Value::Ages(first, last) => last - first,
        Value::Duration(days) => {
            let off = matches!(statement.claim, Claim::Stopped | Claim::ShouldQuit)
                && !statement.cue.is(Until)
                || (statement.claim == Claim::Relapsed && !statement.cue.is(Relapse))
                || (statement.cue.is(Quit) || statement.clause.has(Temporary));
            let near = &terms[at.saturating_sub(4)..at];
            let smoked = near.iter().any(|term| term.is(After) || packs_a_day(term).is_some())
                || (terms[at].start < statement.cue.start
                    && near.iter().any(|term| term.is(Smoking)));
            days.figure().filter(|_| !off || smoked)? / DAYS_PER_YEAR
        }
        _ => return None,
    };
    (years > 0.0 && years <= MOST_YEARS).then_some(years)
}

fn years_from_start(thread: &[Statement], timeline: Timeline) -> Option<f32> {
    if thread.iter().any(|statement| statement.claim == Claim::Relapsed) {
        return None;
    }
    let start = counted(thread).find_map(|statement| {
        let terms = statement.clause.terms;
        let smoking_since = !matches!(statement.claim, Claim::Stopped | Claim::UsedTo)
            && !statement.clause.has(Changed);
        let marker = terms
            .iter()
            .position(|term| term.is(Start | From) || (term.is(Since) && smoking_since))?;
        terms[marker..]
            .iter()
            .take(if terms[marker].is(Start) { 6 } else { 3 })
            .filter(|_| !statement.stale)
            .take_while(|term| !term.is(Quit | Until))
            .find_map(Term::time)
    })?;
    start.years_until(timeline.end?, timeline.noted, timeline.age)
}
