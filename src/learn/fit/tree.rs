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

#[derive(Default)]
struct Node {
    tally: Tally,
    /// The feature tested, and the child for rows that have it. The other child is next to that.
    test: Option<(u32, usize)>,
}

impl Tree {
    pub fn fit(data: &Dataset) -> Self {
        let mut nodes = vec![Node::default()];
        let mut scratch = vec![Tally::default(); data.width];
        let mut open: Vec<(usize, Vec<&Row>)> = vec![(0, data.rows.iter().collect())];
        while let Some((at, rows)) = open.pop() {
            rows.iter().for_each(|row| nodes[at].tally[row.label.index()] += row.weight);
            let Some(feature) = best_test(&rows, &nodes[at].tally, &mut scratch) else { continue };
            let (with, without) = rows.into_iter().partition(|row| has(&row.features, feature));
            let child = nodes.len();
            nodes[at].test = Some((feature, child));
            nodes.extend([Node::default(), Node::default()]);
            open.extend([(child, with), (child + 1, without)]);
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

/// The feature with the best gain ratio among those with at least the average gain.
/// `scratch` is all zeros before and after.
fn best_test(rows: &[&Row], tally: &Tally, scratch: &mut [Tally]) -> Option<u32> {
    let before = bits(tally);
    if before == 0.0 {
        return None;
    }
    let mut present = Vec::new();
    for row in rows {
        for &feature in &row.features {
            let with = &mut scratch[feature as usize];
            if *with == Tally::default() {
                present.push(feature);
            }
            with[row.label.index()] += row.weight;
        }
    }
    let mut candidates = Vec::new();
    for feature in present {
        let split = Split::new(tally, &std::mem::take(&mut scratch[feature as usize]));
        if split.sizes().iter().all(|&size| size >= MIN_LEAF_ROWS) {
            let gain = before - split.bits();
            candidates.push((feature, gain, gain / bits(&split.sizes())));
        }
    }
    const ROUNDING: f64 = 1e-6;
    let average = candidates.iter().map(|(_, gain, _)| gain).sum::<f64>() / candidates.len() as f64;
    candidates
        .into_iter()
        .filter(|&(_, gain, _)| gain > ROUNDING && gain >= average - ROUNDING)
        .max_by(|(.., a), (.., b)| a.total_cmp(b))
        .map(|(feature, ..)| feature)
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
