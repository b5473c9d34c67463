//! Scores predictions for notes or patients against gold labels.

mod mistake;
mod prediction;

use std::{collections::BTreeMap, convert::Infallible};

pub use mistake::{Mistake, Sentence, WrongAmount, WrongScreening};
pub use prediction::{Prediction, Predictor};
use serde::Serialize;

use super::{
    Progress,
    cases::Case,
    for_each_case,
    score::{
        Confusion, Costs,
        amounts::{Agreement, Amount, Outcome, Unit},
        bias::Bias,
        metrics::{Metrics, accuracy},
        reliability::Reliability,
        roc::Roc,
        stratified::{Stratified, Stratum},
    },
};
use crate::{cohort::Eligibility, domain::Label, model::Scores};

#[derive(Serialize)]
pub struct Evaluation {
    pub unit: Unit,
    /// For a random sample of `review`. The other figures are of its rows, unweighted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sample: Option<Stratified>,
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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub screening: Option<ScreeningAgreement>,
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

#[derive(Default, Serialize)]
pub struct ScreeningAgreement {
    pub patients: u64,
    pub right: u64,
    /// Given `does_not_meet` where that is not the right result.
    pub wrongly_ruled_out: u64,
}

pub struct Evaluator<'a> {
    pub unit: Unit,
    pub costs: &'a Costs,
    /// Predictions of a key are scored as its value.
    pub score_as: BTreeMap<Label, Label>,
    pub keeps_mistakes: bool,
    /// Those that the cases' `stratum` counts in.
    pub strata: Vec<Stratum>,
}

#[derive(Default)]
struct Tally {
    confusion: Confusion,
    scored: Vec<(Label, Scores)>,
    confidences: Vec<(f64, bool)>,
    amounts: BTreeMap<Amount, Agreement>,
    screening: Option<ScreeningAgreement>,
    groups: BTreeMap<String, Confusion>,
    by_stratum: Vec<(usize, bool)>,
    mistakes: Vec<Mistake>,
}

impl Evaluator<'_> {
    pub fn run(self, cases: &[Case], predictor: Predictor, progress: Progress) -> Evaluation {
        let predict = |case: &Case, quotes| Ok::<_, Infallible>(predictor.predict(case, quotes));
        let Ok(evaluation) = self.run_with(cases, predict, progress);
        evaluation
    }

    /// `predict` is told whether the sentences are wanted.
    pub fn run_with<E: Send>(
        self,
        cases: &[Case],
        predict: impl Fn(&Case, bool) -> Result<Prediction, E> + Sync,
        progress: Progress,
    ) -> Result<Evaluation, E> {
        let (mut tally, mut failure) = (Tally::default(), Ok(()));
        let record = |case: &Case, predicted| match predicted {
            Ok(predicted) => self.record(&mut tally, case, predicted),
            Err(error) => failure = Err(error),
        };
        for_each_case(cases, progress, |case| predict(case, self.keeps_mistakes), record);
        failure?;

        let group = |rows: &Confusion| Group {
            rows: rows.total(),
            errors: rows.total() - rows.correct(),
            accuracy: accuracy(rows),
        };
        Ok(Evaluation {
            unit: self.unit,
            sample: Stratified::new(self.strata, tally.by_stratum),
            error_cost: self.costs.total(&tally.confusion),
            roc: Roc::new(&tally.scored),
            calibration: Reliability::new(tally.confidences),
            bias: Bias::new(&tally.confusion),
            metrics: Metrics::new(tally.confusion),
            amounts: tally.amounts,
            screening: tally.screening,
            groups: tally.groups.into_iter().map(|(name, rows)| (name, group(&rows))).collect(),
            mistakes: tally.mistakes,
        })
    }

    fn scored_as(&self, label: Label) -> Label {
        self.score_as.get(&label).copied().unwrap_or(label)
    }

    fn record(&self, tally: &mut Tally, case: &Case, prediction: Prediction) {
        let predicted = self.scored_as(prediction.label);
        let is_right = predicted == case.gold;
        tally.confusion.add(case.gold, predicted);
        if let Some(group) = &case.group {
            tally.groups.entry(group.clone()).or_default().add(case.gold, predicted);
        }
        tally.by_stratum.extend(case.stratum.map(|at| (at, is_right)));
        tally.confidences.extend(prediction.confidence.map(|it| (it, is_right)));
        if let Some(scores) = prediction.scores {
            let mut merged = Scores::of_labels([]);
            for (label, score) in Label::ALL.into_iter().zip(scores) {
                let best = &mut merged.0[self.scored_as(label).index()];
                *best = best.max(score);
            }
            tally.scored.push((case.gold, merged));
        }
        let amounts = self.record_amounts(tally, case, &prediction);
        let screening = record_screening(tally, case, &prediction);
        if self.keeps_mistakes && (!is_right || !amounts.is_empty() || screening.is_some()) {
            let patient =
                Some(case.note.patient_id.expose()).filter(|_| self.unit == Unit::Patient);
            tally.mistakes.push(Mistake {
                place: case.place.to_string(),
                note_id: case.note.note_id.clone(),
                patient_id: patient.unwrap_or_default().to_owned(),
                gold: case.gold,
                predicted,
                confidence: prediction.confidence,
                cost: self.costs.of(case.gold, predicted),
                amounts,
                screening,
                sentences: prediction.sentences,
                text: case.note.text.clone(),
            });
        }
    }

    fn record_amounts(
        &self,
        tally: &mut Tally,
        case: &Case,
        found: &Prediction,
    ) -> Vec<WrongAmount> {
        let mut wrong = Vec::new();
        for &(amount, gold) in &case.amounts {
            let predicted = match amount {
                Amount::PackYears => found.pack_years,
                Amount::QuitYear => found.quit_date.map(|date| f64::from(date.year())),
            };
            let Some(outcome) = amount.judge(self.unit, gold, predicted) else { continue };
            tally.amounts.entry(amount).or_default().add(outcome);
            if outcome != Outcome::Within {
                wrong.push(WrongAmount { amount, gold, predicted });
            }
        }
        wrong
    }
}

fn record_screening(tally: &mut Tally, case: &Case, found: &Prediction) -> Option<WrongScreening> {
    let (gold, predicted) = case.screening.zip(found.screening)?;
    let agreement = tally.screening.get_or_insert_default();
    agreement.patients += 1;
    agreement.right += u64::from(gold == predicted);
    agreement.wrongly_ruled_out +=
        u64::from(gold != predicted && predicted == Eligibility::DoesNotMeet);
    (gold != predicted).then_some(WrongScreening { gold, predicted })
}
