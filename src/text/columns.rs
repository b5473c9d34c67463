//! Tables whose cells are not marked: the headings come first, and then the figures in the same order.

use std::ops::Range;

use super::{
    Amount, CIGARETTES_PER_PACK, Concept::*, DAYS_PER_YEAR, Term, Terms, Value,
    quantities::labelled_unit,
};

/// Terms that may stand between two headings, and between the last one and the figures.
const BETWEEN_HEADINGS: usize = 4;
const BEFORE_FIGURES: usize = 16;
const MOST_PACKS: f32 = 4.0;
const MOST_YEARS: f32 = 80.0;

/// Gives each bare figure the unit that heads its column: "Packs/Day Years Used Cigarettes 1.5 20".
pub(super) fn read(terms: &mut [Term]) {
    let mut at = 0;
    while at < terms.len() {
        let headings = headings_from(terms, at);
        let end = headings.last().map_or(at + 1, |last| last.end);
        let figures = if headings.len() > 1 { bare_figures(terms, end) } else { Vec::new() };
        if figures.len() == headings.len() {
            for (heading, figure) in headings.into_iter().zip(figures) {
                let unit = terms[figure]
                    .number()
                    .and_then(|it| labelled_unit(it, &terms[heading.clone()]));
                terms[figure].value = unit.map_or(terms[figure].value, |(value, _)| value);
                terms[figure].concepts |= terms[heading.start]
                    .concepts
                    .without(Doubtful | One | TimeUnit | PerTime | CountUnit);
                terms[heading].iter_mut().for_each(|term| *term = Term::mark(Filler, term.span()));
            }
        }
        at = end;
    }
    (0..terms.len()).for_each(|at| read_headless_row(terms, at));
}

/// The commonest such table is also seen without its headings: "Cigarettes 1.5 20" is packs a day, then years.
fn read_headless_row(terms: &mut [Term], at: usize) {
    let is_row = terms[at].is(Cigarette) && terms[at + 1..].head(2).any(|it| it.number().is_some());
    let figures = if is_row { bare_figures(terms, at) } else { return };
    let [first, second, ..] = figures[..] else { return };
    let (Some(packs), Some(years)) = (terms[first].number(), terms[second].number()) else {
        return;
    };
    let has_own_unit =
        terms.is_at(second + 1, CountUnit | TimeUnit | PackYears | Per | PerTime | OtherUnit);
    if packs.high <= MOST_PACKS && (1.0..MOST_YEARS).contains(&years.high) && !has_own_unit {
        terms[first].value = Value::Rate(packs.times(CIGARETTES_PER_PACK));
        terms[second].value = Value::Duration(years.times(DAYS_PER_YEAR));
    }
}

/// The units that follow each other from `at`, with no figure among them.
fn headings_from(terms: &[Term], mut at: usize) -> Vec<Range<usize>> {
    let length = |at: usize| Some(labelled_unit(Amount::exactly(1.0), &terms[at..])?.1);
    let mut headings = Vec::new();
    let follows_figure =
        terms[..at].tail(1).any(|last| last.number().is_some() || last.is(Number | Per | One));
    if follows_figure || !terms[at].is(CountUnit | PackYears | TimeUnit) {
        return headings;
    }
    while let Some(taken) = length(at) {
        headings.push(at..at + taken);
        let ahead = terms[at + taken..].head(BETWEEN_HEADINGS + 1).iter();
        let mut ahead =
            (at + taken..).zip(ahead).take_while(|(_, it)| it.number().is_none() && !it.is(Colon));
        let Some((next, _)) = ahead.find(|(at, _)| length(*at).is_some()) else { break };
        at = next;
    }
    headings
}

/// The first run of figures after `from`, apart from years.
fn bare_figures(terms: &[Term], from: usize) -> Vec<usize> {
    let is_figure = |at: &usize| terms[*at].number().is_some_and(|it| it.high < 1000.0);
    let Some(first) = (from..terms.len()).take(BEFORE_FIGURES).find(is_figure) else {
        return Vec::new();
    };
    let run = (first..terms.len())
        .take_while(|at| is_figure(at) || terms[*at].is(LineBreak | Cell | Per | Pause));
    run.filter(is_figure).collect()
}
