//! The last resort for a patient who is known to have quit: a time near a statement that the rules did not tie to it.

use crate::{
    rules::{NOT_SMOKING, Statement, clause::SECTIONS},
    text::{Concept::*, Term, Terms, Value, When},
};

/// How many terms are searched before a statement, and in all.
const LEAD: usize = 10;
const REACH: usize = 48;
/// How many unlisted words may part a word for ending from its date.
const MOST_FOREIGN: usize = 4;

/// `is_unexplained`: no statement puts the smoking in the past, so the words that do are unlisted.
pub fn time_near(statement: &Statement, terms: &[Term], is_unexplained: bool) -> Option<When> {
    let follows_other_topic =
        statement.before.tail(2 * LEAD).has(OtherHabit | Relative | Work | Smoking | Gap);
    let lead = if follows_other_topic { 0 } else { statement.before.tail(LEAD).len() };
    let onward = terms[statement.before.len() - lead..].head(REACH);
    let mention = lead + statement.mention.unwrap_or(0);
    let mut own = (0..onward.len()).take_while(|&at| at <= mention || !leaves_topic(onward, at));
    own.find_map(|at| {
        let sentence = onward[..at].rsplit(|it| it.is(FullStop | LineBreak)).next()?;
        let phrase = sentence.rsplit(|it| it.is(Pause | And | Contrast)).next()?;
        let (term, after) = (&onward[at], &onward[at + 1..]);
        let is_of_next_word = term.is(Recently) && after.head(1).foreign_words() > 0;
        let is_present_age =
            term.is(Age) && !term.is(Loose | Quit) && phrase.is_empty() && !sentence.ends_in(Then);
        let when = match term.value {
            Value::Duration(days) => {
                return is_time_without(sentence, after).then_some(When::Ago(days));
            }
            Value::Years(_, last) => When::in_year(last),
            _ if term.is(Start) || phrase.tail(3).has(Start | From | Stale) => return None,
            _ => term.moment().filter(|_| !is_of_next_word && !is_present_age)?,
        };
        let ending = (0..sentence.len()).rfind(|&it| is_ending(&onward[at - sentence.len()..], it));
        let is_tied = term.is(Quit) || ending.is_some_and(|it| runs_on(&sentence[it + 1..]));
        let between =
            onward.get(mention..at).filter(|_| !sentence.has(Relative | Who) && !term.is(Recently));
        let stands_alone = statement.is_ending()
            && between.is_some_and(|it| it.foreign_words() == 0 && !it.has(Start))
            && after.is_at(0, FullStop | LineBreak | Pause | Gap | Cell | Contrast)
            && !(statement.may_be_entered(when) || (term.is(Age) && !phrase.ends_in(Since)))
            && !phrase.any(|it| it.is_rate() || it.is(Reports));
        // "Varenicline worked in 2019", but not a list's "MI 2003".
        let is_told = match when {
            When::AtAge(_) => phrase.foreign_words() > 0,
            When::On(_) => phrase.ends_in(In) || sentence.has(Smoking),
            When::Ago(_) => true,
        };
        let is_only_clue = is_unexplained && between.is_some() && is_told && !phrase.has(Colon);
        (is_tied || stands_alone || is_only_clue).then_some(when)
    })
}

/// Whether the words between an ending and a time keep to one matter.
fn runs_on(words: &[Term]) -> bool {
    let may_turn = words.any(|it| it.is(And) || it.is_time() || it.is_duration());
    !words.has(Who | Start) && words.foreign_words() <= if may_turn { 0 } else { MOST_FOREIGN }
}

/// Another habit, person or section takes over. But "quit with patches" names them only in passing.
fn leaves_topic(terms: &[Term], at: usize) -> bool {
    let (lead, term, after) = (terms[..at].tail(4), &terms[at], &terms[at + 1..]);
    let is_means = lead.has(Quit | Switch) && lead.has(Companion);
    let other_gender = if term.is(Male) { Female } else { Male };
    let mut relatives_words =
        after.head(LEAD).iter().take_while(|it| !it.is(other_gender | Reports | FullStop));
    term.is(Gap)
        || (term.is(SECTIONS) && after.is_at(0, Colon))
        || (term.is(NOT_SMOKING) && !is_means)
        || (term.is(Relative) && relatives_words.any(|it| it.is(Quit | Smoking)))
}

/// Whether the term at `at` ends the smoking, and not the aspirin or a job.
fn is_ending(terms: &[Term], at: usize) -> bool {
    let term = &terms[at];
    let lead = terms[..at].rsplit(|it| it.is(Pause | And | Contrast)).next().unwrap_or_default();
    let is_of_smoking = lead.foreign_words() == 0 || lead.has(Smoking) || terms.is_at(at + 1, Age);
    let object = terms[at + 1..].iter().find(|it| !it.is(Determiner | Possessive));
    let has_other_object = object.is_some_and(|it| it.is_foreign() || it.is(NOT_SMOKING));
    // "Last attempt to quit: 2005".
    if term.is(Quit) || (term.is(Intent) && term.is(Detail)) {
        term.is(Smoking) || (!has_other_object && (is_of_smoking || !term.is(Loose)))
    } else {
        let follows_denial = lead.has(Negation) || terms[..at].tail(3).has(Negation);
        is_of_smoking && (term.is(Until | Switch) || (term.is(Since) && follows_denial))
    }
}

/// "Eight years since she smoked", "five years after stopping", "not had a cigarette in ten years".
fn is_time_without(before: &[Term], after: &[Term]) -> bool {
    let mut link = after.head(6).split(|it| it.is(Pause | FullStop | LineBreak)).take(1).flatten();
    let counts_from_quit = link
        .find(|it| it.is(Since | After) && !it.is(Then))
        .is_some_and(|word| link.any(|it| it.is(Quit) || (it.is(Smoking) && word.is(Since))));
    let is_denied = before.ends_in(In) && !before.ends_in(Within) && before.tail(7).has(Negation);
    let is_as_ex_smoker = after.is_at(1, One) && after.is_at(2, Former | Negation);
    let is_so_far = after.is_at(0, Now) && before.tail(3).has(Quit);
    counts_from_quit || is_as_ex_smoker || is_so_far || (is_denied && before.tail(3).has(Smoking))
}
