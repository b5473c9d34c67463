use serde::{Serialize, Serializer};

use crate::domain::Label;

/// Counts of rows by gold and predicted label.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Confusion([[u64; Label::ALL.len()]; Label::ALL.len()]);

impl Confusion {
    pub fn add(&mut self, gold: Label, predicted: Label) {
        self.0[gold.index()][predicted.index()] += 1;
    }

    pub fn count(&self, gold: Label, predicted: Label) -> u64 {
        self.0[gold.index()][predicted.index()]
    }

    pub fn gold(&self, label: Label) -> u64 {
        self.0[label.index()].iter().sum()
    }

    pub fn predicted(&self, label: Label) -> u64 {
        self.0.iter().map(|row| row[label.index()]).sum()
    }

    pub fn correct(&self) -> u64 {
        Label::ALL.into_iter().map(|label| self.count(label, label)).sum()
    }

    pub fn total(&self) -> u64 {
        self.0.iter().flatten().sum()
    }

    /// The labels that occur as gold or as a prediction.
    pub fn labels(&self) -> Vec<Label> {
        Label::ALL.into_iter().filter(|&l| self.gold(l) + self.predicted(l) > 0).collect()
    }

    /// Every gold label, predicted label and count.
    pub fn cells(&self) -> impl Iterator<Item = (Label, Label, u64)> {
        Label::ALL.into_iter().flat_map(move |gold| {
            Label::ALL.map(|predicted| (gold, predicted, self.count(gold, predicted)))
        })
    }
}

impl FromIterator<(Label, Label)> for Confusion {
    fn from_iter<I: IntoIterator<Item = (Label, Label)>>(pairs: I) -> Self {
        let mut confusion = Self::default();
        pairs.into_iter().for_each(|(gold, predicted)| confusion.add(gold, predicted));
        confusion
    }
}

/// As `{gold: {predicted: count}}`.
impl Serialize for Confusion {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let labels = self.labels();
        serializer.collect_map(labels.iter().map(|&gold| {
            let row = labels.iter().map(|&predicted| (predicted, self.count(gold, predicted)));
            (gold, row.collect::<std::collections::BTreeMap<_, _>>())
        }))
    }
}

#[cfg(test)]
impl Confusion {
    pub fn of(cells: &[(Label, Label, usize)]) -> Self {
        cells.iter().flat_map(|&(gold, predicted, count)| vec![(gold, predicted); count]).collect()
    }
}
