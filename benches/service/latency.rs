//! The time from sending a note to reading its patient's committed status.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use rdkafka::{Message, consumer::BaseConsumer};

use crate::{
    broker::{self, Broker, TIMEOUT},
    instance::{self, Instance},
    notes::Notes,
    report,
};

const INTERVAL: Duration = Duration::from_millis(1);
/// Not timed: the clients are still connecting.
const WARM_UP: u32 = 3_000;
const TIMED: u32 = 20_000;

pub fn measure(broker: &Broker, notes: &Notes) -> Result<()> {
    let state = tempfile::tempdir()?;
    let service = Instance::ready(broker, state.path())?;
    let statuses = broker.consumer("patient-status")?;
    report("latency at 1,000 notes/s", percentiles(broker, notes, &statuses, "alone-")?);

    let (done, counted, started) = (AtomicBool::new(false), service.counted(), Instant::now());
    let history = notes.many(2_000_000).take_while(|_| !done.load(Ordering::Relaxed));
    thread::scope(|scope| {
        let backfill = scope.spawn(|| instance::backfill(broker, &[], history));
        let figures = percentiles(broker, notes, &statuses, "beside-");
        let backfilled = (service.counted() - counted).saturating_sub((WARM_UP + TIMED).into());
        let pace = backfilled as f64 / started.elapsed().as_secs_f64();
        done.store(true, Ordering::Relaxed);
        backfill.join().expect("the backfill thread does not panic")?;
        report("  during a default backfill", format!("{} (at {pace:.0} notes/s)", figures?));
        Ok(())
    })
}

/// Each note is a new patient's, so each brings a status. Delays count from when it was due.
fn percentiles(
    broker: &Broker,
    notes: &Notes,
    statuses: &BaseConsumer,
    mark: &str,
) -> Result<String> {
    let (producer, topic) = (broker.producer(false)?, broker.topic("notes"));
    let started = Instant::now();
    let due = |number: u32| started + INTERVAL * number;
    let mut delays = Vec::new();
    thread::scope(|scope| {
        let sender = scope.spawn(|| {
            (0..WARM_UP + TIMED).try_for_each(|number| {
                thread::sleep(due(number).saturating_duration_since(Instant::now()));
                let note = notes.one(&format!("{mark}{number}"), number.into());
                broker::send(&producer, &topic, note.as_bytes())
            })
        });
        while delays.len() < TIMED as usize {
            let status = statuses.poll(TIMEOUT).context("a status never came")??;
            let key = str::from_utf8(status.key().unwrap_or_default())?;
            let number = key.strip_prefix(mark).map(str::parse).transpose()?;
            delays.extend(number.filter(|&n| n >= WARM_UP).map(|n| due(n).elapsed().as_millis()));
        }
        sender.join().expect("the sending thread does not panic")
    })?;
    delays.sort();
    let [median, p99, worst] =
        [50, 99, 100].map(|percent| delays[(delays.len() - 1) * percent / 100]);
    Ok(format!("median {median} ms, p99 {p99} ms, worst {worst} ms"))
}
