//! Which statements still hold once the rest of the note is read.

use super::{Clock, quit_time::quit_time};
use crate::{
    classify::{claim::Claim, statement::Statement},
    domain::Label,
    text::{Concept::*, Term, Terms, When},
};

/// An entry older than this describes the past, and a quit within it is news.
const MONTHS_OF_NOW: f32 = 12.0;

fn is_explicit(statement: &Statement) -> bool {
    statement.is_ending()
        || matches!(statement.claim, Claim::Smokes | Claim::Relapsed | Claim::Denies)
}

pub fn spans_years(statement: &Statement) -> bool {
    statement.clause.terms.any(|term| term.is_quantity() && !term.is_rate())
}

/// Copied, old and corrected statements give way when the note has fresh word.
pub fn standing(statements: &[Statement], clock: Clock) -> Vec<bool> {
    let correction =
        statements.iter().rposition(|statement| statement.is_correction && is_explicit(statement));
    let is_fresh = |(at, statement): (usize, &Statement)| {
        at >= correction.unwrap_or(0) && !statement.is_stale && !is_old_entry(statement, clock)
    };
    let fresh: Vec<bool> = statements.iter().enumerate().map(is_fresh).collect();
    let is_word = |statement: &Statement| {
        is_explicit(statement) || (statement.is_open() && statement.clause.terms.any(Term::is_rate))
    };
    let has_fresh_word =
        statements.iter().zip(&fresh).any(|(statement, &fresh)| fresh && is_word(statement));
    if has_fresh_word { fresh } else { vec![true; statements.len()] }
}

/// "2014: current smoker".
fn is_old_entry(statement: &Statement, clock: Clock) -> bool {
    let date = statement
        .clause
        .terms
        .iter()
        .filter_map(Term::time)
        .find(|when| matches!(when, When::On(_)));
    matches!(statement.claim, Claim::Smokes | Claim::Denies)
        && !statement.clause.has(Since | Start | From | Changed | After)
        && date
            .and_then(|when| clock.months_since(when))
            .is_some_and(|months| months > MONTHS_OF_NOW)
}

/// For each statement, whether it shows smoking now that no later statement ends.
pub fn present(
    statements: &[Statement],
    tenses: &[Option<Label>],
    stands: &[bool],
    clock: Clock,
) -> Vec<bool> {
    let mut present = vec![false; statements.len()];
    // The nearest later quit ends its own thread; one that is news ends any.
    let (mut next_quit, mut news) = (None::<&Statement>, None::<&Statement>);
    for (at, statement) in statements.iter().enumerate().rev() {
        if statement.is_ending() {
            let months = quit_time(statements, at).and_then(|when| clock.months_since(when));
            // A quit date after the note's own is a plan.
            present[at] = statement.cue.is(Quit)
                && months.is_some_and(|months| (-MONTHS_OF_NOW..0.0).contains(&months));
            if stands[at] && !present[at] && !is_temporary(statement) {
                let stopped = statement.claim == Claim::Stopped;
                let names_status =
                    statement.mention.is_some_and(|at| !statement.clause.terms[at].is_quantity());
                let is_news = (statement.is_update && (stopped || names_status))
                    || (stopped && months.is_some_and(|months| months < MONTHS_OF_NOW));
                next_quit =
                    (stopped || statement.clause.has(Now)).then_some(statement).or(next_quit);
                news = is_news.then_some(statement).or(news);
            }
        } else {
            let smokes = match tenses[at] {
                Some(tense) => at > 0 && is_exception(&statements[at - 1], statement, tense),
                None => stands[at] && matches!(statement.claim, Claim::Smokes | Claim::Relapsed),
            };
            let quit = next_quit.filter(|quit| quit.thread == statement.thread).or(news);
            present[at] = smokes && !quit.is_some_and(|quit| covers(quit, statement));
        }
    }
    present
}

/// Giving up cigarettes does not end the cigars, nor the reverse.
pub fn covers(quit: &Statement, smoking: &Statement) -> bool {
    let (own, other) =
        if smoking.clause.has(OtherForm) { (OtherForm, Cigarette) } else { (Cigarette, OtherForm) };
    quit.clause.has(own) || !quit.clause.has(other)
}

/// "Quit twice", "previously quit".
pub fn was_brief(statement: &Statement) -> bool {
    let (clause, cue) = (&statement.clause, &statement.cue);
    let is_earlier = |term: &Term| term.is(Former) && term.is(Loose) && term.start < cue.start;
    clause.has(Temporary)
        || (cue.is(Quit)
            && !cue.is(Tense)
            && clause.terms.any(is_earlier)
            && !clause.has(Assertive))
}

/// "Stopped for two years" gives no word that it lasted, either.
fn is_temporary(statement: &Statement) -> bool {
    let (clause, cue) = (&statement.clause, &statement.cue);
    let is_a_while = |pair: &[Term]| {
        pair[0].start > cue.start && pair[0].is(For) && !pair[0].is(Within) && pair[1].is_duration()
    };
    let was_for_a_while =
        clause.terms.windows(2).any(is_a_while) && !clause.has(Now | Tense | After);
    was_brief(statement) || (cue.is(Quit) && !cue.is(Tense) && was_for_a_while)
}

/// "Quit, but has a cigar at weekends": smoking that the quit or denial just `before` does not cover.
fn is_exception(before: &Statement, statement: &Statement, tense: Label) -> bool {
    let clause = &statement.clause;
    let follows_denial =
        (before.is_ending() || before.claim == Claim::Denies) && before.thread == statement.thread;
    let is_history = spans_years(statement) || clause.has(History | After);
    let is_admitted = clause.terms.any(|term| term.is(Affirm) && term.is(Reports))
        && clause.terms.any(Term::is_rate)
        && !clause.has(Tense);
    let is_other_form = clause.has(OtherForm) && !clause.is_slot() && !covers(before, statement);
    follows_denial
        && !is_history
        && (is_admitted
            || (tense == Label::CurrentSmoker && (is_other_form || clause.contradicts())))
}
