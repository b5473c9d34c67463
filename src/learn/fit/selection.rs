//! Information gain, and the selection of features by it.

use std::sync::LazyLock;

use super::{Dataset, Tally};

/// The rows with and without a feature.
pub(super) struct Split {
    pub with: Tally,
    pub without: Tally,
}

impl Split {
    pub fn new(all: &Tally, with: &Tally) -> Self {
        Self { with: *with, without: std::array::from_fn(|at| all[at] - with[at]) }
    }

    /// The bits still needed to name every row's label once its side is known.
    pub fn bits(&self) -> f64 {
        bits(&self.with) + bits(&self.without)
    }

    pub fn sizes(&self) -> [u64; 2] {
        [self.with.iter().sum(), self.without.iter().sum()]
    }
}

/// The entropy of `counts` times their sum.
pub(super) fn bits(counts: &[u64]) -> f64 {
    // A tree asks this millions of times, mostly of small counts.
    static SMALL: LazyLock<Vec<f64>> = LazyLock::new(|| (0..1 << 16).map(n_log_n).collect());
    fn n_log_n(count: u64) -> f64 {
        count as f64 * (count.max(1) as f64).log2()
    }
    let small = SMALL.as_slice();
    let term = |count: u64| small.get(count as usize).copied().unwrap_or_else(|| n_log_n(count));
    term(counts.iter().sum()) - counts.iter().copied().map(term).sum::<f64>()
}

/// For each feature, whether it is informative. Chance gives nearly every feature some gain, so
/// the gain must pay for describing the split: the test of Fayyad and Irani (1993).
pub fn informative_features(data: &Dataset) -> Vec<bool> {
    let all = data.tally();
    let labels_in = |tally: &Tally| tally.iter().filter(|&&count| count > 0).count() as f64;
    let table_bits =
        |tally: &Tally| labels_in(tally) * bits(tally) / tally.iter().sum::<u64>().max(1) as f64;
    let fixed_price = (3f64.powf(labels_in(&all)) - 2.0).log2() - table_bits(&all);
    let pays = |with: &Tally| {
        let split = Split::new(&all, with);
        let price = fixed_price + table_bits(&split.with) + table_bits(&split.without);
        bits(&all) - split.bits() > price
    };
    data.feature_tallies().iter().map(pays).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Label::{CurrentSmoker, NonSmoker};

    #[test]
    fn a_fair_coin_takes_a_bit_a_toss() {
        assert_eq!(bits(&[4, 4, 0]), 8.0);
        assert_eq!(bits(&[8, 0]), 0.0);
    }

    #[test]
    fn keeps_a_cue_and_drops_constant_even_and_rare_features() {
        let data = Dataset::of(&[
            (&[0, 1], CurrentSmoker, 10),
            (&[0, 1, 2], CurrentSmoker, 10),
            (&[1], NonSmoker, 9),
            (&[1, 2], NonSmoker, 10),
            (&[1, 3], NonSmoker, 1),
        ]);
        assert_eq!(informative_features(&data), [true, false, false, false]);
    }
}
