//! Accuracy on a stratified random sample, weighted back to all the notes.

use serde::Serialize;

use super::metrics::{Interval, corrected_wilson};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Stratum {
    pub name: String,
    /// How many the sample was drawn from.
    pub notes: u64,
    pub labelled: u64,
    pub right: u64,
}

impl Stratum {
    pub fn new(name: &str, notes: u64) -> Self {
        Self { name: name.to_owned(), notes, labelled: 0, right: 0 }
    }
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Stratified {
    pub accuracy: f64,
    pub accuracy_ci95: Interval,
    pub notes: u64,
    pub labelled: u64,
    pub strata: Vec<Stratum>,
}

impl Stratified {
    /// `judged`: each labelled note's stratum, and whether it is right. None until every stratum has one.
    ///
    /// The interval joins the strata's Wilson intervals (Zou and Donner's MOVER). The usual variance
    /// would be 0 for a stratum with no error yet.
    pub fn new(
        mut strata: Vec<Stratum>,
        judged: impl IntoIterator<Item = (usize, bool)>,
    ) -> Option<Self> {
        for (at, is_right) in judged {
            strata[at].labelled += 1;
            strata[at].right += u64::from(is_right);
        }
        if strata.is_empty() || strata.iter().any(|it| it.labelled == 0) {
            return None;
        }
        let notes: u64 = strata.iter().map(|it| it.notes).sum();
        let (mut accuracy, mut squares) = (0.0, [0.0; 2]);
        for it in &strata {
            let (weight, share) =
                (it.notes as f64 / notes as f64, it.right as f64 / it.labelled as f64);
            let unseen = (1.0 - it.labelled as f64 / it.notes as f64).max(0.0);
            accuracy += weight * share;
            for (square, bound) in squares.iter_mut().zip(corrected_wilson(it.right, it.labelled)) {
                *square += unseen * (weight * (bound - share)).powi(2);
            }
        }
        let [below, above] = squares.map(f64::sqrt);
        Some(Self {
            accuracy: accuracy.min(1.0),
            accuracy_ci95: [accuracy - below, accuracy + above].map(|it| it.clamp(0.0, 1.0)),
            notes,
            labelled: strata.iter().map(|it| it.labelled).sum(),
            strata,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strata_weigh_by_their_size_and_a_census_has_no_doubt() {
        let strata = || vec![Stratum::new("rare", 2), Stratum::new("common", 18)];
        assert_eq!(Stratified::new(strata(), [(0, true)]), None);
        let some = Stratified::new(strata(), [(0, false), (0, false), (1, true)]).unwrap();
        assert_eq!((some.accuracy, some.accuracy_ci95[1]), (0.9, 0.9));
        assert!(some.accuracy_ci95[0] < 0.3);
        let all = Stratified::new(strata(), (0..20).map(|at| (usize::from(at > 1), at != 0)));
        assert!(all.unwrap().accuracy_ci95.iter().all(|it| (it - 0.95).abs() < 1e-9));
    }

    #[test]
    fn the_interval_holds_the_truth_nineteen_times_in_twenty() {
        let design =
            [(800_000, 0.995, 120), (90_000, 0.97, 70), (70_000, 0.9, 60), (40_000, 0.6, 50)];
        let truth: f64 = design.iter().map(|(notes, share, _)| *notes as f64 * share / 1e6).sum();
        let mut random = fastrand::Rng::with_seed(1);
        let mut covers = |_: &u32| {
            let strata = design.iter().map(|it| Stratum::new("", it.0)).collect();
            let drawn = design.iter().enumerate().flat_map(|(at, it)| vec![(at, it.1); it.2]);
            let judged = Vec::from_iter(drawn.map(|(at, share)| (at, random.f64() < share)));
            let [low, high] = Stratified::new(strata, judged).unwrap().accuracy_ci95;
            assert!(high - low < 0.08);
            (low..=high).contains(&truth)
        };
        assert!((0..1000).filter(|round| covers(round)).count() >= 945);
    }
}
