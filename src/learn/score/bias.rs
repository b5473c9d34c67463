//! What misclassified smoking does to the odds ratio of a case-control study, in the worked
//! example of Caccamisi et al.: 5,000 cases, 5,000 controls, 30% smokers and a true ratio of 9.

use serde::Serialize;

use super::{Confusion, metrics::Measures, ratio};
use crate::domain::Label;

/// The only shares of smokers among cases and controls that average 30% and give a ratio of 9.
const SMOKERS: [f64; 2] = [0.5, 0.1];

#[derive(Debug, Serialize)]
pub struct Bias {
    pub true_odds_ratio: f64,
    /// The paper's method: sensitivity averaged over labels, and nobody wrongly called a smoker.
    #[serde(flatten)]
    pub as_in_paper: Observed,
    /// With the sensitivity and specificity measured for current smokers, when the gold labels
    /// have both them and others.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub current_smoker: Option<Observed>,
}

#[derive(Debug, Serialize)]
pub struct Observed {
    pub sensitivity: f64,
    pub specificity: f64,
    /// `None` if everybody, or nobody, is called a smoker.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub odds_ratio: Option<f64>,
}

impl Observed {
    fn new(sensitivity: f64, specificity: f64) -> Self {
        let seen = SMOKERS.map(|share| share * sensitivity + (1.0 - share) * (1.0 - specificity));
        let odds_ratio = Some(odds_ratio(seen)).filter(|ratio| ratio.is_finite());
        Self { sensitivity, specificity, odds_ratio }
    }
}

fn odds_ratio(shares: [f64; 2]) -> f64 {
    let [cases, controls] = shares.map(|share| share / (1.0 - share));
    cases / controls
}

impl Bias {
    pub fn new(confusion: &Confusion) -> Self {
        let label = Label::CurrentSmoker;
        let others = confusion.total() - confusion.gold(label);
        let false_smokers = confusion.predicted(label) - confusion.count(label, label);
        Self {
            true_odds_ratio: odds_ratio(SMOKERS),
            as_in_paper: Observed::new(Measures::weighted(confusion).recall, 1.0),
            current_smoker: (others > 0 && confusion.gold(label) > 0).then(|| {
                let specificity = 1.0 - ratio(false_smokers as f64, others as f64);
                Observed::new(Measures::of_label(confusion, label).recall, specificity)
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gives_the_papers_odds_ratios() {
        for (sensitivity, expected) in [(1.0, "9.00"), (0.981, "8.85"), (0.793, "7.63")] {
            let odds_ratio = Observed::new(sensitivity, 1.0).odds_ratio.unwrap();
            assert_eq!(format!("{odds_ratio:.2}"), expected);
        }
        assert_eq!(Observed::new(0.0, 1.0).odds_ratio, None);
    }

    #[test]
    fn false_smokers_pull_the_ratio_towards_one() {
        let [current, non] = [Label::CurrentSmoker, Label::NonSmoker];
        let confusion = Confusion::of(&[(current, current, 10), (non, non, 9), (non, current, 1)]);
        // 55% of cases and 19% of controls are called smokers.
        let observed = Bias::new(&confusion).current_smoker.unwrap().odds_ratio.unwrap();
        assert!((observed - (55.0 / 45.0) / (19.0 / 81.0)).abs() < 1e-9);
    }
}
