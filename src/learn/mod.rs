//! Training, evaluation and the comparison of models.

pub mod cases;
pub mod compare;
pub mod evaluate;
pub mod fit;
pub mod report;
pub mod score;
pub mod train;

use rayon::prelude::*;

use cases::Case;

/// Told how many steps of a long job are done, and how many there are.
pub type Progress<'a> = &'a (dyn Fn(usize, usize) + Sync);

/// Does `work` on all cores, a batch at a time, and hands each result to `take` in order.
fn for_each_case<T: Send>(
    cases: &[Case],
    progress: Progress,
    work: impl Fn(&Case) -> T + Sync,
    mut take: impl FnMut(&Case, T),
) {
    const BATCH: usize = 2_048;
    for (at, batch) in cases.chunks(BATCH).enumerate() {
        progress(at * BATCH, cases.len());
        let results: Vec<T> = batch.par_iter().map(&work).collect();
        batch.iter().zip(results).for_each(|(case, result)| take(case, result));
    }
}
