//! Weighs a note's statements against each other, so that each gets a label in context.

use chrono::NaiveDate;

use super::{
    claim::{Claim, is_rate},
    clause::Link,
    quit_time::quit_time,
    statement::Statement,
};
use crate::{
    domain::Label,
    text::{Concept::*, Term, Value, When},
};

/// A dated entry older than this describes the past.
const STALE_MONTHS: f32 = 12.0;

#[derive(Clone, Copy)]
pub struct Clock {
    pub noted: Option<NaiveDate>,
    pub age: Option<f32>,
    pub quit_months: u32,
}

impl Clock {
    /// A quit that may lie on either side of the limit is not recent.
    pub fn is_recent(self, quit: Option<When>) -> bool {
        let months = quit.and_then(|when| when.months_ago_at_most(self.noted, self.age));
        months.is_some_and(|months| months < self.quit_months as f32)
    }
}

/// What decided a statement's label.
#[derive(Clone, Copy)]
pub enum Basis {
    /// The cue of the statement with this index.
    Cue(usize),
    Model,
}

pub struct Resolution {
    /// One for each statement.
    pub labels: Vec<(Label, Basis)>,
    pub smokes_now: bool,
    pub quit: Option<When>,
    pub recently_quit: bool,
    pub never: bool,
}

/// `tenses`: the model's label for each statement that leaves its tense open.
pub fn resolve(statements: &[Statement], tenses: &[Option<Label>], clock: Clock) -> Resolution {
    let standing = standing(statements, clock);
    let ended_by = endings(statements, &standing, clock);
    let indices = || 0..statements.len();
    let stands =
        |at: usize, claims: &[Claim]| standing[at] && claims.contains(&statements[at].claim);
    let is_present = |at: usize| {
        ended_by[at].is_none()
            && (stands(at, &[Claim::Smokes, Claim::Relapsed])
                || tenses[at].is_some_and(|tense| is_exception(statements, at, tense)))
            || is_planned(statements, at, clock)
    };
    let smokes_now = indices().any(is_present);
    let ending = indices()
        .rfind(|&at| stands(at, &[Claim::Stopped]))
        .or_else(|| indices().find(|&at| stands(at, &[Claim::UsedTo])));
    let denial = indices()
        .filter(|&at| stands(at, &[Claim::Denies]))
        .max_by_key(|&at| (is_lifelong(&statements[at]), statements[at].clause.has(Now)));
    let never = denial.is_some_and(|at| is_lifelong(&statements[at]));
    let doubt = indices().find(|&at| stands(at, &[Claim::Unplaced]));
    let is_answered =
        indices().any(|at| !matches!(statements[at].claim, Claim::Named | Claim::Aside));

    let quit = ending.filter(|_| !smokes_now).and_then(|_| last_quit(statements, &standing, clock));
    let recently_quit = clock.is_recent(quit);
    let after_quit = if recently_quit { Label::CurrentSmoker } else { Label::PastSmoker };
    let over = ending.filter(|_| !smokes_now).map(|at| (after_quit, Basis::Cue(at)));
    // Smoking in one place and a denial in another is smoking in the past, unless the denial is for life.
    let denied = denial
        .filter(|_| !smokes_now)
        .map(|at| (if never { Label::Unknown } else { Label::PastSmoker }, Basis::Cue(at)));

    let label = |at: usize| {
        let statement = &statements[at];
        let own = |label| (label, Basis::Cue(at));
        match statement.claim {
            _ if is_present(at) => (
                Label::CurrentSmoker,
                if tenses[at].is_some() { Basis::Model } else { Basis::Cue(at) },
            ),
            Claim::Aside | Claim::Unanswered => own(Label::Unknown),
            Claim::Denies => own(Label::NonSmoker),
            Claim::Smokes | Claim::Relapsed => over.or(denied).unwrap_or(own(Label::PastSmoker)),
            Claim::Stopped | Claim::UsedTo if !standing[at] && never => {
                denied.unwrap_or(own(Label::PastSmoker))
            }
            Claim::Stopped | Claim::UsedTo => own(after_quit),
            Claim::ShouldQuit if ending.is_none() && denial.is_some() && !smokes_now => {
                own(Label::Unknown)
            }
            Claim::ShouldQuit => over.unwrap_or(own(Label::CurrentSmoker)),
            Claim::Unplaced if statement.mention.is_none() => own(Label::Unknown),
            Claim::Unplaced => over.or(denied).unwrap_or(own(Label::Smoker)),
            Claim::Named if is_answered => own(Label::Unknown),
            Claim::Untensed | Claim::Named => {
                let tense = tenses[at].unwrap_or(Label::Smoker);
                let doubted = doubt
                    .filter(|_| !smokes_now && tense.has_smoked())
                    .map(|at| (Label::Smoker, Basis::Cue(at)));
                let is_history = tense != Label::CurrentSmoker
                    || !standing[at]
                    || spans_years(statement)
                    || denial.is_some_and(|at| statements[at].clause.has(Now))
                    || (never
                        && !statement.clause.has(Assertive | Cigarette | OtherForm)
                        && !statement.clause.terms.iter().any(is_rate));
                let denied =
                    denied.filter(|_| is_history && tense.has_smoked()).map(|(label, basis)| {
                        (
                            if statement
                                .clause
                                .terms
                                .iter()
                                .any(|term| term.is(Smoking) && term.is_quantity())
                                && standing[at]
                            {
                                Label::PastSmoker
                            } else {
                                label
                            },
                            basis,
                        )
                    });
                over.or(denied).or(doubted).unwrap_or((tense, Basis::Model))
            }
        }
    };
    Resolution { labels: indices().map(label).collect(), smokes_now, quit, recently_quit, never }
}

