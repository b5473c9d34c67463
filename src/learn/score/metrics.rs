//! Precision, recall and F, by label and averaged, with 95% confidence intervals.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Confusion, ratio};
use crate::domain::Label;

const Z_95: f64 = 1.959_964;
const RESAMPLES: usize = 1_000;
/// A larger set is resampled at this size and the spread scaled down to match, to bound the time.
const MAX_RESAMPLE_ROWS: u64 = 5_000;

/// The low and high ends of a 95% confidence interval.
pub type Interval = [f64; 2];

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Measures<T = f64> {
    pub precision: T,
    pub recall: T,
    pub f1: T,
}

impl<T: Copy> Measures<T> {
    pub fn all(&self) -> [T; 3] {
        [self.precision, self.recall, self.f1]
    }
}

impl<T> From<[T; 3]> for Measures<T> {
    fn from([precision, recall, f1]: [T; 3]) -> Self {
        Self { precision, recall, f1 }
    }
}

impl Measures {
    pub fn of_label(confusion: &Confusion, label: Label) -> Self {
        let [right, gold, predicted] = counts(confusion, label).map(|count| count as f64);
        [ratio(right, predicted), ratio(right, gold), ratio(2.0 * right, gold + predicted)].into()
    }

    /// The average with each label weighted by its gold rows, as Caccamisi et al. report it.
    pub fn weighted(confusion: &Confusion) -> Self {
        Self::average(confusion, |label| confusion.gold(label) as f64)
    }

    fn average(confusion: &Confusion, weight: impl Fn(Label) -> f64) -> Self {
        let labels = confusion.labels();
        let total: f64 = labels.iter().map(|&label| weight(label)).sum();
        let term = |label, at: usize| weight(label) * Self::of_label(confusion, label).all()[at];
        [0, 1, 2].map(|at| ratio(labels.iter().map(|&label| term(label, at)).sum(), total)).into()
    }

    fn unweighted(confusion: &Confusion) -> Self {
        Self::average(confusion, |_| 1.0)
    }

    /// The F of precision and recall, which for averages differs from the average F.
    fn harmonic_mean(&self) -> f64 {
        ratio(2.0 * self.precision * self.recall, self.precision + self.recall)
    }
}

fn counts(confusion: &Confusion, label: Label) -> [u64; 3] {
    [confusion.count(label, label), confusion.gold(label), confusion.predicted(label)]
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Estimate {
    #[serde(flatten)]
    pub value: Measures,
    pub ci95: Measures<Interval>,
    /// The number of gold rows.
    pub support: u64,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Macro {
    /// Its `f1` is the mean of the labels' Fs.
    #[serde(flatten)]
    pub estimate: Estimate,
    /// The harmonic mean of macro precision and recall: Sohn and Savova's macro F.
    pub f1_of_means: f64,
    pub f1_of_means_ci95: Interval,
}

#[derive(Debug, Serialize)]
pub struct Metrics {
    pub rows: u64,
    pub accuracy: f64,
    pub accuracy_ci95: Interval,
    pub classes: BTreeMap<Label, Estimate>,
    pub micro: Estimate,
    pub r#macro: Macro,
    pub weighted: Estimate,
    pub confusion: Confusion,
}

impl Metrics {
    pub fn new(confusion: Confusion) -> Self {
        let rows = confusion.total();
        let accuracy = accuracy(&confusion);
        let accuracy_ci95 = wilson(confusion.correct(), rows);
        let bootstrap = Bootstrap::new(&confusion);
        let averaged = |average: fn(&Confusion) -> Measures| Estimate {
            value: average(&confusion),
            ci95: [0, 1, 2].map(|at| bootstrap.interval(|c| average(c).all()[at])).into(),
            support: rows,
        };
        let f1_of_means = |confusion: &Confusion| Measures::unweighted(confusion).harmonic_mean();
        Self {
            rows,
            accuracy,
            accuracy_ci95,
            classes: confusion.labels().into_iter().map(|l| (l, class(&confusion, l))).collect(),
            micro: Estimate {
                value: [accuracy; 3].into(),
                ci95: [accuracy_ci95; 3].into(),
                support: rows,
            },
            r#macro: Macro {
                estimate: averaged(Measures::unweighted),
                f1_of_means: f1_of_means(&confusion),
                f1_of_means_ci95: bootstrap.interval(f1_of_means),
            },
            weighted: averaged(Measures::weighted),
            confusion,
        }
    }
}

pub fn accuracy(confusion: &Confusion) -> f64 {
    ratio(confusion.correct() as f64, confusion.total() as f64)
}

fn class(confusion: &Confusion, label: Label) -> Estimate {
    let [right, gold, predicted] = counts(confusion, label);
    // F is 2J / (1 + J), where J, the share right among rows with the label on either side, is a
    // plain proportion.
    let f1 = wilson(right, gold + predicted - right).map(|j| 2.0 * j / (1.0 + j));
    Estimate {
        value: Measures::of_label(confusion, label),
        ci95: [wilson(right, predicted), wilson(right, gold), f1].into(),
        support: gold,
    }
}

/// Wilson's score interval for a proportion.
pub fn wilson(successes: u64, trials: u64) -> Interval {
    if trials == 0 {
        return [0.0, 1.0];
    }
    score_interval(successes as f64, trials as f64)
}

/// With a continuity correction. The plain interval is too narrow where one or two errors are expected.
pub fn corrected_wilson(successes: u64, trials: u64) -> Interval {
    let shifted = |by: f64| score_interval(successes as f64 + by, trials as f64);
    [
        if successes == 0 { 0.0 } else { shifted(-0.5)[0] },
        if successes == trials { 1.0 } else { shifted(0.5)[1] },
    ]
}

fn score_interval(successes: f64, trials: f64) -> Interval {
    let z2 = Z_95 * Z_95;
    let spread = Z_95 * (successes * (1.0 - successes / trials) + z2 / 4.0).sqrt();
    [-spread, spread].map(|side| ((successes + z2 / 2.0 + side) / (trials + z2)).clamp(0.0, 1.0))
}

/// Seeded resamples of the rows behind a confusion matrix.
struct Bootstrap<'a> {
    original: &'a Confusion,
    resamples: Vec<Confusion>,
    /// Resampled rows over original rows.
    share: f64,
}

