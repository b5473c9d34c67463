use chrono::NaiveDate;

use crate::{
    classify::statement::Statement,
    text::{Concept::*, Term, Terms, Value, When},
};

/// What a note's times are measured against. Nothing here reads the wall clock.
#[derive(Clone, Copy)]
pub struct Clock {
    pub noted: Option<NaiveDate>,
    /// The patient's age in years.
    pub age: Option<f32>,
    pub quit_months: u32,
}

impl Clock {
    pub fn new(
        noted: Option<NaiveDate>,
        quit_months: u32,
        terms: &[Term],
        statements: &[Statement],
    ) -> Self {
        Self { noted, age: present_age(terms, statements), quit_months }
    }

    /// The most months before the note that `when` may lie; negative after it.
    pub fn months_since(self, when: When) -> Option<f32> {
        when.months_ago_at_most(self.noted, self.age)
    }

    /// A quit that may lie on either side of the limit is not recent.
    pub fn is_recent(self, quit: Option<When>) -> bool {
        quit.and_then(|when| self.months_since(when))
            .is_some_and(|months| months < self.quit_months as f32)
    }
}

/// The patient's age, where the text read gives just one that is not part of the smoking history.
fn present_age(terms: &[Term], statements: &[Statement]) -> Option<f32> {
    let is_in_history = |at: usize| {
        let statement = statements
            [..statements.partition_point(|statement| statement.before.len() <= at)]
            .last();
        let lead = statement
            .and_then(|statement| statement.clause.terms.get(..=at - statement.before.len()));
        lead.is_some_and(|lead| lead.has(Smoking | Quit | Start | Since | Until))
    };
    let mut ages = terms.iter().enumerate().filter_map(|(at, term)| {
        let Value::Time(When::AtAge(age)) = term.value else { return None };
        let is_anothers = terms[..at].tail(4).has(Relative) || terms.is_at(at + 1, Relative);
        (!term.is(Loose) && !is_anothers && !is_in_history(at)).then_some(age)
    });
    let age = ages.next()?;
    ages.all(|other| other == age).then_some(age)
}
