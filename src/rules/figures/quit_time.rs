//! When the patient quit.

use super::Clock;
use crate::{
    rules::{Claim, NOT_SMOKING, Reason, Statement, holding},
    text::{Bound, Concept::*, Concepts, DAYS_PER_YEAR, Term, Terms, Value, When},
};

/// How many terms back "since" or "at that time" may find its date.
const ANAPHOR_REACH: usize = 16;
/// How many statements on a template may give the date.
const DETAIL_REACH: usize = 5;
/// How many terms after a word for quitting its date may stand, outside any statement.
const DATE_REACH: usize = 5;

/// The most recent quit since the last relapse; failing dates to compare, the last one told.
pub fn last_quit(statements: &[Statement], clock: Clock) -> Option<When> {
    let holds = holding(statements, clock);
    // The patient is known to have quit, so a relapse with no quit after it was somebody else's, or only feared.
    let last_ending = statements.iter().rposition(Statement::is_ending).unwrap_or(statements.len());
    let relapse = statements[..last_ending].iter().rposition(|it| it.claim() == Claim::Relapsed);
    let since_relapse = relapse.unwrap_or(0)..statements.len();
    let latest = |quits: &mut dyn Iterator<Item = When>| {
        let ranked = quits.map(|it| {
            (it, clock.quit_date(it).is_some(), clock.months_since(it).unwrap_or(f32::INFINITY))
        });
        let past = ranked.filter(|(.., months)| *months >= 0.0);
        past.max_by(|a, b| a.1.cmp(&b.1).then(b.2.total_cmp(&a.2))).map(|(when, ..)| when)
    };
    let is_explained = statements.iter().any(|it| it.is_ending() || it.claim() == Claim::Denies);
    let endings = since_relapse.clone().filter(|&at| holds[at] && statements[at].is_ending());
    let own = since_relapse.map(|at| &statements[at]).filter(|it| it.veto.is_none());
    latest(&mut endings.filter_map(|at| quit_time(statements, at))).or_else(|| {
        latest(
            &mut own.clone().filter_map(|it| date_after_quit_word(it).or_else(|| time_since(it))),
        )
        .or_else(|| latest(&mut own.filter_map(|it| date_of_unread_quit(it, is_explained))))
    })
}

/// The time of the quit that `statements[at]` reports, which its surroundings may supply.
pub fn quit_time(statements: &[Statement], at: usize) -> Option<When> {
    let statement = &statements[at];
    let following =
        statements[at + 1..].iter().take(DETAIL_REACH).take_while(|it| it.topic == statement.topic);
    let terms = statement.clause.terms;
    let cue = terms.partition_point(|term| term.start < statement.cue().start).min(terms.len() - 1);
    let gives_dose_and_years = |it: &Statement| {
        it.clause.terms.any(Term::is_rate) && it.clause.terms.any(Term::is_duration)
    };
    let quit = QuitClause {
        statement,
        terms,
        cue,
        years_given_apart: following.clone().any(gives_dose_and_years),
    };
    // A figure outranks "recently", and a time after the verb outranks one before it.
    let order = || (cue..terms.len()).chain((0..cue).rev());
    order()
        .filter(|&at| !terms[at].is(Recently))
        .find_map(|at| quit.point(at))
        .or_else(|| order().find_map(|at| quit.lapse(at)))
        .or_else(|| detail(statement, following))
        .or_else(|| order().find_map(|at| quit.point(at)))
        .or_else(|| referred_to(statement))
}

/// A point in time, unless it is the patient's present age.
fn moment(term: &Term) -> Option<When> {
    term.time().filter(|when| term.is(Age) || !matches!(when, When::AtAge(_)))
}

/// Beside a bare "former smoker", a day or month says when that was recorded.
fn is_entry_date(statement: &Statement, when: When) -> bool {
    statement.finding.reason == Reason::Former && when.has_month()
}

/// "Ex-smoker (2005)", or a template's "Last attempt to quit: 2005".
fn detail<'a>(
    quit: &Statement,
    following: impl Iterator<Item = &'a Statement<'a>>,
) -> Option<When> {
    following.enumerate().find_map(|(distance, next)| {
        let when = next.clause.terms.iter().find_map(moment)?;
        let is_bare = distance == 0 && next.finding.reason == Reason::BareFigure;
        let is_quit_slot = next.cue().is(Detail) && next.cue().is(Intent);
        (is_quit_slot || (is_bare && !is_entry_date(quit, when))).then_some(when)
    })
}

/// In a flattened form, whose slots the rules could not tell apart: "Former Type Cigarettes Quit 2016".
fn date_after_quit_word(statement: &Statement) -> Option<When> {
    let onward = &statement.clause.sentence[statement.clause.offset..];
    let mut on_topic =
        onward.head(ANAPHOR_REACH).iter().take_while(|it| !it.is(NOT_SMOKING | Relative));
    let is_denial = statement.claim() == Claim::Denies;
    let quit = on_topic.position(|term| term.is(Quit) || (is_denial && term.is(Since)))?;
    let after = onward[quit + 1..].head(DATE_REACH).iter();
    after.take_while(|it| !it.is_foreign() && !it.is(NOT_SMOKING | Start)).find_map(moment)
}

