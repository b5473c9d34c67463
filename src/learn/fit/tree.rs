//! A decision tree in the manner of C4.5: splits by gain ratio, then pessimistic pruning.
//!
//! Trees on words grow thousands of levels deep, so nothing here recurses.

use super::{
    Dataset, Row, Tally,
    selection::{Split, bits},
};
use crate::model::Scores;

const MIN_LEAF_ROWS: u64 = 2;
/// C4.5's pruning confidence, and the normal deviate with that upper tail.
const CONFIDENCE: f64 = 0.25;
const CONFIDENCE_Z: f64 = 0.674_49;

pub struct Tree {
    /// The root is first, and children follow their parent.
    nodes: Vec<Node>,
}

struct Node {
    tally: Tally,
    /// The feature tested, and the child for rows that have it. The other child is next to that.
    test: Option<(u32, usize)>,
}

impl Tree {
    pub fn fit(data: &Dataset) -> Self {
        let mut nodes = vec![Node { tally: data.tally(), test: None }];
        let features = (0..).zip(data.feature_tallies()).collect();
        let mut open = vec![(0, Branch { rows: data.rows.iter().collect(), features })];
        let mut scratch = vec![Tally::default(); data.width];
        while let Some((at, mut branch)) = open.pop() {
            let Some((feature, split)) = branch.best_test(&nodes[at].tally) else { continue };
            let child = nodes.len();
            nodes[at].test = Some((feature, child));
            nodes.extend([split.with, split.without].map(|tally| Node { tally, test: None }));
            let [with, without] = branch.divide(feature, &mut scratch);
            open.extend([(child + 1, without), (child, with)]);
        }
        prune(&mut nodes);
        Self { nodes }
    }

    /// Each label's smoothed share of the leaf that `features` reach.
    pub fn scores(&self, features: &[u32]) -> Scores {
        let mut node = &self.nodes[0];
        while let Some((feature, child)) = node.test {
            node = &self.nodes[child + usize::from(!has(features, feature))];
        }
        let smoothed = node.tally.map(|count| count as f64 + 1.0);
        Scores(smoothed.map(|count| count / smoothed.iter().sum::<f64>()))
    }
}

fn has(features: &[u32], feature: u32) -> bool {
    features.binary_search(&feature).is_ok()
}

/// What is needed to grow a node further.
struct Branch<'a> {
    rows: Vec<&'a Row>,
    /// The features that may yet be tested, each with the tally of the rows that have it.
    features: Vec<(u32, Tally)>,
}

impl Branch<'_> {
    /// The feature with the best gain ratio among those with at least the average gain.
    fn best_test(&mut self, tally: &Tally) -> Option<(u32, Split)> {
        const ROUNDING: f64 = 1e-6;
        let before = bits(tally);
        if before == 0.0 {
            return None;
        }
        let split = |with: &Tally| Split::new(tally, with);
        self.features.retain(|(_, with)| split(with).sizes().iter().all(|&n| n >= MIN_LEAF_ROWS));
        let gains: Vec<f64> =
            self.features.iter().map(|(_, with)| before - split(with).bits()).collect();
        let average = gains.iter().sum::<f64>() / gains.len() as f64;
        (self.features.iter().zip(gains))
            .filter(|&(_, gain)| gain > ROUNDING && gain >= average - ROUNDING)
            .map(|((feature, with), gain)| (gain / bits(&split(with).sizes()), feature, with))
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, &feature, with)| (feature, split(with)))
    }

    /// The branches with and without `feature`. A word is in few rows, so those are counted and
    /// the others follow by subtraction. `scratch` is all zeros before and after.
    fn divide(mut self, feature: u32, scratch: &mut [Tally]) -> [Self; 2] {
        let rows: Vec<&Row> = self.rows.extract_if(.., |row| has(&row.features, feature)).collect();
        let mut present = Vec::new();
        for row in &rows {
            for &id in &row.features {
                if scratch[id as usize] == Tally::default() {
                    present.push(id);
                }
                scratch[id as usize][row.label.index()] += row.weight;
            }
        }
        present.sort_unstable();
        let features: Vec<_> =
            present.into_iter().map(|id| (id, std::mem::take(&mut scratch[id as usize]))).collect();
        for (id, moved) in &features {
            if let Ok(at) = self.features.binary_search_by_key(id, |(id, _)| *id) {
                self.features[at].1 = Split::new(&self.features[at].1, moved).without;
            }
        }
        [Self { rows, features }, self]
    }
}

/// Makes a leaf of each subtree that is not expected to err less than a leaf would.
fn prune(nodes: &mut [Node]) {
    let mut errors: Vec<f64> = nodes.iter().map(|node| expected_errors(&node.tally)).collect();
    for (at, node) in nodes.iter_mut().enumerate().rev() {
        let Some((_, child)) = node.test else { continue };
        let as_subtree = errors[child] + errors[child + 1];
        if as_subtree < errors[at] {
            errors[at] = as_subtree;
        } else {
            node.test = None;
        }
    }
}

/// The upper confidence limit of the errors in a leaf.
fn expected_errors(tally: &Tally) -> f64 {
    let rows = tally.iter().sum::<u64>() as f64;
    let wrong = rows - tally.iter().copied().max().unwrap_or_default() as f64;
    if wrong == 0.0 {
        return rows * (1.0 - CONFIDENCE.powf(1.0 / rows));
    }
    let (wrong, z) = (wrong + 0.5, CONFIDENCE_Z);
    let spread = z * (wrong * (1.0 - wrong / rows) + z * z / 4.0).sqrt();
    rows * (wrong + z * z / 2.0 + spread) / (rows + z * z)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Label::{CurrentSmoker, NonSmoker, Unknown};

    #[test]
    fn learns_a_feature_that_reverses_another() {
        let cases = [(&[0][..], CurrentSmoker, 20), (&[0, 1], NonSmoker, 9), (&[1], Unknown, 5)];
        let tree = Tree::fit(&Dataset::of(&cases));
        for (features, label, _) in cases {
            assert_eq!(tree.scores(features).best(), label);
        }
    }

    #[test]
    fn a_split_that_only_fits_noise_is_pruned() {
        let tree = Tree::fit(&Dataset::of(&[
            (&[], CurrentSmoker, 20),
            (&[], NonSmoker, 8),
            (&[0], CurrentSmoker, 2),
            (&[0], NonSmoker, 2),
        ]));
        assert_eq!(tree.nodes.len(), 3, "the split was grown");
        assert_eq!(tree.scores(&[0]), tree.scores(&[]));
    }
}
