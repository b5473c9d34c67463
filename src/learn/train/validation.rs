//! Cross-validation of a whole classifier.

use rayon::prelude::*;

use crate::{
    classify::Classifier,
    domain::Label,
    learn::{
        cases::Case,
        score::{Confusion, metrics::Metrics},
    },
    model::Support,
};

/// Rows of one patient stay together, as do equal texts that have none.
pub fn group(case: &Case) -> &str {
    Some(case.note.patient_id.expose())
        .filter(|id| !id.is_empty())
        .unwrap_or(case.note.text.expose())
}

/// The fold of each of `cases`, which are sorted by group. Dealing the groups out label by label
/// gives every fold its share of each.
pub fn folds_of(cases: &[&Case], folds: usize) -> Vec<usize> {
    let groups: Vec<&[&Case]> = cases.chunk_by(|a, b| group(a) == group(b)).collect();
    let mut order: Vec<usize> = (0..groups.len()).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut order);
    order.sort_by_key(|&at| groups[at][0].gold);
    let mut fold_of = vec![0; groups.len()];
    order.into_iter().zip((0..folds).cycle()).for_each(|(at, fold)| fold_of[at] = fold);
    groups.iter().zip(fold_of).flat_map(|(rows, fold)| vec![fold; rows.len()]).collect()
}

pub struct Judged {
    gold: Label,
    label: Label,
    /// None for a note with no keyword.
    support: Option<Support>,
}

pub fn outcomes(classifier: &Classifier, cases: &[&Case]) -> Vec<Judged> {
    let outcome = |case: &&Case| {
        let (label, support) = classifier.label_with_support(&case.note);
        Judged { gold: case.gold, label, support }
    };
    cases.par_iter().map(outcome).collect()
}

pub fn score(outcomes: &[Judged]) -> Metrics {
    Metrics::new(outcomes.iter().map(|it| (it.gold, it.label)).collect::<Confusion>())
}

/// The rows outside `fold`, and those in it.
pub fn split<'a>(cases: &[&'a Case], fold_of: &[usize], fold: usize) -> [Vec<&'a Case>; 2] {
    [false, true].map(|inside| {
        let rows = cases.iter().zip(fold_of).filter(|(_, of)| (**of == fold) == inside);
        rows.map(|(case, _)| *case).collect()
    })
}

/// What spoke for each label that a model gave, and whether it was right.
pub fn rightness(outcomes: &[Judged]) -> Vec<(Support, bool)> {
    outcomes.iter().filter_map(|it| Some((it.support?, it.gold == it.label))).collect()
}
