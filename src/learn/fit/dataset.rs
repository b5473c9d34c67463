//! Labelled examples as sparse binary rows.

use rustc_hash::FxHashMap;

use crate::{domain::Label, model::Scores};

/// A count for each of `Label::ALL`.
pub type Tally = [u64; Label::ALL.len()];

/// Collects examples, and merges those with the same features.
#[derive(Default)]
pub struct Examples {
    ids: FxHashMap<String, u32>,
    votes: FxHashMap<Vec<u32>, Tally>,
}

impl Examples {
    /// Adds `count` occurrences of an example. `features` must be distinct.
    pub fn add(&mut self, features: Vec<String>, label: Label, count: u64) {
        let mut row = Vec::with_capacity(features.len());
        for feature in features {
            let next = self.ids.len() as u32;
            row.push(*self.ids.entry(feature).or_insert(next));
        }
        row.sort_unstable();
        self.votes.entry(row).or_default()[label.index()] += count;
    }

    /// How many of the merged rows were given more than one label.
    pub fn conflicts(&self) -> usize {
        self.votes.values().filter(|votes| votes.iter().filter(|&&n| n > 0).count() > 1).count()
    }

    /// One row for each set of features, with its commonest label and that label's count.
    /// Features and rows are sorted, so the order of a file's lines does not change the model.
    pub fn finish(self) -> (Vocabulary, Dataset) {
        let mut names: Vec<(String, u32)> = self.ids.into_iter().collect();
        names.sort_unstable();
        let mut renumbered = vec![0; names.len()];
        for (new, (_, old)) in names.iter().enumerate() {
            renumbered[*old as usize] = new as u32;
        }
        let mut rows = Vec::with_capacity(self.votes.len());
        for (mut features, votes) in self.votes {
            features.iter_mut().for_each(|id| *id = renumbered[*id as usize]);
            features.sort_unstable();
            let label = Scores(votes.map(|n| n as f64)).best();
            rows.push(Row { features, label, weight: votes[label.index()] });
        }
        rows.sort_unstable_by(|a, b| a.features.cmp(&b.features));
        let width = names.len();
        (Vocabulary(names.into_iter().map(|(name, _)| name).collect()), Dataset { rows, width })
    }
}

/// Feature names in sorted order; a feature's id is its position.
pub struct Vocabulary(Vec<String>);

impl Vocabulary {
    /// `names` are sorted and distinct.
    pub fn of(names: impl Iterator<Item = String>) -> Self {
        Self(names.collect())
    }

    pub fn names(&self) -> &[String] {
        &self.0
    }

    /// The sorted ids of those `features` that training saw.
    pub fn encode(&self, features: &[String]) -> Vec<u32> {
        let known = features.iter().filter_map(|feature| self.0.binary_search(feature).ok());
        let mut ids: Vec<u32> = known.map(|id| id as u32).collect();
        ids.sort_unstable();
        ids
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// Sorted ids.
    pub features: Vec<u32>,
    pub label: Label,
    /// The row counts as this many copies of itself.
    pub weight: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Dataset {
    pub rows: Vec<Row>,
    /// Every feature id is below this.
    pub width: usize,
}

impl Dataset {
    /// Each row counts once, however often it occurred.
    pub fn without_frequency(mut self) -> Self {
        self.rows.iter_mut().for_each(|row| row.weight = 1);
        self
    }

    pub fn tally(&self) -> Tally {
        let mut tally = Tally::default();
        self.rows.iter().for_each(|row| tally[row.label.index()] += row.weight);
        tally
    }

    /// For each feature, the tally of the rows that have it.
    pub fn feature_tallies(&self) -> Vec<Tally> {
        let mut tallies = vec![Tally::default(); self.width];
        for row in &self.rows {
            for &feature in &row.features {
                tallies[feature as usize][row.label.index()] += row.weight;
            }
        }
        tallies
    }

    /// The labels that occur, in the order of `Label::ALL`.
    pub fn labels(&self) -> Vec<Label> {
        let tally = self.tally();
        Label::ALL.into_iter().filter(|label| tally[label.index()] > 0).collect()
    }
}

#[cfg(test)]
impl Dataset {
    pub fn of(rows: &[(&[u32], Label, u64)]) -> Self {
        let width = rows.iter().flat_map(|row| row.0).max().map_or(0, |&id| id as usize + 1);
        let rows =
            rows.iter().map(|&(ids, label, weight)| Row { features: ids.into(), label, weight });
        Self { rows: rows.collect(), width }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeats_merge_under_their_commonest_label_in_any_order() {
        let mut lines = [
            ("no", Label::NonSmoker),
            ("yes daily", Label::CurrentSmoker),
            ("no", Label::CurrentSmoker),
            ("no", Label::NonSmoker),
        ];
        for _ in 0..lines.len() {
            lines.rotate_left(1);
            let mut examples = Examples::default();
            for (text, label) in lines {
                examples.add(text.split(' ').map(Into::into).collect(), label, 1);
            }
            assert_eq!(examples.conflicts(), 1);
            let (vocabulary, data) = examples.finish();
            assert_eq!(vocabulary.encode(&["yes".into(), "new".into(), "no".into()]), [1, 2]);
            let expected = [(&[0, 2][..], Label::CurrentSmoker, 1), (&[1], Label::NonSmoker, 2)];
            assert_eq!(data, Dataset::of(&expected));
        }
    }
}
