//! One named fault at a time, each judged by the checker.

use std::{fs, process::Command};

use rustix::process::Signal;
use serde_json::json;

use crate::{
    checker::{Allow, settle_and_check, violations},
    harness::{Broker, Deployment, Instance, eventually, free_ports, succeed},
    workload::{Note, Workload},
};

pub const LABELLER_STEPS: [&str; 3] =
    ["labeller.sent", "labeller.offsets-sent", "labeller.committed"];
pub const AGGREGATOR_STEPS: [&str; 4] =
    ["aggregator.sent", "aggregator.offsets-sent", "aggregator.committed", "aggregator.stored"];

/// The fourth pass of a step: an instance's first few commits may hold only offsets.
pub fn in_traffic(step: &str) -> String {
    format!("{step}:4")
}

/// What becomes of a state directory while its instance is down.
#[derive(Clone, Copy, Debug)]
pub enum Disk {
    Kept,
    Deleted,
    RolledBack,
}

impl Disk {
    /// Takes the copy that `RolledBack` returns to.
    pub fn back_up(deployment: &Deployment, instance: &str) {
        let state = deployment.state_dir(instance);
        succeed(Command::new("cp").arg("-Rp").arg(&state).arg(state.with_extension("old")));
    }

    pub fn befall(self, deployment: &Deployment, instance: &str) {
        let state = deployment.state_dir(instance);
        if !matches!(self, Self::Kept) && state.exists() {
            fs::remove_dir_all(&state).unwrap();
        }
        if matches!(self, Self::RolledBack) {
            succeed(Command::new("cp").arg("-Rp").arg(state.with_extension("old")).arg(&state));
        }
    }
}

/// A deployment that has counted some notes and is stopped, with an older copy of its state.
fn with_history<'a>(broker: &'a Broker, prefix: &str) -> (Deployment<'a>, Workload) {
    let (deployment, mut workload) = (Deployment::new(broker, prefix), Workload::new(7, 40));
    for is_first in [true, false] {
        workload.send(&deployment, 1500);
        let mut instance = deployment.start("a");
        instance.wait_until_ready();
        deployment.wait_until_idle();
        instance.stop();
        if is_first {
            Disk::back_up(&deployment, "a");
        }
    }
    (deployment, workload)
}

/// Keeps notes coming until the instance has reached the point where it was told to fail.
fn feed_until(
    deployment: &Deployment,
    workload: &mut Workload,
    what: &str,
    mut holds: impl FnMut() -> bool,
) {
    eventually(what, || {
        workload.send(deployment, 30);
        holds()
    });
}

fn crash_at_each(steps: &[&str], disk: Disk, prefix: &str) {
    let (deployment, mut workload) = with_history(Broker::shared(), prefix);
    for step in steps {
        let mut instance =
            deployment.start_with("a", |run| run.env("FAULT_CRASH_AT", in_traffic(step)));
        feed_until(&deployment, &mut workload, step, || instance.has_crashed());
        disk.befall(&deployment, "a");
    }
    let _instance = deployment.start("a");
    settle_and_check(&deployment, &mut workload, Allow::default());
    succeed(&mut deployment.command("verify"));
}

#[test]
fn a_labeller_killed_at_each_step_loses_and_doubles_nothing() {
    crash_at_each(&LABELLER_STEPS, Disk::Kept, "labeller-steps");
}

#[test]
fn an_aggregator_killed_at_each_step_recovers_with_its_state() {
    crash_at_each(&AGGREGATOR_STEPS, Disk::Kept, "steps-kept");
}

#[test]
fn an_aggregator_killed_at_each_step_recovers_without_its_state() {
    crash_at_each(&AGGREGATOR_STEPS, Disk::Deleted, "steps-deleted");
}

#[test]
fn an_aggregator_killed_at_each_step_recovers_from_an_old_copy_of_its_state() {
    crash_at_each(&AGGREGATOR_STEPS, Disk::RolledBack, "steps-rolled-back");
}

