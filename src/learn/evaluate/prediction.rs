//! What is scored against a case's right answers.

use super::Sentence;
use crate::{
    classify::Classifier,
    cohort::Eligibility,
    domain::{Label, PartialDate},
    learn::cases::Case,
};

#[derive(Clone, Copy)]
pub enum Predictor<'a> {
    /// Each case's own `predicted`.
    Column,
    Classifier(&'a Classifier),
    /// The classifier's lexicon with no model.
    Rules(&'a Classifier),
}

impl Predictor<'_> {
    pub(super) fn predict(self, case: &Case, wants_quotes: bool) -> Prediction {
        let explanation = match self {
            Self::Column => return Prediction::of_label(case.predicted.unwrap_or_default()),
            Self::Rules(it) => return Prediction::of_label(it.label_by_rules(&case.note)),
            Self::Classifier(classifier) => classifier.explain(&case.note),
        };
        let document = &explanation.document;
        Prediction {
            label: document.label,
            scores: Some(explanation.scores),
            confidence: document.confidence,
            pack_years: document.pack_years,
            quit_date: document.quit_date,
            screening: None,
            sentences: match wants_quotes {
                true => Sentence::all_in(&case.note.text, explanation),
                false => Vec::new(),
            },
        }
    }
}

#[derive(Default)]
pub struct Prediction {
    pub label: Label,
    pub scores: Option<[f64; 5]>,
    pub confidence: Option<f64>,
    pub pack_years: Option<f64>,
    pub quit_date: Option<PartialDate>,
    pub screening: Option<Eligibility>,
    pub sentences: Vec<Sentence>,
}

impl Prediction {
    pub fn of_label(label: Label) -> Self {
        Self { label, ..Self::default() }
    }
}
