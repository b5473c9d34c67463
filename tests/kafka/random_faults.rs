//! Three instances on three brokers, under steady traffic and a seeded series of faults. `SUITE_NOTES`,
//! `SUITE_FAULTS` and `SUITE_SEED` turn the quick form into the long one.

use std::{
    env, thread,
    time::{Duration, Instant},
};

use fastrand::Rng;
use rustix::process::Signal;

use crate::{
    checker::{Allow, settle_and_check},
    faults::{AGGREGATOR_STEPS, Disk, LABELLER_STEPS, in_traffic},
    harness::{Broker, Deployment, Instance, eventually, succeed},
    workload::Workload,
};

const NAMES: [&str; 3] = ["a", "b", "c"];
/// Each round's notes are sent in this many parts, a tenth of a second apart.
const PARTS: usize = 50;

#[derive(Clone, Copy, Debug)]
enum Fault {
    Kill(Disk),
    KillInCommit,
    KillAll,
    Freeze,
    LeaveAndJoin,
    KillBroker(Duty),
}

/// What the broker that is killed does for the service.
#[derive(Clone, Copy, Debug)]
enum Duty {
    Leader,
    GroupCoordinator,
    TransactionCoordinator,
}

/// Dealt like a pack of cards, so that even the quick form meets each.
const FAULTS: [Fault; 11] = [
    Fault::Kill(Disk::Kept),
    Fault::Kill(Disk::Deleted),
    Fault::Kill(Disk::RolledBack),
    Fault::KillInCommit,
    Fault::KillInCommit,
    Fault::KillAll,
    Fault::Freeze,
    Fault::LeaveAndJoin,
    Fault::KillBroker(Duty::Leader),
    Fault::KillBroker(Duty::GroupCoordinator),
    Fault::KillBroker(Duty::TransactionCoordinator),
];

fn setting(name: &str, quick: usize) -> usize {
    env::var(name).map_or(quick, |value| value.parse().expect("a whole number"))
}

#[test]
fn every_note_is_counted_once_through_random_faults() {
    let (notes, faults) = (setting("SUITE_NOTES", 18_000), setting("SUITE_FAULTS", FAULTS.len()));
    let seed = setting("SUITE_SEED", 1) as u64;
    let (started, mut rng) = (Instant::now(), Rng::with_seed(seed));
    let broker = Broker::cluster_of(3, &[]);
    let deployment = Deployment::new(&broker, "random");
    let mut workload = Workload::new(seed, (notes / 20).max(2) as u32);

    let mut instances = NAMES.map(|name| deployment.start(name));
    workload.send(&deployment, 1000);
    instances.iter_mut().for_each(Instance::wait_until_ready);
    deployment.wait_until_idle();
    // Copied while they run, as a snapshot of a volume would be.
    for (instance, name) in instances.iter_mut().zip(NAMES) {
        instance.signal(Signal::STOP);
        eventually("it stands still", || instance.is_frozen());
        Disk::back_up(&deployment, name);
        instance.signal(Signal::CONT);
    }

    let mut pack = FAULTS;
    for round in 0..faults {
        if round % pack.len() == 0 {
            rng.shuffle(&mut pack);
        }
        let (fault, victim) = (pack[round % pack.len()], rng.usize(..NAMES.len()));
        println!(
            "{:>4} s: fault {} is {fault:?}, on {}",
            started.elapsed().as_secs(),
            round + 1,
            NAMES[victim]
        );
        // A fault should meet a service at work, not one that still waits out the last fault.
        let before = deployment.progress();
        eventually("the service is at work", || {
            revive(&deployment, &mut instances);
            workload.send(&deployment, 10);
            deployment.progress() > before
        });
        thread::scope(|scope| {
            let traffic = scope.spawn(|| {
                for _ in 0..PARTS {
                    workload.send(&deployment, notes.div_ceil(faults * PARTS));
                    thread::sleep(Duration::from_millis(100));
                }
            });
            thread::sleep(Duration::from_millis(rng.u64(..3000)));
            inflict(fault, victim, &deployment, &mut instances, &mut rng, || traffic.is_finished());
        });
        if matches!(fault, Fault::KillInCommit) {
            eventually("the crash point is reached", || {
                workload.send(&deployment, 10);
                instances[victim].has_crashed()
            });
        }
    }

    revive(&deployment, &mut instances);
    settle_and_check(&deployment, &mut workload, Allow::default());
    succeed(&mut deployment.command("verify"));
    println!(
        "{} notes in {} messages, {} invalid messages, {faults} faults, {} s: no violation",
        workload.endings.len(),
        workload.sent.len(),
        workload.invalid,
        started.elapsed().as_secs()
    );
}

