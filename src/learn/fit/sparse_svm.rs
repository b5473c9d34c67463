//! Dual coordinate descent with shrinking, the method of Hsieh et al. (ICML 2008). A pass takes
//! time in proportion to the features present, and there is no kernel to store.
//!
//! That method penalises the bias like any weight, whereas linfa-svm and Weka leave it free, which
//! in the dual is the constraint Σ αy = 0. The method of multipliers meets the constraint here, so
//! that both solvers have one optimum.

use super::{Dataset, svm::Hyperplane};
use crate::domain::Label;

/// How far a row's margin, or Σ αy, may be from optimal at the end.
const TOLERANCE: f64 = 1e-3;
/// Bounds the time that contradictory labels can take: as much work as this many full passes.
const MAX_PASSES: usize = 300;
/// Small inputs get at least this many row visits, which take well under a second.
const MIN_VISITS: usize = 5_000_000;

pub fn fit(data: &Dataset, label: Label, c: f64) -> Hyperplane {
    let count = data.rows.len();
    let mut descent = Descent {
        data,
        label,
        c,
        plane: Hyperplane { weights: vec![0.0; data.width], bias: 0.0 },
        alphas: vec![0.0; count],
        imbalance: 0.0,
    };
    let mut random = fastrand::Rng::with_seed(1);
    let mut visits_left = (MAX_PASSES * count).max(MIN_VISITS);
    let mut active: Vec<usize> = (0..count).collect();
    let mut slack = f64::INFINITY;
    // Tightening by stages brings back, early on, any row that was set aside by mistake.
    let mut target = 1.0;
    while visits_left > 0 {
        visits_left = visits_left.saturating_sub(active.len().max(1));
        let saw_every_row = active.len() == count;
        random.shuffle(&mut active);
        let violation = descent.pass(&mut active, slack).max(descent.imbalance.abs());
        if saw_every_row && violation <= TOLERANCE {
            break;
        }
        // The multiplier step.
        descent.plane.bias += descent.imbalance;
        slack = violation;
        if violation <= target {
            target = (violation / 4.0).max(TOLERANCE);
            active = (0..count).collect();
        }
    }
    descent.plane
}

struct Descent<'a> {
    data: &'a Dataset,
    label: Label,
    c: f64,
    plane: Hyperplane,
    alphas: Vec<f64>,
    /// Σ αy.
    imbalance: f64,
}

impl Descent<'_> {
    /// Optimises each active row's α in turn, and returns the largest violation met. Sets aside
    /// the rows that a gradient of more than `slack` holds at a bound.
    fn pass(&mut self, active: &mut Vec<usize>, slack: f64) -> f64 {
        let mut violation: f64 = 0.0;
        active.retain(|&at| {
            let row = &self.data.rows[at];
            let (alpha, bound) = (self.alphas[at], self.c * row.weight as f64);
            let sign = if row.label == self.label { 1.0 } else { -1.0 };
            let gradient = sign * self.plane.score(&row.features) - 1.0;
            if (alpha == 0.0 && gradient >= 0.0) || (alpha == bound && gradient <= 0.0) {
                return gradient.abs() <= slack;
            }
            violation = violation.max(gradient.abs());
            let squared_norm = (row.features.len() + 1) as f64;
            self.alphas[at] = (alpha - gradient / squared_norm).clamp(0.0, bound);
            let step = sign * (self.alphas[at] - alpha);
            self.plane.add(&row.features, step);
            self.plane.bias += step;
            self.imbalance += step;
            true
        });
        violation
    }
}