/// The same crash as above, in a service with its commit out of order: the suite must go red.
#[test]
fn the_checker_catches_sled_being_written_before_the_commit() {
    let (deployment, mut workload) = with_history(Broker::shared(), "out-of-order");
    let mut broken = deployment.start_with("a", |run| {
        run.env("FAULT_STORE_BEFORE_COMMIT", "1")
            .env("FAULT_CRASH_AT", in_traffic("aggregator.sent"))
    });
    feed_until(&deployment, &mut workload, "the crash", || broken.has_crashed());
    workload.finish(&deployment);
    let _instance = deployment.start("a");
    deployment.wait_until_idle();
    let found = violations(&deployment, &workload, Allow::default());
    println!("{} violations, the first: {:?}", found.len(), found.first());
    assert!(!found.is_empty());
}

#[test]
fn an_owner_frozen_past_its_session_commits_nothing_after_the_handover() {
    let (deployment, mut workload) = with_history(Broker::shared(), "frozen");
    let steps =
        ["labeller.sent", "aggregator.sent", "aggregator.offsets-sent", "aggregator.committed"];
    for step in steps {
        let mut owner =
            deployment.start_with("a", |run| run.env("FAULT_FREEZE_AT", in_traffic(step)));
        feed_until(&deployment, &mut workload, step, || owner.is_frozen());
        let mut heir = deployment.start("b");
        workload.send(&deployment, 300);
        deployment.wait_until_idle();
        assert_eq!(owner.exited(), None, "something outside the test ended the frozen owner");
        owner.signal(Signal::CONT);
        workload.send(&deployment, 300);
        deployment.wait_until_idle();
        // The former owner must also be able to serve again, from whatever it had stored.
        heir.stop();
        workload.send(&deployment, 300);
        settle_and_check(&deployment, &mut workload, Allow::default());
        owner.stop();
    }
}

fn partitions_owned(instance: &Instance) -> usize {
    let page = instance.fetch("/metrics").unwrap_or_default();
    page.matches("smokestream_lag_offsets{role=\"aggregator\"").count()
}

#[test]
fn instances_join_and_leave_under_load() {
    let (deployment, mut workload) = with_history(Broker::shared(), "join-leave");
    let mut instances = Vec::new();
    for name in ["a", "b", "c"] {
        instances.push(deployment.start(name));
        feed_until(&deployment, &mut workload, "each instance has counted some labels", || {
            instances.iter().all(|one| one.metric("records_read_total{role=\"aggregator\"") > 0.0)
        });
    }
    instances[0].stop();
    workload.send(&deployment, 500);
    instances[1].kill();
    feed_until(&deployment, &mut workload, "the last instance owns every partition", || {
        partitions_owned(&instances[2]) == Deployment::PARTITIONS as usize
    });
    settle_and_check(&deployment, &mut workload, Allow::default());
}

#[test]
fn a_restore_survives_a_crash_and_instances_that_join_and_leave() {
    let (deployment, mut workload) = with_history(Broker::shared(), "restore");
    Disk::Deleted.befall(&deployment, "a");
    let mut crashing =
        deployment.start_with("a", |run| run.env("FAULT_CRASH_AT", "restore.copied"));
    feed_until(&deployment, &mut workload, "the crash in a restore", || crashing.has_crashed());

    // Holding one instance in the middle of its restore makes sure that the others meet it there.
    let mut restoring =
        deployment.start_with("a", |run| run.env("FAULT_FREEZE_AT", "restore.copied"));
    feed_until(&deployment, &mut workload, "a restore is under way", || restoring.is_frozen());
    let mut leaving =
        deployment.start_with("b", |run| run.env("FAULT_FREEZE_AT", "restore.copied"));
    eventually("the second instance is up", || {
        leaving.is_frozen() || leaving.fetch("/healthz").is_some()
    });
    restoring.signal(Signal::CONT);
    feed_until(&deployment, &mut workload, "its restore is under way", || leaving.is_frozen());
    let _joining = deployment.start("c");
    leaving.signal(Signal::TERM);
    leaving.signal(Signal::CONT);
    assert!(leaving.wait_for_exit().success());

    workload.send(&deployment, 500);
    settle_and_check(&deployment, &mut workload, Allow::default());
    assert!(restoring.metric("restored_records_total") > 0.0);
}

