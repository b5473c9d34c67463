//! When the patient quit.

use super::Clock;
use crate::{
    classify::{claim::Claim, statement::Statement},
    text::{Bound, Concept::*, Concepts, DAYS_PER_YEAR, Term, Terms, Value, When},
};

/// How many terms back "since" or "at that time" may find its date.
const ANAPHOR_REACH: usize = 16;
/// How many statements on a template may give the date.
const DETAIL_REACH: usize = 5;

/// The most recent quit since the last relapse; failing dates to compare, the last one told.
pub fn last_quit(statements: &[Statement], stands: &[bool], clock: Clock) -> Option<When> {
    let relapse = statements.iter().rposition(|statement| statement.claim == Claim::Relapsed);
    let quits = (relapse.unwrap_or(0)..statements.len())
        .filter(|&at| stands[at] && statements[at].is_ending());
    let ranked = quits.filter_map(|at| quit_time(statements, at)).map(|when| {
        (when, when.date(clock.noted).is_some(), clock.months_since(when).unwrap_or(f32::INFINITY))
    });
    let past = ranked.filter(|(.., months)| *months >= 0.0);
    past.max_by(|a, b| a.1.cmp(&b.1).then(b.2.total_cmp(&a.2))).map(|(when, ..)| when)
}

/// The time of the quit that `statements[at]` reports, which its surroundings may supply.
pub fn quit_time(statements: &[Statement], at: usize) -> Option<When> {
    let statement = &statements[at];
    let following = statements[at + 1..]
        .iter()
        .take(DETAIL_REACH)
        .take_while(|next| next.thread == statement.thread);
    let terms = statement.clause.terms;
    let cue = terms.partition_point(|term| term.start < statement.cue.start).min(terms.len() - 1);
    let quit = QuitClause {
        statement,
        terms,
        cue,
        years_given_apart: following.clone().any(has_dose_and_years),
    };
    // A figure outranks "recently", and a time after the verb outranks one before it.
    let order = || (cue..terms.len()).chain((0..cue).rev());
    order()
        .filter(|&at| !terms[at].is(Recently))
        .find_map(|at| quit.point(at))
        .or_else(|| order().find_map(|at| quit.lapse(at)))
        .or_else(|| detail(following))
        .or_else(|| order().find_map(|at| quit.point(at)))
        .or_else(|| referred_to(statement))
}

fn has_dose_and_years(statement: &Statement) -> bool {
    statement.clause.terms.any(Term::is_rate) && statement.clause.terms.any(Term::is_duration)
}

/// A point in time, unless it is the patient's present age.
fn moment(term: &Term) -> Option<When> {
    term.time().filter(|when| term.is(Age) || !matches!(when, When::AtAge(_)))
}

/// "Ex-smoker (2005)", or a template's "Last attempt to quit: 2005".
fn detail<'a>(following: impl Iterator<Item = &'a Statement<'a>>) -> Option<When> {
    let gives_date = |(distance, next): &(usize, &Statement)| {
        (*distance == 0 && next.claim == Claim::Unanswered && next.cue.is_time())
            || (next.cue.is(Detail) && next.cue.is(Intent))
    };
    following.enumerate().find(gives_date)?.1.clause.terms.iter().find_map(moment)
}

/// "Stent in 2013. None since."
fn referred_to(statement: &Statement) -> Option<When> {
    if !statement.clause.terms.ends_in(Since) && !statement.clause.has(Then) {
        return None;
    }
    let earlier = statement.before.tail(ANAPHOR_REACH);
    let is_date = |term: &Term| {
        matches!(term.value, Value::Time(When::On(_) | When::Ago(_)) | Value::Years(..))
    };
    let is_recent_span = |at: usize| earlier[at].is_duration() && earlier[..at].ends_in(Within);
    let at = (0..earlier.len())
        .rfind(|&at| is_date(&earlier[at]) || is_recent_span(at) || earlier[at].is(Gap | Start))?;
    match earlier[at].value {
        Value::Years(_, last) => Some(When::in_year(last)),
        Value::Duration(days) => {
            Some(When::Ago(days)).filter(|_| !earlier[..at].tail(4).has(Smoking))
        }
        // The date of starting is not the one meant.
        _ => earlier[at].time().filter(|_| !earlier[..at].tail(4).has(Start | Since)),
    }
}