/// Restarts what a fault killed. An instance that gave up by itself fails the test.
fn revive(deployment: &Deployment, instances: &mut [Instance; 3]) {
    for (instance, name) in instances.iter_mut().zip(NAMES) {
        if instance.has_crashed() {
            *instance = deployment.start(name);
        }
    }
}

fn inflict(
    fault: Fault,
    victim: usize,
    deployment: &Deployment,
    instances: &mut [Instance; 3],
    rng: &mut Rng,
    traffic_is_over: impl Fn() -> bool,
) {
    let (name, instance) = (NAMES[victim], &mut instances[victim]);
    assert!(!instance.has_crashed());
    match fault {
        Fault::Kill(disk) => {
            instance.kill();
            disk.befall(deployment, name);
        }
        Fault::KillInCommit => {
            instance.kill();
            let step = rng.choice([&LABELLER_STEPS[..], &AGGREGATOR_STEPS].concat()).unwrap();
            *instance =
                deployment.start_with(name, |run| run.env("FAULT_CRASH_AT", in_traffic(step)));
            return;
        }
        Fault::KillAll => instances.iter_mut().for_each(Instance::kill),
        Fault::Freeze => {
            instance.signal(Signal::STOP);
            eventually("the others have taken over", || traffic_is_over() && deployment.is_idle());
            instance.signal(Signal::CONT);
        }
        Fault::LeaveAndJoin => {
            instance.wait_until_ready();
            instance.stop();
            thread::sleep(Duration::from_millis(rng.u64(..2000)));
            *instance = deployment.start(name);
        }
        Fault::KillBroker(duty) => {
            let (broker, (topic, partition)) = (deployment.broker, duty.place(deployment, rng));
            let leader =
                || broker.layout(&topic).0.iter().find(|it| it.id == partition).map(|it| it.leader);
            let node = leader().unwrap();
            broker.kill_node(node);
            eventually("another broker has taken over", || {
                leader().is_some_and(|it| it > 0 && it != node)
            });
            eventually("two brokers carry the service", || {
                traffic_is_over() && deployment.is_idle()
            });
            broker.launch_node(node);
            for topic in [&deployment.topic("ledger"), OFFSETS, TRANSACTIONS] {
                eventually("the broker has caught up", || {
                    broker.layout(topic).0.iter().all(|it| it.in_sync == it.replicas)
                });
            }
        }
    }
    revive(deployment, instances);
}

const OFFSETS: &str = "__consumer_offsets";
const TRANSACTIONS: &str = "__transaction_state";

impl Duty {
    /// A partition whose leader has this duty.
    fn place(self, deployment: &Deployment, rng: &mut Rng) -> (String, i32) {
        // The internal topics have two partitions, chosen by the parity of a name's Java hash.
        let partition_of = |name: &str| name.bytes().map(i32::from).sum::<i32>() % 2;
        match self {
            Self::Leader => {
                let topics =
                    ["ledger", "document-labels", "patient-status"].map(|it| deployment.topic(it));
                let topic = rng
                    .choice([&topics[..], std::slice::from_ref(&deployment.notes_topic)].concat());
                (topic.unwrap(), rng.i32(0..Deployment::PARTITIONS))
            }
            Self::GroupCoordinator => {
                let group = deployment.topic(rng.choice(["labeller", "aggregator"]).unwrap());
                (OFFSETS.to_owned(), partition_of(&group))
            }
            Self::TransactionCoordinator => {
                let listing = deployment.broker.tool("TransactionsCommand", &["list"]);
                let ids = listing.split_whitespace().filter(|word| word.contains(".aggregator."));
                (TRANSACTIONS.to_owned(), partition_of(rng.choice(Vec::from_iter(ids)).unwrap()))
            }
        }
    }
}
