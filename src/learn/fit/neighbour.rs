//! The nearest neighbour by Euclidean distance, found exactly through an inverted index.

use super::{Dataset, Tally};
use crate::model::Scores;

pub struct NearestNeighbour<'a> {
    data: &'a Dataset,
    /// For each feature, the rows that have it.
    postings: Vec<Vec<u32>>,
    lengths: Vec<i32>,
}

impl<'a> NearestNeighbour<'a> {
    pub fn fit(data: &'a Dataset) -> Self {
        let mut postings = vec![Vec::new(); data.width];
        for (at, row) in data.rows.iter().enumerate() {
            row.features.iter().for_each(|&feature| postings[feature as usize].push(at as u32));
        }
        let lengths = data.rows.iter().map(|row| row.features.len() as i32).collect();
        Self { data, postings, lengths }
    }

    /// Each label's share of the rows that tie for nearest.
    pub fn scores(&self, features: &[u32]) -> Scores {
        // The squared distance is |row| + |query| - 2 × shared, and |query| is the same for all.
        let mut distances = self.lengths.clone();
        for &feature in features {
            self.postings[feature as usize].iter().for_each(|&at| distances[at as usize] -= 2);
        }
        let nearest = distances.iter().copied().min().unwrap_or_default();
        let mut votes = Tally::default();
        for (row, _) in self.data.rows.iter().zip(distances).filter(|pair| pair.1 == nearest) {
            votes[row.label.index()] += row.weight;
        }
        let total: u64 = votes.iter().sum();
        Scores(votes.map(|count| count as f64 / total as f64))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Label;

    #[test]
    fn the_nearest_row_decides_and_ties_vote_by_weight() {
        let data = Dataset::of(&[
            (&[0, 1, 2, 3, 4], Label::PastSmoker, 9),
            (&[0], Label::CurrentSmoker, 3),
            (&[1], Label::NonSmoker, 1),
        ]);
        let model = NearestNeighbour::fit(&data);
        assert_eq!(model.scores(&[1, 2]).best(), Label::NonSmoker);
        assert_eq!(model.scores(&[0, 1]).0, [0.75, 0.0, 0.0, 0.25, 0.0]);
        assert_eq!(model.scores(&[0, 1, 2, 3]).best(), Label::PastSmoker);
    }
}