fn is_explicit(statement: &Statement) -> bool {
    matches!(
        statement.claim,
        Claim::Smokes | Claim::Relapsed | Claim::Stopped | Claim::UsedTo | Claim::Denies
    )
}

fn is_lifelong(statement: &Statement) -> bool {
    // "Never smoked a pipe" leaves cigarettes open.
    let only_other_form = statement.clause.has(OtherForm) && !statement.clause.has(Cigarette);
    (statement.cue.is(Lifetime) || statement.clause.has(Lifetime)) && !only_other_form
}

fn spans_years(statement: &Statement) -> bool {
    statement
        .clause
        .terms
        .iter()
        .any(|term| term.is_quantity() && !matches!(term.value, Value::Rate(_)))
}

/// Copied, old and corrected statements give way when the note has fresh word.
fn standing(statements: &[Statement], clock: Clock) -> Vec<bool> {
    let corrected = statements
        .iter()
        .rposition(|statement| is_explicit(statement) && statement.is_correction)
        .unwrap_or(0);
    let is_old = |statement: &Statement| {
        let dated = statement
            .clause
            .terms
            .iter()
            .filter_map(Term::time)
            .find(|when| matches!(when, When::On(_)));
        let months = dated.and_then(|when| when.months_ago_at_most(clock.noted, None));
        matches!(statement.claim, Claim::Smokes | Claim::Denies)
            && !statement.clause.has(Since | Start | From | Changed | After)
            && months.is_some_and(|months| months > STALE_MONTHS)
    };
    let fresh: Vec<bool> = statements
        .iter()
        .enumerate()
        .map(|(at, statement)| at >= corrected && !statement.stale && !is_old(statement))
        .collect();
    let has_fresh_word = statements.iter().zip(&fresh).any(|(statement, &fresh)| {
        fresh
            && (is_explicit(statement)
                || statement.clause.terms.iter().any(|term| matches!(term.value, Value::Rate(_))))
    });
    fresh.into_iter().map(|fresh| fresh || !has_fresh_word).collect()
}