/// "The cigarettes went in 2010": the rules found no quit, or only an intended one, but the sentence has a date.
/// `is_explained`: the note has some other statement that puts the smoking in the past.
fn date_of_unread_quit(statement: &Statement, is_explained: bool) -> Option<When> {
    let may_tell_of_quit = statement.clause.has(Quit | Intent) || !is_explained;
    let onward =
        statement.clause.after(statement.mention.filter(|_| may_tell_of_quit)?).head(ANAPHOR_REACH);
    // In "quit and was diagnosed in May" the quit is told already, and the date belongs to what follows.
    let ends_topic = |it: &Term| {
        it.is(NOT_SMOKING | Relative | Who | Start | From | Colon)
            || (it.is(And) && statement.is_ending())
    };
    let on_topic = onward.split(ends_topic).next()?;
    on_topic
        .iter()
        .filter(|it| !it.is(Recently))
        .find_map(Term::time)
        .filter(|it| !matches!(it, When::AtAge(_)))
}

/// "It is eight years since she smoked."
fn time_since(statement: &Statement) -> Option<When> {
    let lead = statement.clause.terms.head(statement.mention?);
    let pair = lead.windows(2).find(|pair| pair[1].is(Since))?;
    if let Value::Duration(days) = pair[0].value { Some(When::Ago(days)) } else { None }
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
    let at = earlier.iter().rposition(|term| is_date(term) || term.is(Gap | Start))?;
    let is_date_of_starting = earlier[..at].tail(4).has(Start);
    match earlier[at].value {
        Value::Years(_, last) => Some(When::in_year(last)),
        _ => earlier[at].time().filter(|_| !is_date_of_starting),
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
        let lead = self.terms[..at].tail(3).iter().rev();
        lead.take_while(|term| !term.has_value()).any(|term| term.is(concepts))
    }

    fn foreign_words_to_cue(&self, at: usize) -> usize {
        self.terms[at.min(self.cue)..at.max(self.cue)].foreign_words()
    }

    /// The term at `at` as the date of the quit.
    fn point(&self, at: usize) -> Option<When> {
        let (term, is_limit) = (&self.terms[at], self.is_led_by(at, Since | Until));
        let when = match term.value {
            Value::Years(_, last) => return Some(When::in_year(last)),
            Value::Ages(_, last) => return Some(When::AtAge(last)),
            _ => moment(term).or(term
                .time()
                .filter(|_| is_limit || (at > self.cue && self.terms[..at].ends_in(Possessive))))?,
        };
        let is_start = self.is_led_by(at, Start | From) && !self.is_led_by(at, Quit | Until);
        // "Recently diagnosed".
        let is_of_next_word = term.is(Recently) && self.terms[at + 1..].head(1).foreign_words() > 0;
        let names_the_quit =
            self.statement.claim() == Claim::Stopped || self.statement.cue().is(Quit | Relapse);
        // "A former smoker who was admitted three days ago".
        let starts_other_matter =
            self.terms[at.min(self.cue)..at.max(self.cue)].iter().skip(1).any(|it| {
                it.is(Who | Tense | Pronoun)
                    || (it.is(Companion) && !it.is(Since | For | To | From))
            });
        let is_adjoining = self.foreign_words_to_cue(at) == 0 && !starts_other_matter;
        let fits = match when {
            // "Quit after her stroke in 2005", but not "stroke in 2005 in a man who quit".
            _ if names_the_quit => {
                at > self.cue
                    || (self.foreign_words_to_cue(at) <= 1 && !self.terms[at..self.cue].has(Who))
            }
            _ if is_limit => at > self.cue && !starts_other_matter,
            // "Ex-smoker 2005", but not "ex-smoker seen in 2005".
            When::Ago(_) => is_adjoining,
            When::On(_) => is_adjoining && at > self.cue && !is_entry_date(self.statement, when),
            When::AtAge(_) => false,
        };
        (fits && !is_start && !is_of_next_word).then_some(when)
    }

    /// The term at `at` as the time without smoking: "smoke-free for ten years".
    fn lapse(&self, at: usize) -> Option<When> {
        let Value::Duration(mut days) = self.terms[at].value else { return None };
        let (before, cue) = (&self.terms[..at], self.statement.cue());
        if before.ends_in(Within) && before.ends_in(In) && cue.is(Quit) {
            days.bound = Bound::AtMost;
        }
        // "Ex-smoker for 20 years" may mean 20 years of smoking; "for 6 months" does not.
        let is_unambiguous = days.high < 2.0 * DAYS_PER_YEAR
            || self.years_given_apart
            || self.terms.has(Now | Within)
            || (self.terms[..self.cue].has(Tense) && before.ends_in(For));
        let is_time_as_ex_smoker = matches!(before, [.., noun, link] if noun.is(Smoking) && (link.is(For) || (link.is(Filler) && !link.is(Companion))))
            && !cue.is(Tense | Loose)
            && !self.terms.any(Term::is_rate);
        let is_lapse = match self.statement.claim() {
            _ if before.ends_in(Since) => true,
            Claim::Stopped => !cue.is(Until) && (cue.is(Quit | Without) || at > self.cue),
            _ => is_time_as_ex_smoker && is_unambiguous,
        };
        let is_near = self.foreign_words_to_cue(at) <= 1;
        (is_lapse && is_near && !self.is_time_smoked(at)).then_some(When::Ago(days))
    }

    /// "Quit after 30 years", "30 years of smoking", "smoked for 30 years before quitting".
    fn is_time_smoked(&self, at: usize) -> bool {
        let next_is = |concepts: Concepts| self.terms.is_at(at + 1, concepts);
        let describes_smoking =
            next_is(History | After) || (next_is(Smoking.into()) && !next_is(Quit | Negation));
        let follows_smoking =
            self.statement.mention.is_some_and(|it| it < at && !self.terms[it].is(Quit));
        describes_smoking
            || match self.terms.get(self.cue..at) {
                Some(since_cue) => since_cue.any(|term| term.is(After) || term.is_rate()),
                None => {
                    next_is(Filler.into())
                        || (follows_smoking && self.is_led_by(at, After | For | Assertive))
                }
            }
    }
}
