//! A linear model over binary features, with one scorer for each label against the rest.

use std::{fmt, ops::Add};

use rustc_hash::FxHashMap;

use crate::domain::Label;

const MAX_LABELS: usize = Label::ALL.len();

/// One number for each of a model's labels, then zeros.
type Row = [f32; MAX_LABELS];

#[derive(Debug, thiserror::Error)]
pub enum BadWeights {
    #[error("it needs two or more different labels")]
    Labels,
    #[error("the bias and every feature need one finite number for each label")]
    Numbers,
}

#[derive(Clone, PartialEq)]
pub struct Linear {
    labels: Vec<Label>,
    bias: Row,
    weights: FxHashMap<Box<str>, Row>,
}

/// A score for each of `Label::ALL`: negative infinity for a label that the model never gives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scores(pub [f64; MAX_LABELS]);

impl Scores {
    /// The scores of some labels; the others cannot win.
    pub fn of_labels(scores: impl IntoIterator<Item = (Label, f64)>) -> Self {
        let mut all = [f64::NEG_INFINITY; MAX_LABELS];
        scores.into_iter().for_each(|(label, score)| all[label.index()] = score);
        Self(all)
    }

    pub fn of(&self, label: Label) -> f64 {
        self.0[label.index()]
    }

    /// The label with the highest score. A tie goes to the lower precedence, which claims less.
    pub fn best(&self) -> Label {
        self.best_among(&Label::ALL)
    }

    pub fn best_among(&self, labels: &[Label]) -> Label {
        let order = |a: &Label, b: &Label| self.of(*a).total_cmp(&self.of(*b)).then(b.cmp(a));
        labels.iter().copied().max_by(order).unwrap_or_default()
    }
}

impl Add for Scores {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|at| self.0[at] + other.0[at]))
    }
}

impl Linear {
    /// `bias` and each feature's weights hold one number for each of `labels`.
    pub fn new<F: Into<Box<str>>>(
        labels: Vec<Label>,
        bias: &[f32],
        weights: impl IntoIterator<Item = (F, Vec<f32>)>,
    ) -> Result<Self, BadWeights> {
        let repeats = (1..labels.len()).any(|at| labels[..at].contains(&labels[at]));
        if labels.len() < 2 || repeats {
            return Err(BadWeights::Labels);
        }
        let row = |numbers: &[f32]| {
            if numbers.len() != labels.len() || numbers.iter().any(|number| !number.is_finite()) {
                return Err(BadWeights::Numbers);
            }
            let mut row = Row::default();
            row[..numbers.len()].copy_from_slice(numbers);
            Ok(row)
        };
        let bias = row(bias)?;
        let weights = weights
            .into_iter()
            .map(|(feature, numbers)| Ok((feature.into(), row(&numbers)?)))
            .collect::<Result<_, _>>()?;
        Ok(Self { labels, bias, weights })
    }

    pub fn labels(&self) -> &[Label] {
        &self.labels
    }

    pub fn feature_count(&self) -> usize {
        self.weights.len()
    }

    /// Forgets the features that `keep` refuses.
    pub fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        self.weights.retain(|feature, _| keep(feature));
    }

    /// Whether `feature` has a weight.
    pub fn knows(&self, feature: &str) -> bool {
        self.weights.contains_key(feature)
    }

    /// The sparse dot product. `features` must be distinct; unknown ones count for nothing.
    pub fn scores(&self, features: &[impl AsRef<str>]) -> Scores {
        let mut sums = self.bias.map(f64::from);
        for row in features.iter().filter_map(|feature| self.weights.get(feature.as_ref())) {
            sums.iter_mut().zip(row).for_each(|(sum, weight)| *sum += f64::from(*weight));
        }
        Scores::of_labels(self.labels.iter().copied().zip(sums))
    }

    /// Up to `count` of `features` that speak for `label`, with their weights, strongest first.
    pub fn top_features(
        &self,
        features: &[impl AsRef<str>],
        label: Label,
        count: usize,
    ) -> Vec<(String, f64)> {
        let Some(column) = self.labels.iter().position(|known| *known == label) else {
            return Vec::new();
        };
        let mut top: Vec<(String, f64)> = features
            .iter()
            .filter_map(|feature| self.weights.get_key_value(feature.as_ref()))
            .filter(|(_, row)| row[column] > 0.0)
            .map(|(feature, row)| (feature.to_string(), f64::from(row[column])))
            .collect();
        top.sort_by(|a, b| b.1.total_cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        top.truncate(count);
        top
    }

    pub(super) fn bias(&self) -> &[f32] {
        &self.bias[..self.labels.len()]
    }

    pub(super) fn sorted_weights(&self) -> Vec<(&str, &[f32])> {
        let width = self.labels.len();
        let mut rows: Vec<_> =
            self.weights.iter().map(|(feature, row)| (&**feature, &row[..width])).collect();
        rows.sort_unstable_by_key(|(feature, _)| *feature);
        rows
    }
}

/// Leaves out the features, which are words from a site's notes.
impl fmt::Debug for Linear {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Linear({:?}, {} features)", self.labels, self.weights.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn model() -> Linear {
        let weights = [("quit", vec![-1.0, 2.0]), ("ago", vec![0.0, 0.5]), ("to", vec![3.0, -3.0])];
        Linear::new(vec![Label::CurrentSmoker, Label::PastSmoker], &[0.25, -0.25], weights).unwrap()
    }

    #[test]
    fn scores_are_the_bias_plus_the_weights_of_known_features() {
        let scores = model().scores(&["quit", "ago", "unseen"]);
        assert_eq!(scores.0[..2], [-0.75, 2.25]);
        assert_eq!(scores.of(Label::Unknown), f64::NEG_INFINITY);
        assert_eq!(scores.best(), Label::PastSmoker);
        assert_eq!(scores.best_among(&[Label::Smoker, Label::CurrentSmoker]), Label::CurrentSmoker);
    }

    #[test]
    fn a_tie_goes_to_the_label_that_claims_less() {
        assert_eq!(Scores([1.0, 0.0, 0.0, 1.0, 0.0]).best(), Label::NonSmoker);
    }

    #[test]
    fn top_features_are_those_in_favour_strongest_first() {
        let top = model().top_features(&["ago", "to", "quit"], Label::PastSmoker, 5);
        assert_eq!(top, [("quit".to_owned(), 2.0), ("ago".to_owned(), 0.5)]);
    }
}
