//! Figures whose unit is left to the reader.

use super::{Concept::*, DAYS_PER_YEAR, Term, Terms, Value, When, quantities::AGES};

/// How far back a rate makes a bare figure its years.
const RATE_REACH: usize = 6;
const YEARS_REACH: usize = 8;
const YOUNGEST_SMOKER: f32 = 7.0;
/// After "quit", any other bare number is more likely a year.
const QUITTING_AGES: std::ops::Range<f32> = 25.0..80.0;

/// What `value` means between `before` and `after`, if that is more than it says.
pub(super) fn implied_unit(before: &[Term], value: Value, after: &[Term]) -> Option<Value> {
    let age = |years: f32| AGES.contains(&years).then_some(Value::Time(When::AtAge(years)));
    let ends_phrase =
        after.is_empty() || after.is_at(0, Pause | And | Who | FullStop | LineBreak | Contrast);
    let is_said_of_a_person = match before {
        [.., subject, verb] | [.., subject, verb, _]
            if verb.is(Tense) && subject.is(Pronoun | Patient | Who) =>
        {
            before.ends_in(Tense | Now) && !verb.is(Companion)
        }
        // "She's 58".
        [.., subject] => subject.is(Pronoun) && !subject.is(Filler),
        [] => false,
    };
    match value {
        // "Per, 53 years, ..." and "she is 31 years and ...".
        Value::Duration(days) if ends_phrase && (is_said_of_a_person || follows_name(before)) => {
            age(days.figure()? / DAYS_PER_YEAR)
        }
        Value::Number(amount) if amount.high < AGES.end && after.head(1).foreign_words() == 0 => {
            let lead = before.tail(RATE_REACH).rsplit(|it| it.is(FullStop | LineBreak)).next()?;
            let follows_rate = lead.any(Term::is_rate);
            // In "was 20 a day, now 10" the figure is a new rate.
            let is_new_rate = follows_rate && !lead.has(Since | Age);
            let is_old_enough = amount.low >= YOUNGEST_SMOKER;
            let is_now = before.tail(1).any(|last| last.is(Now) && last.is(Loose));
            // "Married 40 years, smoking for 24 of them".
            let follows_years = (ends_phrase || after.is_at(0, Filler))
                && before.tail(YEARS_REACH).any(
                    |it| matches!(it.value, Value::Duration(days) if days.low >= DAYS_PER_YEAR),
                );
            if before.ends_in(For)
                && (follows_rate || follows_years)
                && !after.is_at(0, Colon | Per)
            {
                // "A pack a day for the last 10".
                Some(Value::Duration(amount.times(DAYS_PER_YEAR)))
            } else if before.ends_in(From)
                && is_old_enough
                && amount.high > amount.low
                && ends_phrase
            {
                Some(Value::Ages(amount.low, amount.high))
            } else {
                // "Since 16", "now 62", "she is 58".
                let is_age_of_change = (before.ends_in(Start) && amount.high < QUITTING_AGES.start)
                    || (before.ends_in(From) && after.is_at(0, Until))
                    || (before.ends_in(Quit | Until)
                        && !before.ends_in(Detail)
                        && QUITTING_AGES.contains(&amount.high));
                let is_age = is_age_of_change
                    || (before.ends_in(Tense | And)
                        && after.is_at(0, Then)
                        && after.is_at(1, Pronoun))
                    || before.ends_in(Since)
                    || is_said_of_a_person
                    || (is_now && !is_new_rate);
                age(amount.whole()?.into()).filter(|_| {
                    is_age && is_old_enough && (ends_phrase || after.is_at(0, Now | Until))
                })
            }
        }
        _ => None,
    }
}

/// Whether an age with no "at" is that of an event: "quit 36", "as a 30-year-old", "was 18 when".
pub(super) fn dates_an_event(before: &[Term], after: &[Term]) -> bool {
    let is_as_a = matches!(before, [.., habit, link, article]
        if habit.is(Quit | Start | Smoking) && link.is(Filler) && !link.is(Companion | In) && article.is(One));
    before.ends_in(Start | Quit | Until) || is_as_a || after.is_at(0, Then)
}

fn follows_name(before: &[Term]) -> bool {
    let [earlier @ .., name, comma] = before else { return false };
    comma.is(Pause)
        && name.is_foreign()
        && earlier.last().is_none_or(|it| it.is(FullStop | LineBreak))
}