/// For each statement, the later one that says its smoking has since ended.
fn endings(statements: &[Statement], standing: &[bool], clock: Clock) -> Vec<Option<usize>> {
    let mut ended_by = vec![None; statements.len()];
    let (mut next_quit, mut news) = (None::<usize>, None::<usize>);
    for (at, statement) in statements.iter().enumerate().rev() {
        let ends = |quit: &usize| {
            let quit = &statements[*quit].clause;
            // Giving up cigarettes does not end the cigars, nor the reverse.
            match statement.clause.has(OtherForm) {
                true => quit.has(OtherForm) || !quit.has(Cigarette),
                false => quit.has(Cigarette) || !quit.has(OtherForm),
            }
        };
        ended_by[at] = next_quit
            .filter(|&quit| statements[quit].thread == statement.thread)
            .or(news)
            .filter(ends);
        if standing[at]
            && matches!(statement.claim, Claim::Stopped | Claim::UsedTo)
            && !is_temporary(statement)
            && !is_planned(statements, at, clock)
        {
            let stopped = statement.claim == Claim::Stopped;
            let months = quit_time(statements, at)
                .and_then(|when| when.months_ago_at_most(clock.noted, clock.age));
            next_quit = if stopped || statement.clause.has(Now) { Some(at) } else { next_quit };
            let is_news = statement.is_update
                && (stopped
                    || statement
                        .mention
                        .is_some_and(|mention| !statement.clause.terms[mention].is_quantity()));
            news = if is_news || (stopped && months.is_some_and(|months| months < STALE_MONTHS)) {
                Some(at)
            } else {
                news
            };
        }
    }
    ended_by
}

/// "Quit once", "stopped for two years": no word that it lasted.
fn is_temporary(statement: &Statement) -> bool {
    let clause = &statement.clause;
    let for_a_while = clause.terms.windows(2).any(|pair| {
        pair[0].is(For)
            && !pair[0].is(Within)
            && matches!(pair[1].value, Value::Duration(_))
            && pair[0].start > statement.cue.start
    });
    clause.has(Temporary)
        || (statement.cue.is(Quit)
            && !statement.cue.is(Tense)
            && (clause.has(Former) || (for_a_while && !clause.has(Now | Tense | After))))
}

/// A quit date after the note's own is a plan.
fn is_planned(statements: &[Statement], at: usize, clock: Clock) -> bool {
    let statement = &statements[at];
    let months = || quit_time(statements, at)?.months_ago_at_most(clock.noted, None);
    matches!(statement.claim, Claim::Stopped | Claim::UsedTo)
        && statement.cue.is(Quit)
        && months().is_some_and(|months| (-STALE_MONTHS..0.0).contains(&months))
}

/// "Quit, but has a cigar at weekends": smoking that the quit or denial just before does not cover.
fn is_exception(statements: &[Statement], at: usize, tense: Label) -> bool {
    let (Some(before), statement) =
        (at.checked_sub(1).map(|before| &statements[before]), &statements[at])
    else {
        return false;
    };
    let clause = &statement.clause;
    let is_admitted = clause.terms.iter().any(|term| term.is(Affirm) && term.is(Reports))
        && clause.terms.iter().any(is_rate)
        && !clause.has(Tense);
    let is_other_form = clause.has(OtherForm)
        && before.clause.has(Cigarette)
        && !before.clause.has(OtherForm)
        && clause.value == 0;
    matches!(before.claim, Claim::Stopped | Claim::UsedTo | Claim::Denies)
        && before.thread == statement.thread
        && !spans_years(statement)
        && !clause.has(History | After)
        && (is_admitted
            || (tense == Label::CurrentSmoker
                && (is_other_form
                    || (clause.link == Link::Contrast && !clause.terms[0].is(Loose)))))
}

/// The most recent quit since the last relapse; failing dates to compare, the last one told.
fn last_quit(statements: &[Statement], standing: &[bool], clock: Clock) -> Option<When> {
    let from =
        statements.iter().rposition(|statement| statement.claim == Claim::Relapsed).unwrap_or(0);
    let quits = (from..statements.len()).filter(|&at| {
        standing[at] && matches!(statements[at].claim, Claim::Stopped | Claim::UsedTo)
    });
    let rank = |when: &When| {
        (
            when.date(clock.noted).is_some(),
            -when.months_ago_at_most(clock.noted, clock.age).unwrap_or(f32::INFINITY),
        )
    };
    let is_possible = |when: &When| {
        when.months_ago_at_most(clock.noted, clock.age).is_none_or(|months| months >= 0.0)
    };
    quits
        .filter_map(|at| quit_time(statements, at))
        .filter(is_possible)
        .max_by(|a, b| rank(a).partial_cmp(&rank(b)).unwrap_or(std::cmp::Ordering::Equal))
}
