//! When the patient quit.

use super::{Clock, occasion, pack_years::end_of_years_smoked};
use crate::{
    rules::{Claim, Statement, holding},
    text::{Bound, Concept::*, Concepts, DAYS_PER_YEAR, Term, Terms, Value, When},
};

/// Bounds the searches of the whole note.
const MOST_QUITS: usize = 8;

/// The most recent quit since the last relapse; failing dates to compare, the last one told.
pub fn last_quit(
    statements: &[Statement],
    clock: Clock,
    date_of_event: impl Fn(&Term) -> Option<When>,
) -> Option<When> {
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
    let held = since_relapse.clone().filter(|&at| holds[at]).map(|at| &statements[at]);
    let endings = Vec::from_iter(held.filter(|it| it.is_ending()));
    let lately = &statements[since_relapse];
    let own = lately.iter().filter(|it| it.veto.is_none());
    let quits = own.filter(|it| it.is_ending() || it.clause.has(Quit)).take(MOST_QUITS);
    let by_event = |it| occasion::by_event(it, &date_of_event);
    let by_occasion = |it| by_event(it).or_else(|| occasion::referred_to(it));
    // From the surest way to the least. An age or "recently" gives way to a date that a later way finds.
    let ways: [&dyn Fn() -> Option<When>; 5] = [
        &|| {
            latest(
                &mut quits.clone().filter_map(|it| occasion::offset(it).and_then(|_| by_event(it))),
            )
        },
        &|| latest(&mut lasting(&endings).filter_map(quit_time)),
        &|| latest(&mut quits.clone().filter_map(by_occasion)),
        &|| latest(&mut lately.windows(2).filter_map(|it| date_beside(&it[0], &it[1]))),
        &|| latest(&mut end_of_years_smoked(statements).into_iter()),
    ];
    let mut found = ways.iter().filter_map(|way| way());
    let first = found.next()?;
    let is_firm = |it: &When| clock.is_firm_quit_date(*it);
    Some(first).filter(is_firm).or_else(|| found.find(is_firm)).or(Some(first))
}

/// "Ex-smoker (05/2014)".
fn date_beside(ending: &Statement, figure: &Statement) -> Option<When> {
    let is_beside =
        ending.is_ending() && ending.shares_sentence(figure) && figure.clause.terms.len() == 1;
    let is_quits = |when: &When| matches!(when, When::On(_)) && !ending.may_be_entered(*when);
    figure.clause.terms[0].time().filter(|when| is_beside && is_quits(when))
}

/// Beside a dated quit, an earlier time without smoking was a pause, and a later "gave up" among
/// unlisted words is of something else.
fn lasting<'a>(endings: &'a [&'a Statement<'a>]) -> impl Iterator<Item = &'a Statement<'a>> {
    let is_dated = |it: &Statement| {
        quit_time(it).is_some() && it.clause.terms.any(|it| it.is_time() && !it.is(Recently))
    };
    let is_sure = |it: &Statement| it.mention.is_some() || it.clause.before(0).foreign_words() == 0;
    let last = endings.iter().rposition(|it| is_dated(it) && is_sure(it));
    let lasts = move |at, it| last.is_none() || (is_sure(it) && (is_dated(it) || Some(at) > last));
    endings.iter().enumerate().filter(move |(at, it)| lasts(*at, it)).map(|(_, it)| *it)
}

/// The time of the quit that `statement` reports.
pub fn quit_time(statement: &Statement) -> Option<When> {
    let terms = statement.clause.terms;
    let cue = terms.partition_point(|term| term.start < statement.cue().start).min(terms.len() - 1);
    let quit = QuitClause { statement, terms, cue };
    // In "ten years without a cigarette in May", the month is an anniversary.
    let is_firm = |at: &usize| {
        !terms[*at].is(Recently)
            && (statement.cue().is(Quit) || !terms[*at].time().is_some_and(When::is_loose))
    };
    // A firm time outranks a loose one, and a time after the verb outranks one before it.
    let order = || (cue..terms.len()).chain((0..cue).rev());
    let point = |at| occasion::from_occasion(statement, quit.point(at)?);
    (order().filter(is_firm).find_map(point))
        .or_else(|| order().find_map(|at| quit.lapse(at)))
        .or_else(|| order().find_map(point))
        .or_else(|| occasion::referred_to(statement))
}

struct QuitClause<'a> {
    statement: &'a Statement<'a>,
    terms: &'a [Term],
    cue: usize,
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
            _ => term.moment().or(term
                .time()
                .filter(|_| is_limit || (at > self.cue && self.terms[..at].ends_in(Possessive))))?,
        };
        // Not "when the pandemic began in 2020".
        let has_other_subject =
            self.terms[..at].tail(3).foreign_words() > 0 && !self.is_led_by(at, From.into());
        let is_start = term.is(Start)
            || (self.is_led_by(at, Start | From)
                && !has_other_subject
                && !self.is_led_by(at, Quit | Until)
                && !term.is(Quit));
        // "Recently diagnosed".
        let is_of_next_word = term.is(Recently) && self.terms[at + 1..].head(1).foreign_words() > 0;
        let names_the_quit =
            self.statement.claim() == Claim::Stopped || self.statement.cue().is(Quit | Relapse);
        // "A former smoker who was admitted three days ago".
        let starts_other_matter = self.terms[at.min(self.cue)..at.max(self.cue)]
            .iter()
            .skip(1)
            .any(|it| it.is(Who | Tense | Pronoun) || (it.leads_elsewhere() && !it.is(Since)));
        let is_adjoining = self.foreign_words_to_cue(at) == 0 && !starts_other_matter;
        let fits = match when {
            _ if self.statement.cue().is(Abstinent) && at < self.cue => is_limit,
            // "Quit after her stroke in 2005", but not "stroke in 2005 in a man who quit".
            _ if names_the_quit => {
                at > self.cue
                    || (self.foreign_words_to_cue(at) <= 1 && !self.terms[at..self.cue].has(Who))
            }
            _ if is_limit => at > self.cue && !starts_other_matter,
            // "Ex-smoker 2005", but not "ex-smoker seen in 2005".
            When::Ago(_) => is_adjoining,
            When::On(_) => is_adjoining && at > self.cue && !self.statement.may_be_entered(when),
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
        let has_years_smoked_apart =
            (self.statement.clause.after(at).iter()).any(|it| it.is(PackYears) || it.is_duration());
        let is_unambiguous = days.high < 2.0 * DAYS_PER_YEAR
            || has_years_smoked_apart
            || self.terms.has(Now | Within)
            || (self.terms[..self.cue].has(Tense) && before.ends_in(For));
        let is_time_as_ex_smoker = matches!(before, [.., noun, link] if noun.is(Smoking) && (link.is(For) || (link.is(Filler) && !link.is(Companion))))
            && !cue.is(Tense | Loose)
            && !self.terms.any(Term::is_rate);
        let is_lapse = match self.statement.claim() {
            _ if before.ends_in(Since) => true,
            // "The year before her stroke".
            _ if before.ends_in(Determiner) && self.terms.is_at(at + 1, Ago) => false,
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
