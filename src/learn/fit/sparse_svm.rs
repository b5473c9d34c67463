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
/// After this many visits to rows, which a few thousand rows do not need, the last decimals cost
/// more than they are worth, and the looser tolerance will do.
const PATIENT_VISITS: usize = 3_000_000;
const LOOSE_TOLERANCE: f64 = 0.05;
/// Bounds the time that contradictory labels can take, in further passes over all rows.
const MAX_PASSES: usize = 300;

/// The rows, laid out to stay in the processor's cache. Most features occur in one row only. The
/// weight of such a private feature is that row's αy, so it needs no storage while fitting.
pub struct Packed<'a> {
    data: &'a Dataset,
    /// Every row's shared features, renumbered from 0, end to end.
    shared: Vec<u32>,
    shared_width: usize,
    /// Where each row starts in `shared`, and then its length.
    starts: Vec<usize>,
}

/// One row's term of the dual problem.
struct Term<'a> {
    row: u32,
    private_features: u32,
    shared: &'a [u32],
    sign: f64,
    bound: f64,
    alpha: f64,
}

impl<'a> Packed<'a> {
    pub fn new(data: &'a Dataset) -> Self {
        let mut rows_with = vec![0_u32; data.width];
        data.rows.iter().flat_map(|row| &row.features).for_each(|&id| rows_with[id as usize] += 1);
        let mut next_id = 0..;
        let ids: Vec<Option<u32>> = rows_with
            .into_iter()
            .map(|rows| if rows > 1 { next_id.next() } else { None })
            .collect();
        let (mut shared, mut starts) = (Vec::new(), vec![0]);
        for row in &data.rows {
            shared.extend(row.features.iter().filter_map(|&id| ids[id as usize]));
            starts.push(shared.len());
        }
        Self { data, shared, shared_width: next_id.start as usize, starts }
    }

    pub fn fit(&self, label: Label, c: f64) -> Hyperplane {
        let term = |(at, row): (usize, &super::Row)| {
            let shared = &self.shared[self.starts[at]..self.starts[at + 1]];
            Term {
                row: at as u32,
                private_features: (row.features.len() - shared.len()) as u32,
                shared,
                sign: if row.label == label { 1.0 } else { -1.0 },
                bound: c * row.weight as f64,
                alpha: 0.0,
            }
        };
        let mut terms: Vec<Term> = self.data.rows.iter().enumerate().map(term).collect();
        let bias = solve(&mut terms, self.shared_width);
        let mut plane = Hyperplane { weights: vec![0.0; self.data.width], bias };
        for term in terms {
            plane.add(&self.data.rows[term.row as usize].features, term.sign * term.alpha);
        }
        plane
    }
}

/// Sets each term's α, and returns the bias.
fn solve(terms: &mut [Term], width: usize) -> f64 {
    let mut plane = Hyperplane { weights: vec![0.0; width], bias: 0.0 };
    let mut random = fastrand::Rng::with_seed(1);
    // Σ αy.
    let mut imbalance = 0.0;
    let (mut visits, mut active) = (0, terms.len());
    // A row that a gradient of more than this holds at a bound is set aside.
    let mut slack = f64::INFINITY;
    // Tightening by stages brings back, early on, any row that was set aside by mistake.
    let mut target = 1.0;
    while visits < PATIENT_VISITS + MAX_PASSES * terms.len() {
        visits += active.max(1);
        let sees_every_row = active == terms.len();
        random.shuffle(&mut terms[..active]);
        let (mut violation, mut kept) = (0.0_f64, 0);
        for at in 0..active {
            let term = &mut terms[at];
            let gradient = term.gradient(&plane);
            if !term.is_held_by(gradient) {
                violation = violation.max(gradient.abs());
                imbalance += term.descend(gradient, &mut plane);
            } else if gradient.abs() > slack {
                continue;
            }
            terms.swap(kept, at);
            kept += 1;
        }
        violation = violation.max(imbalance.abs());
        let tolerance = if visits < PATIENT_VISITS { TOLERANCE } else { LOOSE_TOLERANCE };
        if sees_every_row && violation <= tolerance {
            break;
        }
        // The multiplier step.
        plane.bias += imbalance;
        (active, slack) = (kept, violation);
        if violation <= tolerance.max(target) {
            (active, target) = (terms.len(), violation / 4.0);
        }
    }
    plane.bias
}

impl Term<'_> {
    fn gradient(&self, plane: &Hyperplane) -> f64 {
        self.sign * plane.score(self.shared) + self.alpha * f64::from(self.private_features) - 1.0
    }

    fn is_held_by(&self, gradient: f64) -> bool {
        (self.alpha == 0.0 && gradient >= 0.0) || (self.alpha == self.bound && gradient <= 0.0)
    }

    /// Moves α to its best value with the others fixed, and returns the change in αy.
    fn descend(&mut self, gradient: f64, plane: &mut Hyperplane) -> f64 {
        let squared_norm = (self.shared.len() + self.private_features as usize + 1) as f64;
        let alpha = (self.alpha - gradient / squared_norm).clamp(0.0, self.bound);
        let step = self.sign * (alpha - self.alpha);
        self.alpha = alpha;
        plane.add(self.shared, step);
        plane.bias += step;
        step
    }
}
