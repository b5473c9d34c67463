//! Liveness and readiness, as signalled from each poll loop.

use std::{
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant},
};

use super::Role;

/// Longer than any Kafka call may block, so that a broker outage does not get the process killed.
const STUCK_AFTER: Duration = Duration::from_secs(300);
const UNREADY_AFTER: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Health {
    loops: Mutex<Vec<(Role, Pulse)>>,
}

/// One poll loop's signal.
#[derive(Clone)]
pub struct Pulse(Arc<Mutex<Beat>>);

#[derive(Clone, Copy)]
struct Beat {
    at: Instant,
    ready: bool,
}

impl Pulse {
    /// Call on every turn of the loop. `ready` means that it has joined its group and restores nothing.
    pub fn beat(&self, ready: bool) {
        *lock(&self.0) = Beat { at: Instant::now(), ready };
    }
}

impl Health {
    /// Adds a loop, which counts as alive and not yet ready.
    pub fn watch(&self, role: Role) -> Pulse {
        let pulse = Pulse(Arc::new(Mutex::new(Beat { at: Instant::now(), ready: false })));
        lock(&self.loops).push((role, pulse.clone()));
        pulse
    }

    /// The error says which loop is stuck.
    pub fn live(&self, now: Instant) -> Result<(), String> {
        self.require("is stuck", |beat| now - beat.at < STUCK_AFTER)
    }

    /// The error says which loop is not serving.
    pub fn ready(&self, now: Instant) -> Result<(), String> {
        if lock(&self.loops).is_empty() {
            return Err("starting".to_owned());
        }
        self.require("is joining, restoring or waiting for Kafka", |beat| {
            beat.ready && now - beat.at < UNREADY_AFTER
        })
    }

    fn require(&self, otherwise: &str, holds: impl Fn(Beat) -> bool) -> Result<(), String> {
        match lock(&self.loops).iter().find(|(_, pulse)| !holds(*lock(&pulse.0))) {
            Some((role, _)) => Err(format!("the {} {otherwise}", role.as_str())),
            None => Ok(()),
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("never held across a panic")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ready_needs_every_loop_and_a_silent_loop_turns_unready_then_stuck() {
        let health = Health::default();
        assert!(health.ready(Instant::now()).is_err());
        let (labeller, aggregator) = (health.watch(Role::Labeller), health.watch(Role::Aggregator));
        labeller.beat(true);
        assert!(health.ready(Instant::now()).unwrap_err().contains("aggregator"));
        aggregator.beat(true);
        let now = Instant::now();
        assert_eq!(health.ready(now), Ok(()));
        assert!(health.ready(now + UNREADY_AFTER).is_err());
        assert_eq!(health.live(now + UNREADY_AFTER), Ok(()));
        assert_eq!(health.live(now + STUCK_AFTER), Err("the labeller is stuck".to_owned()));
    }
}
