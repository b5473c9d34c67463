//! Commands that read a topic while compaction is at work on it.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::Duration,
};

use rustix::process::{Pid, Signal, kill_process};

use super::*;

const PATIENTS: usize = 3_000;

/// Runs a command in short bursts, between which `meanwhile` is called, and gives its output.
fn run_slowly(deployment: &Deployment, line: &str, mut meanwhile: impl FnMut()) -> String {
    let path = deployment.dir().join("printed");
    let file = fs::File::create(&path).unwrap();
    let mut words = line.split(' ');
    let mut command = deployment.command(words.next().unwrap());
    command.args(words).args(["-X", "fetch.message.max.bytes=1000", "-X", "queued.min.messages=1"]);
    let mut child = command.stdout(file.try_clone().unwrap()).stderr(file).spawn().unwrap();
    for _ in 0..4 {
        thread::sleep(Duration::from_millis(250));
        if child.try_wait().unwrap().is_none() {
            kill_process(Pid::from_child(&child), Signal::STOP).unwrap();
            meanwhile();
            kill_process(Pid::from_child(&child), Signal::CONT).unwrap();
        }
    }
    let status = child.wait().unwrap();
    let printed = fs::read_to_string(&path).unwrap();
    assert!(status.success(), "{line}: {printed:.2000}");
    printed
}

#[test]
fn no_reader_misses_a_patient_whose_record_is_compacted_away_ahead_of_it() {
    let mut deployment = deploy("compacting");
    let eager =
        [("cleanup.policy", "compact"), ("segment.ms", "300"), ("min.cleanable.dirty.ratio", "0")];
    for suffix in ["ledger", "patient-status", "document-labels"] {
        let settings = if suffix == "document-labels" { &[][..] } else { &eager };
        deployment.broker.create_topic(&deployment.topic(suffix), 1, settings);
    }
    // Small batches, so that small fetches take a while.
    deployment.set("KAFKA_BATCH_NUM_MESSAGES", "10");
    let _instance = serve(&deployment, &patients("p", PATIENTS));

    let mut round = 0;
    let mut replace_every_status = || {
        round += 1;
        let amended = patients("p", PATIENTS).into_iter();
        let amended = amended.map(|note| {
            with(with(note, "version", round), "date", format!("{}-01-01", 1990 + round))
        });
        deployment.send(&Vec::from_iter(amended));
        eventually("the old statuses are compacted away", || {
            // A segment is closed, and so compacted, only when another record comes.
            deployment.send(&[note("p0", &fastrand::u64(..).to_string(), CURRENT)]);
            deployment.wait_until_idle();
            deployment.read("patient-status").len() < PATIENTS + 100
        });
    };
    for line in ["export", "screen --as-of 2025-01-01"] {
        let printed = run_slowly(&deployment, line, &mut replace_every_status);
        assert_eq!(
            printed.lines().filter(|line| line.starts_with('{')).count(),
            PATIENTS,
            "{line}"
        );
    }
    let last = format!("status p{} --readable", PATIENTS - 1);
    assert_says(
        &run_slowly(&deployment, &last, &mut replace_every_status),
        "current_smoker  note n",
    );
    assert_says(
        &run_slowly(&deployment, "verify", &mut replace_every_status),
        "All 3,000 patients",
    );
}

#[test]
fn a_reader_ends_though_the_statuses_never_stop_changing() {
    let deployment = deploy("unending");
    let _instance = serve(&deployment, &patients("p", 200));
    let done = AtomicBool::new(false);
    let exported = thread::scope(|scope| {
        scope.spawn(|| {
            for round in (0..).take_while(|_| !done.load(Ordering::Relaxed)) {
                let notes = patients("p", 200).into_iter().map(|it| with(it, "note_id", round));
                deployment.send(&Vec::from_iter(notes));
            }
        });
        let exported = deployment.command("export").output().unwrap();
        done.store(true, Ordering::Relaxed);
        exported
    });
    assert_eq!(records(str::from_utf8(&exported.stdout).unwrap()).len(), 200);
}
