//! Multinomial naive Bayes on binary features, with add-one smoothing.

use super::{Dataset, Tally};
use crate::{domain::Label, model::Scores};

pub struct NaiveBayes {
    rows: Tally,
    by_feature: Vec<Tally>,
    /// For each label, the smoothed count of all its features.
    totals: Tally,
}

impl NaiveBayes {
    pub fn fit(data: &Dataset) -> Self {
        let by_feature = data.feature_tallies();
        let mut totals = Tally::default();
        // A feature that selection removed occurs in no row, and takes no share of the smoothing.
        for tally in by_feature.iter().filter(|tally| **tally != Tally::default()) {
            totals.iter_mut().zip(tally).for_each(|(total, count)| *total += count + 1);
        }
        Self { rows: data.tally(), by_feature, totals }
    }

    /// The logarithm of each label's posterior probability.
    pub fn scores(&self, features: &[u32]) -> Scores {
        let joint = Label::ALL.map(Label::index).map(|at| {
            let share = |&feature: &u32| {
                (self.by_feature[feature as usize][at] + 1) as f64 / self.totals[at] as f64
            };
            (self.rows[at] as f64).ln() + features.iter().map(share).map(f64::ln).sum::<f64>()
        });
        let highest = joint.into_iter().fold(f64::NEG_INFINITY, f64::max);
        let evidence = highest + joint.iter().map(|log| (log - highest).exp()).sum::<f64>().ln();
        Scores(joint.map(|log| log - evidence))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gives_the_posterior_worked_out_on_paper() {
        let data = Dataset::of(&[(&[0, 1], Label::CurrentSmoker, 3), (&[1], Label::NonSmoker, 1)]);
        // 3/4 × 4/8 against 1/4 × 1/3.
        let scores = NaiveBayes::fit(&data).scores(&[0]);
        assert!((scores.of(Label::CurrentSmoker).exp() - 9.0 / 11.0).abs() < 1e-12);
        assert_eq!(scores.of(Label::Unknown), f64::NEG_INFINITY);
    }
}
