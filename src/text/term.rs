use std::ops::Range;

use super::{Amount, Concept, Concepts, When};

/// The lexicon's handle on the rules that a phrase belongs to.
pub type RuleSet = u32;

/// A phrase, amount or date, with what it means.
#[derive(Clone, Copy, Debug)]
pub struct Term {
    pub concepts: Concepts,
    /// Byte offsets into the note.
    pub start: usize,
    pub end: usize,
    pub rules: Option<RuleSet>,
    pub value: Value,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    None,
    /// The figure that the lexicon gives a phrase, such as the days in a time unit.
    Unit(f32),
    Number(Amount),
    /// "6/12": months in a British note, but a date elsewhere. In days.
    Shorthand(f32),
    /// Cigarettes a day.
    Rate(Amount),
    PackYears(Amount),
    /// In days.
    Duration(Amount),
    Time(When),
    /// From one age to another.
    Ages(f32, f32),
    /// From one year to another.
    Years(u16, u16),
}

impl Term {
    pub fn mark(concept: Concept, at: Range<usize>) -> Self {
        Self {
            concepts: concept.into(),
            start: at.start,
            end: at.end,
            rules: None,
            value: Value::None,
        }
    }

    /// Whether the term has any of `concepts`.
    pub fn is(&self, concepts: impl Into<Concepts>) -> bool {
        self.concepts.has(concepts)
    }

    /// A word that the lexicon does not list, and so about something other than smoking.
    pub fn is_foreign(&self) -> bool {
        (self.concepts == Concepts::NONE && !self.has_value())
            || self
                .is(Concept::LookAlike | Concept::Work | Concept::OtherSense | Concept::OtherUnit)
    }

    /// "With" and its like, which lead on to other matters, as "for", "to" and "from" do not.
    pub fn leads_elsewhere(&self) -> bool {
        self.is(Concept::Companion) && !self.is(Concept::For | Concept::To | Concept::From)
    }

    pub fn span(&self) -> Range<usize> {
        self.start..self.end
    }

    pub fn number(&self) -> Option<Amount> {
        match self.value {
            Value::Number(amount) => Some(amount),
            _ => None,
        }
    }

    /// The lexicon's figure for this term, if it has `concept`.
    pub fn unit(&self, concept: Concept) -> Option<f32> {
        match self.value {
            Value::Unit(figure) if self.is(concept) => Some(figure),
            _ => None,
        }
    }

    pub fn time(&self) -> Option<When> {
        match self.value {
            Value::Time(when) => Some(when),
            _ => None,
        }
    }

    /// A point in time, unless it is the patient's present age.
    pub fn moment(&self) -> Option<When> {
        self.time().filter(|when| self.is(Concept::Age) || !matches!(when, When::AtAge(_)))
    }

    pub fn has_value(&self) -> bool {
        !matches!(self.value, Value::None)
    }

    pub fn is_time(&self) -> bool {
        matches!(self.value, Value::Time(_))
    }

    pub fn is_duration(&self) -> bool {
        matches!(self.value, Value::Duration(_))
    }

    pub fn is_rate(&self) -> bool {
        matches!(self.value, Value::Rate(_))
    }

    /// A rate or pack-years that names its unit of smoking.
    pub fn is_dose(&self) -> bool {
        self.is_quantity() && self.is(Concept::Smoking)
    }

    /// An amount smoked, or a stretch of time.
    pub fn is_quantity(&self) -> bool {
        use Value::*;
        matches!(self.value, Rate(_) | PackYears(_) | Duration(_) | Ages(..) | Years(..))
    }

    /// One term for all of `parts`, which means only its value.
    pub(super) fn spanning(parts: &[Term], value: Value) -> Self {
        let (start, end) = (parts[0].start, parts[parts.len() - 1].end);
        Self { concepts: Concepts::NONE, start, end, rules: None, value }
    }
}

/// Questions about a run of terms.
pub trait Terms {
    fn concepts(&self) -> Concepts;
    /// Whether any term has any of `concepts`.
    fn has(&self, concepts: impl Into<Concepts>) -> bool;
    /// Whether there is a term at `at`, with any of `concepts`.
    fn is_at(&self, at: usize, concepts: impl Into<Concepts>) -> bool;
    /// Whether the last term has any of `concepts`.
    fn ends_in(&self, concepts: impl Into<Concepts>) -> bool;
    fn any(&self, test: impl Fn(&Term) -> bool) -> bool;
    fn foreign_words(&self) -> usize;
    /// The first `count` terms, or all if there are fewer.
    fn head(&self, count: usize) -> &Self;
    /// The last `count` terms, or all if there are fewer.
    fn tail(&self, count: usize) -> &Self;
}

impl Terms for [Term] {
    fn concepts(&self) -> Concepts {
        self.iter().fold(Concepts::NONE, |all, term| all | term.concepts)
    }

    fn has(&self, concepts: impl Into<Concepts>) -> bool {
        self.concepts().has(concepts)
    }

    fn is_at(&self, at: usize, concepts: impl Into<Concepts>) -> bool {
        self.get(at).is_some_and(|term| term.is(concepts))
    }

    fn ends_in(&self, concepts: impl Into<Concepts>) -> bool {
        self.last().is_some_and(|term| term.is(concepts))
    }

    fn any(&self, test: impl Fn(&Term) -> bool) -> bool {
        self.iter().any(test)
    }

    fn foreign_words(&self) -> usize {
        self.iter().filter(|term| term.is_foreign()).count()
    }

    fn head(&self, count: usize) -> &Self {
        &self[..count.min(self.len())]
    }

    fn tail(&self, count: usize) -> &Self {
        &self[self.len().saturating_sub(count)..]
    }
}