struct QuitClause<'a> {
    statement: &'a Statement<'a>,
    terms: &'a [Term],
    cue: usize,
    /// A later clause gives the years smoked, so a duration here is something else.
    years_given_apart: bool,
}

impl QuitClause<'_> {
    fn is_led_by(&self, at: usize, concepts: Concepts) -> bool {
        self.terms[..at]
            .tail(3)
            .iter()
            .rev()
            .take_while(|term| !term.has_value())
            .any(|term| term.is(concepts))
    }

    /// The term at `at` as the date of the quit.
    fn point(&self, at: usize) -> Option<When> {
        let term = &self.terms[at];
        let when = match term.value {
            Value::Years(_, last) => return Some(When::in_year(last)),
            Value::Ages(_, last) => return Some(When::AtAge(last)),
            _ => moment(term).or(term.time().filter(|_| self.is_led_by(at, Since | Until)))?,
        };
        // "Recently diagnosed".
        if term.is(Recently) && self.terms.get(at + 1).is_some_and(Term::is_foreign) {
            return None;
        }
        let is_start = self.is_led_by(at, Start | From) && !self.is_led_by(at, Quit | Until);
        let is_of_quit =
            self.statement.claim == Claim::Stopped || self.statement.cue.is(Quit | Relapse);
        let between = &self.terms[at.min(self.cue)..at.max(self.cue)];
        let is_adjoining = between.foreign_words() == 0 || self.is_led_by(at, Since | Until);
        let fits = match when {
            // "Quit after her stroke in 2005", but not "stroke in 2005 in a man who quit".
            _ if is_of_quit => at > self.cue || (between.foreign_words() <= 1 && !between.has(Who)),
            // "Ex-smoker since 2005", but not "ex-smoker seen in 2005".
            When::Ago(_) => is_adjoining,
            When::On(_) => is_adjoining && at > self.cue,
            When::AtAge(_) => false,
        };
        (fits && !is_start).then_some(when)
    }

    /// The term at `at` as the time without smoking: "smoke-free for ten years".
    fn lapse(&self, at: usize) -> Option<When> {
        let Value::Duration(mut days) = self.terms[at].value else { return None };
        let (before, cue) = (&self.terms[..at], &self.statement.cue);
        if before.ends_in(Within) && before.ends_in(Loose) && cue.is(Quit) {
            days.bound = Bound::AtMost;
        }
        let is_lapse = match self.statement.claim {
            _ if self.terms[at.min(self.cue)..at.max(self.cue)].foreign_words() > 1 => false,
            _ if before.ends_in(Since) => true,
            Claim::Stopped => !cue.is(Until) && (cue.is(Quit | Loose) || at > self.cue),
            // "Ex-smoker for 20 years" may mean 20 years of smoking; "for 6 months" does not.
            _ => {
                let is_clear = days.high < 2.0 * DAYS_PER_YEAR
                    || before.ends_in(Within)
                    || self.terms.has(Now)
                    || self.years_given_apart;
                is_clear
                    && matches!(before, [.., noun, link] if noun.is(Smoking) && link.is(For | Filler) && (link.is(For) || !link.is(Companion)))
                    && !cue.is(Tense | Loose)
                    && !self.terms.any(Term::is_rate)
            }
        };
        (is_lapse && !self.is_time_smoked(at)).then_some(When::Ago(days))
    }

    /// "Quit after 30 years", "30 years of smoking", "smoked for 30 years before quitting".
    fn is_time_smoked(&self, at: usize) -> bool {
        let next_is = |concepts: Concepts| self.terms.is_at(at + 1, concepts);
        if next_is(History.into()) || (next_is(Smoking.into()) && !next_is(Quit | Negation)) {
            true
        } else if at >= self.cue {
            self.terms[self.cue..at].any(|term| term.is(After) || term.is_rate())
        } else {
            let follows_smoking = self
                .statement
                .mention
                .is_some_and(|mention| mention < at && !self.terms[mention].is(Quit));
            (next_is(After | Filler) && !next_is(Since.into()))
                || (follows_smoking && self.is_led_by(at, After | For))
        }
    }
}
