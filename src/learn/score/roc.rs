//! ROC curves, each label against the rest.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::{domain::Label, model::Scores};

#[derive(Debug, Serialize)]
pub struct Roc {
    /// The labels' areas, weighted by their gold rows.
    pub area: f64,
    pub classes: BTreeMap<Label, Curve>,
}

#[derive(Debug, Serialize)]
pub struct Curve {
    pub area: f64,
    /// False and true positive rates, from (0, 0) to (1, 1).
    #[serde(skip)]
    pub points: Vec<[f64; 2]>,
}

impl Roc {
    /// `None` unless the rows have two or more gold labels.
    pub fn new(rows: &[(Label, Scores)]) -> Option<Self> {
        let (mut area, mut classes) = (0.0, BTreeMap::new());
        for label in Label::ALL {
            let positives = rows.iter().filter(|(gold, _)| *gold == label).count();
            if positives > 0 && positives < rows.len() {
                let curve = curve(rows, label, positives);
                area += curve.area * positives as f64;
                classes.insert(label, curve);
            }
        }
        (!classes.is_empty()).then(|| Self { area: area / rows.len() as f64, classes })
    }
}

fn curve(rows: &[(Label, Scores)], label: Label, positives: usize) -> Curve {
    let mut ranked: Vec<(f64, bool)> =
        rows.iter().map(|(gold, scores)| (scores.of(label), *gold == label)).collect();
    ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    let (mut seen, mut hits) = (0, 0);
    let mut points = vec![[0.0, 0.0]];
    // Tied rows make one diagonal step, so their order does not matter.
    for tied in ranked.chunk_by(|a, b| a.0 == b.0) {
        seen += tied.len();
        hits += tied.iter().filter(|(_, positive)| *positive).count();
        let false_rate = (seen - hits) as f64 / (rows.len() - positives) as f64;
        points.push([false_rate, hits as f64 / positives as f64]);
    }
    let area = points.windows(2).map(|p| (p[1][0] - p[0][0]) * (p[0][1] + p[1][1]) / 2.0).sum();
    Curve { area, points }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Label::{CurrentSmoker, NonSmoker};

    #[test]
    fn the_area_is_the_share_of_pairs_in_order_with_ties_as_half() {
        let rows = [(CurrentSmoker, 3.0), (CurrentSmoker, 2.0), (NonSmoker, 2.0), (NonSmoker, 1.0)]
            .map(|(gold, score)| (gold, Scores::of_labels([(CurrentSmoker, score)])));
        let roc = Roc::new(&rows).unwrap();
        assert_eq!(roc.classes[&CurrentSmoker].area, 3.5 / 4.0);
        assert_eq!(roc.classes[&NonSmoker].area, 0.5);
        assert_eq!(roc.area, 0.6875);
        assert!(Roc::new(&rows[..2]).is_none());
    }
}