impl<'a> Bootstrap<'a> {
    fn new(original: &'a Confusion) -> Self {
        let mut total = 0;
        let mut cell_ends = Vec::new();
        for (gold, predicted, count) in original.cells().filter(|cell| cell.2 > 0) {
            total += count;
            cell_ends.push((total, (gold, predicted)));
        }
        let size = total.min(MAX_RESAMPLE_ROWS);
        let mut random = fastrand::Rng::with_seed(1);
        let mut draw = || {
            let row = random.u64(..total);
            cell_ends[cell_ends.partition_point(|(end, _)| *end <= row)].1
        };
        let resamples = (0..RESAMPLES).map(|_| (0..size).map(|_| draw()).collect()).collect();
        Self { original, resamples, share: ratio(size as f64, total as f64) }
    }

    fn interval(&self, measure: impl Fn(&Confusion) -> f64) -> Interval {
        let mut values: Vec<f64> = self.resamples.iter().map(&measure).collect();
        values.sort_by(f64::total_cmp);
        let (centre, tail) = (measure(self.original), RESAMPLES / 40);
        [values[tail], values[RESAMPLES - 1 - tail]]
            .map(|end| centre + (end - centre) * self.share.sqrt())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Label::{CurrentSmoker, NonSmoker, Smoker};

    fn close(a: Interval, b: Interval, within: f64) -> bool {
        (a[0] - b[0]).abs() < within && (a[1] - b[1]).abs() < within
    }

    #[test]
    fn wilson_intervals_stay_wide_at_the_edges() {
        assert!(close(wilson(81, 263), [0.2553, 0.3662], 1e-4));
        assert!(close(wilson(20, 20), [0.8389, 1.0], 1e-4));
        assert_eq!(wilson(0, 0), [0.0, 1.0]);
    }

    #[test]
    fn the_bootstrap_of_a_proportion_matches_wilson_at_any_size() {
        for (scale, within) in [(50, 0.006), (5_000, 0.0006)] {
            let cells = [(NonSmoker, NonSmoker, 9 * scale), (NonSmoker, Smoker, scale)];
            let metrics = Metrics::new(Confusion::of(&cells));
            assert!(close(metrics.weighted.ci95.recall, metrics.accuracy_ci95, within));
        }
    }

    #[test]
    fn macro_averages_cover_labels_that_occur_on_either_side() {
        let cells = [(CurrentSmoker, CurrentSmoker, 3), (CurrentSmoker, Smoker, 1)];
        let metrics = Metrics::new(Confusion::of(&cells));
        assert_eq!(metrics.r#macro.estimate.value.all(), [0.5, 0.375, 3.0 / 7.0]);
        assert_eq!(metrics.weighted.value.all(), [1.0, 0.75, 6.0 / 7.0]);
    }
}
