//! The service and the jobs that run beside it. `docs/guarantees.md` explains the protocol.

mod aggregator;
mod backfill;
pub mod charts;
mod context;
mod cursors;
mod dead_letter;
mod deployment;
mod events;
mod faults;
mod labeller;
mod labels;
mod ledger_feed;
mod loader;
mod lookout;
mod notes_topic;
mod registry;
pub mod repair;
pub mod replay;
mod sandbox;
mod sending;
mod service;
mod tally;
pub mod verify;
mod wait;
mod worker;

use std::time::{SystemTime, UNIX_EPOCH};

pub use backfill::Backfill;
pub use context::Settings;
pub use dead_letter::DeadLetter;
pub use deployment::Deployment;
pub use labels::Labelling;
pub use loader::{Rate, Target};
pub use notes_topic::OtherNotesTopic;
pub use registry::{Registry, WrongRegistry};
pub use sandbox::Sandbox;
pub use service::Service;
pub use wait::{Waiting, wait_until_counted};

/// Orders runs against each other, and shows up a message's false timestamp. No label depends on it.
fn now_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64)
}
