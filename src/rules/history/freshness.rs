//! Which statements still hold once the rest of the note is read.

use crate::{
    rules::{Claim, Clock, Statement, figures::quit_time},
    text::{Concept::*, Term, Terms, When},
};

/// An entry older than this describes the past, and a quit within it is news.
const MONTHS_OF_NOW: f32 = 12.0;

/// Copied, old and corrected statements give way when the note has fresh word.
pub fn holding(statements: &[Statement], clock: Clock) -> Vec<bool> {
    let is_explicit = |statement: &Statement| statement.claim() <= Claim::Denies;
    let correction = statements.iter().rposition(|it| it.is_correction && is_explicit(it));
    let is_fresh = |(at, statement): (usize, &Statement)| {
        at >= correction.unwrap_or(0) && !statement.is_stale && !is_old_entry(statement, clock)
    };
    let fresh: Vec<bool> = statements.iter().enumerate().map(is_fresh).collect();
    let has_fresh_word = statements.iter().zip(&fresh).any(|(it, &fresh)| fresh && is_explicit(it));
    if has_fresh_word { fresh } else { vec![true; statements.len()] }
}

/// "2014: current smoker".
fn is_old_entry(statement: &Statement, clock: Clock) -> bool {
    let mut dates = statement.clause.terms.iter().filter_map(Term::time);
    let months = dates.find(|it| matches!(it, When::On(_))).and_then(|it| clock.months_since(it));
    let dates_a_change = statement.clause.has(Since | Start | From | Changed | After);
    matches!(statement.claim(), Claim::Smokes | Claim::Denies)
        && !dates_a_change
        && months.is_some_and(|months| months > MONTHS_OF_NOW)
}

/// For each statement, whether it shows smoking now that no later statement ends.
pub fn present(statements: &[Statement], holds: &[bool], clock: Clock) -> Vec<bool> {
    let mut present = vec![false; statements.len()];
    // The nearest later quit ends its own topic; one that is news ends any.
    let (mut next_quit, mut news) = (None::<&Statement>, None::<&Statement>);
    for (at, statement) in statements.iter().enumerate().rev() {
        if !statement.is_ending() {
            let smokes = holds[at] && matches!(statement.claim(), Claim::Smokes | Claim::Relapsed);
            let quit = next_quit.filter(|quit| quit.topic == statement.topic).or(news);
            present[at] = smokes && !quit.is_some_and(|quit| covers(quit, statement));
            continue;
        }
        let months = quit_time(statement).and_then(|when| clock.months_since(when));
        let is_planned = months.is_some_and(|months| (-MONTHS_OF_NOW..0.0).contains(&months));
        present[at] = is_planned && statement.cue().is(Quit);
        let is_lasting = statement.claim() == Claim::Stopped && !statement.clause.has(Temporary);
        if holds[at] && !present[at] && (is_lasting || statement.is_update) {
            let is_news = statement.is_update || months.is_some_and(|it| it < MONTHS_OF_NOW);
            next_quit = Some(statement);
            news = is_news.then_some(statement).or(news);
        }
    }
    present
}

/// Giving up cigarettes does not end the cigars, nor the reverse.
fn covers(quit: &Statement, smoking: &Statement) -> bool {
    let (own, other) =
        if smoking.clause.has(OtherForm) { (OtherForm, Cigarette) } else { (Cigarette, OtherForm) };
    quit.clause.has(own) || !quit.clause.has(other)
}

/// A history fits with a denial. Smoking that reads as present contradicts it.
pub fn spans_years(statement: &Statement) -> bool {
    statement.clause.terms.any(|term| term.is_quantity() && !term.is_rate())
}