#[test]
fn the_service_outlives_a_broker_killed_in_the_middle_of_a_commit() {
    let broker = Broker::start(free_ports(2), &[]);
    let (deployment, mut workload) = with_history(&broker, "broker-killed");
    let mut held = deployment
        .start_with("a", |run| run.env("FAULT_FREEZE_AT", in_traffic("aggregator.offsets-sent")));
    let mut running = deployment.start("b");
    feed_until(&deployment, &mut workload, "a commit is under way", || held.is_frozen());
    broker.kill();
    held.signal(Signal::CONT);
    broker.launch();
    workload.send(&deployment, 1000);
    settle_and_check(&deployment, &mut workload, Allow::default());
    held.stop();
    running.stop();
}

#[test]
fn a_late_lower_version_still_loses_after_compaction_and_a_rebuild() {
    let deployment = Deployment::new(Broker::shared(), "compacted");
    let eager = [
        ("cleanup.policy", "compact"),
        ("segment.ms", "200"),
        ("min.cleanable.dirty.ratio", "0"),
        ("delete.retention.ms", "100"),
    ];
    for suffix in ["ledger", "patient-status"] {
        deployment.broker.create_topic(&deployment.topic(suffix), Deployment::PARTITIONS, &eager);
    }
    let mut workload = Workload::new(11, 40);
    let first = Note { patient: 99, id: 0, version: Some(1), label: Some(0), moved_from: None };
    let second = Note { version: Some(2), label: Some(1), ..first };
    workload.endings.push(second);
    let mut instance = deployment.start("a");
    for note in [Note { version: Some(0), ..first }, second, first] {
        workload.deliver(&deployment, &[note]);
        deployment.wait_until_idle();
    }
    feed_until(&deployment, &mut workload, "the note's earlier rows are compacted away", || {
        let is_the_note = |key: &[u8]| key == json!(["p99", "n0"]).to_string().as_bytes();
        deployment.read("ledger").iter().filter(|row| is_the_note(&row.key)).count() == 1
    });
    instance.kill();
    Disk::Deleted.befall(&deployment, "a");

    let _instance = deployment.start("a");
    workload.deliver(&deployment, &[first]);
    workload.send(&deployment, 500);
    settle_and_check(&deployment, &mut workload, Allow { compaction: true, ..Allow::default() });
    let status = &deployment.statuses()["p99"];
    assert_eq!((&status["status"], &status["revision"]), (&json!("past_smoker"), &json!(2)));
    succeed(&mut deployment.command("verify"));
}

#[test]
fn backfill_and_replay_never_undo_live_amendments() {
    let (deployment, mut workload) = with_history(Broker::shared(), "backfill-replay");
    let _instance = deployment.start("a");
    fs::write(deployment.dir().join("history.jsonl"), workload.history(6000)).unwrap();
    // Some of the file's notes are corrected before it is loaded, and the others meanwhile.
    workload.send(&deployment, 100);

    let mut beside_traffic = |command: &mut Command| {
        let log = fs::File::options()
            .create(true)
            .append(true)
            .open(deployment.dir().join("jobs.log"))
            .unwrap();
        let mut job = command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        feed_until(&deployment, &mut workload, "the job ends", || {
            job.try_wait().unwrap().is_some()
        });
        job.wait().unwrap()
    };
    let backfill = || {
        let mut backfill = deployment.command("backfill");
        backfill.args(["history.jsonl", "--rate", "2000"]);
        backfill
    };
    for step in ["backfill.sent", "backfill.offsets-sent", "backfill.committed"] {
        let status = beside_traffic(backfill().env("FAULT_CRASH_AT", step));
        assert_eq!(status.code(), None, "{step} was not reached");
    }
    assert!(beside_traffic(&mut backfill()).success());
    assert!(beside_traffic(&mut backfill()).success());
    assert!(beside_traffic(&mut deployment.command("replay")).success());
    assert!(beside_traffic(&mut deployment.command("verify")).success());
    settle_and_check(&deployment, &mut workload, Allow { relabelling: true, ..Allow::default() });
}
