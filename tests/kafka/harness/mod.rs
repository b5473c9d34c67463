//! Brokers, deployments and instances. Nothing here uses the smokestream library.

mod broker;
mod deployment;
mod instance;

use std::{
    process::{Command, Output},
    thread,
    time::{Duration, Instant},
};

pub use broker::{Broker, Record, free_ports};
pub use deployment::Deployment;
pub use instance::Instance;

/// Only bounds a hang. No test measures time.
pub const PATIENCE: Duration = Duration::from_secs(180);

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(100));
    }
}

/// Runs a command that must succeed, and returns its standard output.
#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().expect("the command starts");
    assert!(output.status.success(), "{command:?}: {}\n{}", output.status, printed(&output));
    String::from_utf8(output.stdout).unwrap()
}

/// Standard output, then standard error.
pub fn printed(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned()
}
