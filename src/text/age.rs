//! The patient's age, among all the ages that a note gives.

use chrono::NaiveDate;

use super::{Amount, Bound, Concept::*, Concepts, DAYS_PER_YEAR, Term, Terms, Value, When};

/// How far before an age its event or its owner may be named.
const LEAD: usize = 8;
/// A bare number outside these is a tube's size or a temperature: "12F", "98F".
const BARE_AGES: std::ops::Range<f32> = 18.0..97.0;
const ENDS: Concepts = Concepts::of(&[Pause, FullStop, LineBreak, And]);

/// The first age that describes a person; failing that the highest, since the others date events.
pub fn patients_age(terms: &[Term], noted: Option<NaiveDate>) -> Option<f32> {
    let may_give_age = |at: &usize| terms[*at].has_value() || terms[*at].is(Age);
    let own = || {
        (0..terms.len()).filter(may_give_age).filter(|&at| !is_of_an_event_or_a_relative(terms, at))
    };
    let stated = |at: usize| match terms[at].value {
        Value::Time(When::AtAge(age)) if !terms[at].is(Loose) => Some(age),
        _ => None,
    };
    let describing = |at: usize| stated(at).filter(|_| !terms[at].is(Age));
    own()
        .find_map(|at| describing(at).or_else(|| beside_person(terms, at)))
        .or_else(|| own().find_map(|at| since_birth(&terms[at..], noted?)))
        .or_else(|| own().filter_map(stated).max_by(f32::total_cmp))
        .or_else(|| own().find_map(|at| in_opening(terms, at)))
        .or_else(|| terms.windows(2).find_map(|pair| from_dated_age(pair, noted)))
}

fn is_of_an_event_or_a_relative(terms: &[Term], at: usize) -> bool {
    let lead = |ends| terms[..at].tail(LEAD).rsplit(move |it| it.is(ends)).next().unwrap_or(&[]);
    let phrase = lead(Pause | FullStop | LineBreak | And | Contrast);
    let is_described = !terms[at].is(Age) && terms.is_at(at + 1, Pronoun);
    let dates_smoking = phrase.has(Smoking | Quit | Start | Since | Until | From) && !is_described;
    let is_a_relatives = lead(FullStop | LineBreak).has(Relative) || terms.is_at(at + 1, Relative);
    terms[at].is(Start | Quit) || terms[..at].ends_in(Then) || dates_smoking || is_a_relatives
}

/// "66M", "female, 71", "64 years, male", "Mr Hale, 62,", "he is a spry 80".
fn beside_person(terms: &[Term], at: usize) -> Option<f32> {
    let age = bare_age(&terms[at])?;
    let (before, after) = (&terms[..at], &terms[at + 1..]);
    let is_letter = |it: &Term| it.is(Male | Female) && !it.is(Pronoun | Possessive | Relative);
    let is_person = |it: &Term| is_letter(it) || (it.is(Pronoun) && it.is(Filler));
    let is_said_to_be = matches!(before, [.., subject, verb, article, _]
        if subject.is(Pronoun) && verb.is(Tense) && !verb.is(Companion) && article.is(One));
    let is_named = before.ends_in(Pause | Tense) && before.tail(4).any(is_person);
    let is_set_off = (is_named || is_said_to_be) && after.is_at(0, ENDS);
    let next = after.head(2).iter().find(|it| !it.is(Pause));
    (next.is_some_and(is_person) || is_set_off).then_some(age)
}

/// "Chest clinic. 70 y, breathless."
fn in_opening(terms: &[Term], at: usize) -> Option<f32> {
    let stands_alone =
        (at == 0 || terms.is_at(at - 1, FullStop | LineBreak)) && terms.is_at(at + 1, ENDS);
    let precedes_smoking = at <= LEAD && !terms[..at].has(Smoking);
    bare_age(&terms[at]).filter(|_| stands_alone && precedes_smoking && terms[at].is_duration())
}

fn bare_age(term: &Term) -> Option<f32> {
    let years = match term.value {
        Value::Duration(days) => days.times(1.0 / DAYS_PER_YEAR),
        _ => term.number()?,
    };
    let is_exact = years.bound == Bound::Exact && years.low == years.high;
    Some(years.low.round()).filter(|age| is_exact && BARE_AGES.contains(age))
}

/// "Born in 1950", "DOB: 03/04/1950".
fn since_birth(terms: &[Term], noted: NaiveDate) -> Option<f32> {
    let is_birth = terms[0].is(Age) && !terms[0].is(Loose) && !terms[0].has_value();
    let born = terms[1..].head(2).iter().find_map(Term::time).filter(|_| is_birth)?;
    let months = born.months_ago_at_most(Some(noted), None)?;
    matches!(born, When::On(_)).then_some((months / 12.0).floor())
}

/// "Six years ago at 58", "in 1990 aged 40".
fn from_dated_age(pair: &[Term], noted: Option<NaiveDate>) -> Option<f32> {
    let (then, When::AtAge(age)) = (pair[0].time()?, pair[1].time()?) else { return None };
    Some(age + then.years_until(When::Ago(Amount::exactly(0.0)), noted, None)?)
}
