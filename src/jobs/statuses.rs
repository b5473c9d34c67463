//! From charts to statuses and screening results.

use std::{iter, num::NonZeroUsize};

use super::{Doubts, Listener};
use crate::{
    cohort::{IndexRows, Query, Screening},
    domain::{PatientId, PatientStatus},
    formats::map_in_order,
    ledger::{Chart, PackedChart},
};

const BATCH_PATIENTS: usize = 512;

/// One status for each of the index's rows.
pub fn at_index_dates(
    charts: Vec<(PatientId, PackedChart)>,
    query: &Query,
    mut index: IndexRows,
    listener: &mut dyn Listener,
) -> Vec<PatientStatus> {
    let doubts = Doubts::new(query, Some(&index));
    // Retired patients first, so that their rows are waiting when the survivor's chart comes.
    let (retired, others): (Vec<_>, Vec<_>) =
        charts.into_iter().partition(|(_, chart)| chart.is_retired());
    for (id, chart) in retired.into_iter().chain(others) {
        let chart = &chart.open(&id);
        doubts.look_at(&id, chart);
        index.offer(query, &id, chart);
    }
    doubts.warn(Some(&index), listener);
    index.into_statuses()
}

/// Works out each patient's status, and runs `render` on a batch of them, on `threads` threads.
/// `deliver` gets the results in order.
pub fn in_batches<T: Send, E>(
    charts: Vec<(PatientId, PackedChart)>,
    (query, threads, listener): (&Query, NonZeroUsize, &mut dyn Listener),
    render: impl Fn(Vec<PatientStatus>) -> T + Sync,
    deliver: impl FnMut(T) -> Result<(), E>,
) -> Result<(), E> {
    let (doubts, mut charts) = (Doubts::new(query, None), charts.into_iter());
    let batches = iter::from_fn(|| {
        Some(Vec::from_iter(charts.by_ref().take(BATCH_PATIENTS))).filter(|it| !it.is_empty())
    });
    let status = |(id, chart): (PatientId, PackedChart)| {
        let mut chart = chart.open(&id);
        doubts.look_at(&id, &chart);
        if query.is_plain() { chart.publish(&id) } else { Some(query.status(&id, &chart)) }
    };
    let work = |batch: Vec<_>| render(batch.into_iter().filter_map(status).collect());
    map_in_order(batches, threads, work, deliver)?;
    doubts.warn(None, listener);
    Ok(())
}

/// None for a retired patient, who is listed once, as the survivor. The query must have a day.
pub fn screening(patient: &PatientId, chart: &Chart, doubts: &Doubts) -> Option<Screening> {
    doubts.look_at(patient, chart);
    let counted = Some(chart).filter(|chart| chart.survivor().is_none())?;
    doubts.query.screening(&doubts.query.status(patient, counted))
}
