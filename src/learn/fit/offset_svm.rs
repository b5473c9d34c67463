//! An SVM whose scores add to another model's. Each demand is a hinge loss on the gap between two
//! labels' scores, as in the multi-class SVM of Weston and Watkins, and there is no bias, so a text
//! with none of the features keeps its scores.

use crate::{domain::Label, model::Scores};

const TOLERANCE: f64 = 0.01;
const MOST_PASSES: usize = 60;

/// On a text with these features, `winner` must lead `loser` by a margin of one.
pub struct Demand<'a> {
    pub features: &'a [u32],
    pub winner: Label,
    pub loser: Label,
    /// The lead that the other model already gives.
    pub lead: f64,
    /// The penalty for each unit that it falls short.
    pub penalty: f64,
}

/// Each feature's weight for each of `Label::ALL`.
pub struct Weights(pub Vec<[f64; Label::ALL.len()]>);

impl Weights {
    pub fn none(width: usize) -> Self {
        Self(vec![Default::default(); width])
    }

    pub fn scores(&self, features: &[u32]) -> Scores {
        let rows = features.iter().map(|&feature| Scores(self.0[feature as usize]));
        rows.fold(Scores(Default::default()), |sum, row| sum + row)
    }

    /// Coordinate descent on the dual problem.
    pub fn fit(demands: &[Demand], width: usize) -> Self {
        let mut weights = Self::none(width);
        let useful = demands.iter().filter(|demand| !demand.features.is_empty());
        let mut terms: Vec<(&Demand, f64)> = useful.map(|demand| (demand, 0.0)).collect();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..MOST_PASSES {
            random.shuffle(&mut terms);
            let largest = terms.iter_mut().map(|(demand, alpha)| weights.descend(demand, alpha));
            if largest.fold(0.0, f64::max) < TOLERANCE {
                break;
            }
        }
        weights
    }

    /// Moves `alpha` to its best value with the others fixed, and says how far the lead moved.
    fn descend(&mut self, demand: &Demand, alpha: &mut f64) -> f64 {
        let (winner, loser) = (demand.winner.index(), demand.loser.index());
        let rows = demand.features.iter().map(|&feature| &self.0[feature as usize]);
        let lead = demand.lead + rows.map(|row| row[winner] - row[loser]).sum::<f64>();
        let squared_norm = 2.0 * demand.features.len() as f64;
        let step = (*alpha + (1.0 - lead) / squared_norm).clamp(0.0, demand.penalty) - *alpha;
        *alpha += step;
        for &feature in demand.features.iter().filter(|_| step != 0.0) {
            self.0[feature as usize][winner] += step;
            self.0[feature as usize][loser] -= step;
        }
        step.abs() * squared_norm
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_other_model_gets_wrong_is_given_weight() {
        let demand = |features, lead| Demand {
            features,
            winner: Label::PastSmoker,
            loser: Label::Unknown,
            lead,
            penalty: 10.0,
        };
        let weights = Weights::fit(&[demand(&[0, 1], -3.0), demand(&[2], 2.0)], 3);
        assert_eq!(weights.scores(&[0, 1]).0, [0.0, 2.0, 0.0, 0.0, -2.0]);
        assert_eq!(weights.scores(&[2]).0, [0.0; 5]);
    }
}
