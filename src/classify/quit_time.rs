//! When the patient quit.

use super::{claim::Claim, statement::Statement};
use crate::text::{Bound, Concept::*, Value, When};

/// How many terms back "since" or "at that time" may find its date.
const ANAPHOR_REACH: usize = 16;

/// The time of the quit that `statements[at]` reports, which a neighbour may supply.
pub fn quit_time(statements: &[Statement], at: usize) -> Option<When> {
    let statement = &statements[at];
    let neighbours = |range: std::ops::Range<usize>| {
        statements[range].iter().filter(|other| other.thread == statement.thread)
    };
    own_time(statement)
        .or_else(|| {
            // "Ex-smoker (2005)", or a template's "Last attempt to quit: 2005".
            let mut following = neighbours(at + 1..statements.len().min(at + 6)).enumerate();
            let (_, detail) = following.find(|(distance, other)| {
                (*distance == 0 && other.cue.time().is_some() && other.claim == Claim::Unanswered)
                    || (other.cue.is(Detail) && other.cue.is(Intent))
            })?;
            detail.clause.terms.iter().find_map(|term| {
                term.time().filter(|when| term.is(Age) || !matches!(when, When::AtAge(_)))
            })
        })
        .or_else(|| {
            let ends_in_since = statement.clause.terms.last().is_some_and(|last| last.is(Since));
            let earlier = statement
                .before
                .iter()
                .rev()
                .take(ANAPHOR_REACH)
                .take_while(|term| !term.is(Gap | Start));
            let mut earlier = earlier.filter(|_| ends_in_since || statement.clause.has(Then));
            let time = earlier.find(|term| {
                matches!(term.value, Value::Time(When::On(_) | When::Ago(_)) | Value::Years(..))
            })?;
            // The date of starting is not the one meant.
            let is_start = statement
                .before
                .iter()
                .rev()
                .skip_while(|term| term.start >= time.start)
                .take(4)
                .any(|term| term.is(Start | Since));
            match time.value {
                Value::Years(_, last) => Some(When::in_year(last)),
                _ => time.time().filter(|_| !is_start),
            }
        })
}

fn own_time(statement: &Statement) -> Option<When> {
    let terms = statement.clause.terms;
    let cue = terms.iter().position(|term| term.start >= statement.cue.start).unwrap_or(0);
    let led_by = |at: usize, concepts| {
        terms[..at]
            .iter()
            .rev()
            .take(3)
            .take_while(|term| term.value == Value::None || term.is(Number))
            .any(|term| term.is(concepts))
    };
    let stopped = statement.claim == Claim::Stopped;
    let point = |at: usize| match terms[at].value {
        Value::Years(_, last) => Some(When::in_year(last)),
        Value::Ages(_, last) => Some(When::AtAge(last)),
        Value::Time(_) if led_by(at, Start | From) && !led_by(at, Quit | Until) => None,
        // "This 68-year-old quit smoking".
        Value::Time(When::AtAge(_)) if !terms[at].is(Age) && !led_by(at, Since | Until) => None,
        Value::Time(when @ When::Ago(_)) => Some(when),
        // "Ex-smoker seen in 2020" gives no quit date.
        Value::Time(when) if stopped || statement.cue.is(Quit) => Some(when),
        Value::Time(When::AtAge(_)) => None,
        Value::Time(when) => (at > cue
            && (led_by(at, Since | Until | To)
                || terms[at - 1].is(Smoking | Former | Colon)
                || terms[cue].is(Assertive)))
        .then_some(when),
        _ => None,
    };
    let lapse = |at: usize| {
        let Value::Duration(mut days) = terms[at].value else { return None };
        if at > 0 && terms[at - 1].is(Within) && terms[at - 1].is(Loose) && statement.cue.is(Quit) {
            days.bound = Bound::AtMost;
        }
        let smoked_that_long = terms[cue.min(at)..at]
            .iter()
            .any(|term| term.is(After) || matches!(term.value, Value::Rate(_)))
            || terms.get(at + 1).is_some_and(|next| {
                next.is(History)
                    || (next.is(After) && at < cue)
                    || (next.is(Smoking) && !next.is(Quit | Negation))
                    || (next.is(Filler) && at < cue)
            });
        let is_lapse =
            stopped && (statement.cue.is(Quit | Loose) || at > cue) && !statement.cue.is(Until)
                || (at > 0 && terms[at - 1].is(Since));
        (is_lapse
            && !smoked_that_long
            && !(at < cue
                && led_by(at, After | For)
                && statement
                    .mention
                    .is_some_and(|mention| mention < at && !terms[mention].is(Quit))))
        .then_some(When::Ago(days))
    };
    // A figure outranks "recently", and a time after the verb outranks one before it.
    let order = || (cue..terms.len()).chain((0..cue).rev());
    let is_figure = |at: &usize| !terms[*at].is(Recently);
    order()
        .filter(is_figure)
        .find_map(point)
        .or_else(|| order().find_map(lapse))
        .or_else(|| order().find_map(point))
}
