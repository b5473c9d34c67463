//! Whether cost, memory and recovery hold up as patients and the archive grow.

use std::{
    fs,
    path::Path,
    thread,
    time::{Duration, Instant},
};

use anyhow::Result;
use walkdir::WalkDir;

use crate::{
    broker::Broker,
    instance::{self, Instance},
    notes::{self, Notes},
    report,
};

const NOTES_PER_ROUND: u64 = 50_000;
const BURST_NOTES: u64 = 480;
const MEMORY_READINGS: u64 = 12;

/// The same number of notes is filed, amended and deleted for one patient and for a hundred.
pub fn large_patient(broker: &Broker) -> Result<()> {
    let state = tempfile::tempdir()?;
    let mut service = Instance::ready(broker, state.path())?;
    for each in [500, NOTES_PER_ROUND] {
        let mut costs = Vec::new();
        for (step, text) in [
            ("filed", r#""Current smoker.""#),
            ("amended", r#""Former smoker, quit in 2005.""#),
            ("deleted", r#""","deleted":true"#),
        ] {
            let (goal, before) = (service.counted() + NOTES_PER_ROUND, service.cpu_seconds()?);
            let note =
                |n| notes::note(&format!("{each}-{}", n % (NOTES_PER_ROUND / each)), n, text);
            broker.release_at_once((0..NOTES_PER_ROUND).map(note))?;
            service.wait_until(|service| service.counted() >= goal)?;
            // Local state is written a few seconds after the commit.
            thread::sleep(Duration::from_secs(4));
            let micros = (service.cpu_seconds()? - before) * 1e6 / NOTES_PER_ROUND as f64;
            costs.push(format!("{step} {micros:.0}"));
        }
        report(&format!("CPU µs a note, with {each} notes to a patient"), costs.join(", "));
    }
    instance::verify(broker)
}

/// Notes of 8 MB that take a few kilobytes each on the broker.
pub fn burst(broker: &Broker) -> Result<()> {
    let text = format!("{:?}", "The wound is clean and dry. ".repeat(8_000_000 / 28));
    broker.send_packed((0..BURST_NOTES).map(|n| notes::note("burst", n, &text)))?;
    let state = tempfile::tempdir()?;
    let mut service = Instance::spawn(broker, state.path())?;
    service.wait_until(|service| service.counted() >= BURST_NOTES)?;
    let peak = service.peak_mebibytes()?;
    report(&format!("peak memory on {BURST_NOTES} packed notes of 8 MB"), format!("{peak} MiB"));
    Ok(())
}

pub fn archive(broker: &Broker, notes: &Notes, count: u64) -> Result<()> {
    let state = tempfile::tempdir()?;
    let mut service = Instance::ready(broker, state.path())?;
    let started = Instant::now();
    let memory = thread::scope(|scope| {
        let backfill =
            scope.spawn(|| instance::backfill(broker, &["--rate", "0"], notes.many(count)));
        let mut memory = Vec::new();
        for part in 1..=MEMORY_READINGS {
            service.wait_until(|service| service.counted() >= count * part / MEMORY_READINGS)?;
            memory.push(service.resident_mebibytes()?.to_string());
        }
        backfill.join().expect("the backfill's thread does not panic").map(|()| memory)
    })?;
    let rate = count as f64 / started.elapsed().as_secs_f64();
    report(
        &format!("backfill of {count} notes, to committed status"),
        format!("{rate:.0} notes/s"),
    );
    report("  peak memory of the service", format!("{} MiB", service.peak_mebibytes()?));
    report("  resident after each twelfth", format!("{} MiB", memory.join(", ")));
    report("  state on disk", format!("{} bytes a note", disk_bytes(state.path())? / count));

    drop(service);
    let mut service = Instance::spawn(broker, state.path())?;
    report(
        "  serving again after kill -9",
        format!("{:.1} s", service.wait_until(Instance::is_ready)?),
    );

    drop(service);
    fs::remove_dir_all(state.path())?;
    let mut service = Instance::spawn(broker, state.path())?;
    service.wait_until(|service| service.metric("restore_remaining").is_some())?;
    let rate = count as f64 / service.wait_until(Instance::is_ready)?;
    let peak = service.peak_mebibytes()?;
    report("  restore with no local state", format!("{rate:.0} rows/s, peak memory {peak} MiB"));
    instance::verify(broker)
}

fn disk_bytes(folder: &Path) -> Result<u64> {
    WalkDir::new(folder).into_iter().map(|entry| Ok(entry?.metadata()?.len())).sum()
}
