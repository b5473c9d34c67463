//! Scores the classifier, or a column of predictions, against gold labels.

use std::{collections::BTreeMap, ops::Range};

use serde::Serialize;

use super::{
    Progress,
    cases::Case,
    for_each_case,
    score::{
        Confusion, Costs,
        amounts::{Agreement, Amount, Bounds, Outcome},
        bias::Bias,
        metrics::{Metrics, accuracy},
        reliability::Reliability,
        roc::Roc,
    },
};
use crate::{
    classify::{Classifier, Explanation},
    domain::{DocumentLabel, Label, NoteText},
    model::Scores,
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
    fn predict(self, case: &Case) -> (Label, Option<Explanation>) {
        match self {
            Self::Column => (case.predicted.unwrap_or_default(), None),
            Self::Rules(classifier) => (classifier.label_by_rules(&case.note), None),
            Self::Classifier(classifier) => {
                let explanation = classifier.explain(&case.note);
                (explanation.document.label, Some(explanation))
            }
        }
    }
}

#[derive(Serialize)]
pub struct Evaluation {
    #[serde(flatten)]
    pub metrics: Metrics,
    pub error_cost: f64,
    /// Needs scores, which only the whole classifier has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub roc: Option<Roc>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub calibration: Option<Reliability>,
    pub bias: Bias,
    #[serde(flatten)]
    pub amounts: BTreeMap<Amount, Agreement>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub groups: BTreeMap<String, Group>,
    /// These hold note text, so they are written only on request.
    #[serde(skip)]
    pub mistakes: Vec<Mistake>,
}

#[derive(Serialize)]
pub struct Group {
    pub rows: u64,
    pub errors: u64,
    pub accuracy: f64,
}

/// A row with a wrong label or amount.
#[derive(Serialize)]
pub struct Mistake {
    pub place: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub note_id: String,
    pub gold: Label,
    pub predicted: Label,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    pub cost: f64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub amounts: Vec<WrongAmount>,
    pub sentences: Vec<Sentence>,
    #[serde(skip)]
    pub text: NoteText,
}

#[derive(Serialize)]
pub struct WrongAmount {
    pub amount: Amount,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gold: Option<Bounds>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub predicted: Option<f64>,
}

/// A sentence that bore on a mistake.
#[derive(Serialize)]
pub struct Sentence {
    pub text: NoteText,
    pub label: Label,
    pub rule: String,
    /// The ids of the scope rules and vetoes that applied.
    pub findings: Vec<&'static str>,
    /// The deciding words, as byte ranges of this sentence's text.
    #[serde(skip)]
    pub cues: Vec<Range<usize>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub features: Vec<(String, f64)>,
}

pub struct Evaluator<'a> {
    predictor: Predictor<'a>,
    costs: &'a Costs,
    /// Predictions of a key are scored as its value.
    score_as: BTreeMap<Label, Label>,
    keep_mistakes: bool,
    confusion: Confusion,
    scored: Vec<(Label, Scores)>,
    confidences: Vec<(f64, bool)>,
    amounts: BTreeMap<Amount, Agreement>,
    groups: BTreeMap<String, Confusion>,
    mistakes: Vec<Mistake>,
}

impl<'a> Evaluator<'a> {
    pub fn new(
        predictor: Predictor<'a>,
        costs: &'a Costs,
        score_as: BTreeMap<Label, Label>,
        keep_mistakes: bool,
    ) -> Self {
        Self {
            predictor,
            costs,
            score_as,
            keep_mistakes,
            confusion: Confusion::default(),
            scored: Vec::new(),
            confidences: Vec::new(),
            amounts: BTreeMap::new(),
            groups: BTreeMap::new(),
            mistakes: Vec::new(),
        }
    }

    pub fn run(mut self, cases: &[Case], progress: Progress) -> Evaluation {
        let predictor = self.predictor;
        let record = |case: &Case, (predicted, explanation)| {
            self.record(case, self.scored_as(predicted), explanation);
        };
        for_each_case(cases, progress, |case| predictor.predict(case), record);

        let group = |rows: &Confusion| Group {
            rows: rows.total(),
            errors: rows.total() - rows.correct(),
            accuracy: accuracy(rows),
        };
        Evaluation {
            error_cost: self.costs.total(&self.confusion),
            roc: Roc::new(&self.scored),
            calibration: Reliability::new(self.confidences),
            bias: Bias::new(&self.confusion),
            metrics: Metrics::new(self.confusion),
            amounts: self.amounts,
            groups: self.groups.into_iter().map(|(name, rows)| (name, group(&rows))).collect(),
            mistakes: self.mistakes,
        }
    }

    fn scored_as(&self, label: Label) -> Label {
        self.score_as.get(&label).copied().unwrap_or(label)
    }

    fn record(&mut self, case: &Case, predicted: Label, explanation: Option<Explanation>) {
        self.confusion.add(case.gold, predicted);
        if let Some(group) = &case.group {
            self.groups.entry(group.clone()).or_default().add(case.gold, predicted);
        }
        let mut amounts = Vec::new();
        if let Some(explanation) = &explanation {
            let mut merged = Scores::of_labels([]);
            for (label, score) in Label::ALL.into_iter().zip(explanation.scores) {
                let best = &mut merged.0[self.scored_as(label).index()];
                *best = best.max(score);
            }
            self.scored.push((case.gold, merged));
            self.confidences
                .extend(explanation.document.confidence.map(|it| (it, predicted == case.gold)));
            amounts = self.record_amounts(case, &explanation.document);
        }
        if self.keep_mistakes && (predicted != case.gold || !amounts.is_empty()) {
            self.mistakes.push(Mistake {
                place: case.place.to_string(),
                note_id: case.note.note_id.clone(),
                gold: case.gold,
                predicted,
                confidence: explanation.as_ref().and_then(|it| it.document.confidence),
                cost: self.costs.of(case.gold, predicted),
                amounts,
                sentences: explanation.map_or(Vec::new(), |it| sentences(&case.note.text, it)),
                text: case.note.text.clone(),
            });
        }
    }

    fn record_amounts(&mut self, case: &Case, document: &DocumentLabel) -> Vec<WrongAmount> {
        let mut wrong = Vec::new();
        for &(amount, gold) in &case.amounts {
            let predicted = match amount {
                Amount::PackYears => document.pack_years,
                Amount::QuitYear => document.quit_date.map(|date| f64::from(date.year())),
            };
            let Some(outcome) = amount.judge(gold, predicted) else { continue };
            self.amounts.entry(amount).or_default().add(outcome);
            if outcome != Outcome::Within {
                wrong.push(WrongAmount { amount, gold, predicted });
            }
        }
        wrong
    }
}

fn sentences(text: &NoteText, explanation: Explanation) -> Vec<Sentence> {
    let quote = |sentence: crate::classify::ExplainedSentence| {
        // A cue, such as a heading, may lie outside the sentence that it decides.
        let ranges = || sentence.cues.iter().chain([&sentence.span]);
        let start = ranges().map(|range| range.start).min().unwrap_or_default();
        let end = ranges().map(|range| range.end).max().unwrap_or_default();
        Sentence {
            text: text.expose()[start..end].into(),
            label: sentence.label,
            findings: sentence.findings.iter().map(|finding| finding.id).collect(),
            rule: sentence.rule,
            cues: sentence.cues.iter().map(|cue| cue.start - start..cue.end - start).collect(),
            features: sentence.features,
        }
    };
    explanation.sentences.into_iter().map(quote).collect()
}
