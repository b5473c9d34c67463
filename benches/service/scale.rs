//! Whether cost, memory and recovery hold up as patients and the archive grow.

use std::{fs, path::Path, time::Instant};

use anyhow::Result;
use walkdir::WalkDir;

use crate::{
    broker::Broker,
    instance::{self, Instance},
    notes::{self, Notes},
    report,
};

const NOTES_PER_ROUND: u64 = 50_000;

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
            std::thread::sleep(std::time::Duration::from_secs(4));
            let micros = (service.cpu_seconds()? - before) * 1e6 / NOTES_PER_ROUND as f64;
            costs.push(format!("{step} {micros:.0}"));
        }
        report(&format!("CPU µs a note, with {each} notes to a patient"), costs.join(", "));
    }
    instance::verify(broker)
}

pub fn archive(broker: &Broker, notes: &Notes, count: u64) -> Result<()> {
    let state = tempfile::tempdir()?;
    let mut service = Instance::ready(broker, state.path())?;
    let started = Instant::now();
    instance::backfill(broker, &["--rate", "0"], notes.many(count))?;
    service.wait_until(|service| service.counted() >= count)?;
    let rate = count as f64 / started.elapsed().as_secs_f64();
    report(
        &format!("backfill of {count} notes, to committed status"),
        format!("{rate:.0} notes/s"),
    );
    report("  peak memory of the service", format!("{} MiB", service.peak_mebibytes()?));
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
