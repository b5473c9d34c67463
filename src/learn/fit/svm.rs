//! The linear SVM: hinge loss, a free bias, and each label against the rest.

use linfa_svm::SvmError;
use rayon::prelude::*;

use super::{Dataset, Vocabulary, dense_svm, sparse_svm};
use crate::{
    domain::Label,
    model::{BadWeights, Linear, Scores},
};

/// The penalty on margin errors that both papers use: Weka's default.
pub const DEFAULT_C: f64 = 1.0;

/// Two ways to the same optimum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub enum Solver {
    #[serde(rename = "linfa-svm")]
    Linfa,
    #[serde(rename = "sparse")]
    Sparse,
}

impl Solver {
    pub fn name(self) -> &'static str {
        match self {
            Self::Linfa => "linfa-svm",
            Self::Sparse => "sparse",
        }
    }

    /// linfa-svm where it finishes in about a minute, and the sparse solver above that.
    pub fn for_size(data: &Dataset) -> Self {
        if dense_svm::can_reach(data) { Self::Linfa } else { Self::Sparse }
    }
}

/// Separates one label from the rest.
pub(super) struct Hyperplane {
    pub weights: Vec<f64>,
    pub bias: f64,
}

impl Hyperplane {
    pub fn score(&self, features: &[u32]) -> f64 {
        let mut score = self.bias;
        for &feature in features {
            score += self.weights[feature as usize];
        }
        score
    }

    pub fn add(&mut self, features: &[u32], amount: f64) {
        for &feature in features {
            self.weights[feature as usize] += amount;
        }
    }
}

pub struct Svm {
    planes: Vec<(Label, Hyperplane)>,
}

impl Svm {
    pub fn fit(data: &Dataset, c: f64, solver: Solver) -> Result<Self, SvmError> {
        let packed = sparse_svm::Packed::new(data);
        let plane = |label| match solver {
            Solver::Linfa => dense_svm::fit(data, label, c),
            Solver::Sparse => Ok(packed.fit(label, c)),
        };
        let planes = data.labels().into_par_iter().map(|label| Ok((label, plane(label)?)));
        Ok(Self { planes: planes.collect::<Result<_, SvmError>>()? })
    }

    pub fn scores(&self, features: &[u32]) -> Scores {
        Scores::of_labels(self.planes.iter().map(|(label, plane)| (*label, plane.score(features))))
    }

    /// The model to serve. Weights keep four decimals, which is finer than the solvers'
    /// tolerance, and features that weigh nothing are left out.
    pub fn to_linear(&self, vocabulary: &Vocabulary) -> Result<Linear, BadWeights> {
        let column = |value: &dyn Fn(&Hyperplane) -> f64| -> Vec<f32> {
            // Adding zero turns -0.0 into 0.0.
            let rounded = |plane| ((value(plane) * 1e4).round() / 1e4) as f32 + 0.0;
            self.planes.iter().map(|(_, plane)| rounded(plane)).collect()
        };
        let weights = (vocabulary.names().iter().enumerate())
            .map(|(id, name)| (name.as_str(), column(&|plane| plane.weights[id])))
            .filter(|(_, weights)| weights.iter().any(|&weight| weight != 0.0));
        let labels = self.planes.iter().map(|(label, _)| *label).collect();
        Linear::new(labels, &column(&|plane| plane.bias), weights)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::learn::fit::Row;

    /// Three unbalanced labels with cues of their own, common and rare noise, and some wrong labels.
    fn noisy_rows(seed: u64, count: usize) -> Dataset {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut row = || {
            let class = [0, 0, 0, 1, 1, 2][random.usize(..6)];
            let mut features: Vec<u32> = (0..4).map(|_| random.u32(..40)).collect();
            features.push(class * 4 + random.u32(..4));
            features.push(random.u32(40..200));
            features.sort_unstable();
            features.dedup();
            let class = if random.u32(..10) == 0 { random.u32(..3) } else { class };
            Row { features, label: Label::ALL[class as usize], weight: 1 }
        };
        Dataset { rows: (0..count).map(|_| row()).collect(), width: 200 }
    }

    fn assert_same_scores(a: &Svm, b: &Svm) {
        for row in noisy_rows(99, 200).rows {
            let (a, b) = (a.scores(&row.features), b.scores(&row.features));
            assert!((0..3).all(|at| (a.0[at] - b.0[at]).abs() < 0.02), "{a:?} {b:?}");
        }
    }

    #[test]
    fn the_sparse_solver_agrees_with_linfa_svm() {
        for (seed, c) in [(1, 1.0), (2, 0.3), (3, 3.0)] {
            let data = noisy_rows(seed, 150);
            let [linfa, sparse] =
                [Solver::Linfa, Solver::Sparse].map(|solver| Svm::fit(&data, c, solver).unwrap());
            assert_same_scores(&linfa, &sparse);
        }
    }

    #[test]
    fn a_weight_counts_as_copies_of_the_row() {
        let (mut weighted, mut copied) = (noisy_rows(4, 100), noisy_rows(4, 100));
        for row in &mut weighted.rows[..30] {
            copied.rows.extend([row.clone(), row.clone()]);
            row.weight = 3;
        }
        let fit = |data| Svm::fit(data, DEFAULT_C, Solver::Sparse).unwrap();
        assert_same_scores(&fit(&weighted), &fit(&copied));
    }
}
