//! The commands that need Kafka.

mod args;
mod backfill;
mod demo;
mod export;
mod meter;
mod repair;
mod replay;
mod run;
mod screen;
mod signals;
mod status;
mod status_line;
mod verify;
mod watch;

use std::process::ExitCode;

pub use args::ClusterArgs;
pub use screen::each_chart;

use crate::{
    kafka::{
        self,
        connection::{ProbeError, PropertyError},
    },
    pipeline::{OtherNotesTopic, WrongRegistry},
};

/// The same code that clap gives a wrong flag.
const BAD_SETTINGS: u8 = 2;
const KAFKA_UNREACHABLE: u8 = 4;
const KAFKA_REFUSED: u8 = 5;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Watch the service work on sample notes, or on yours; needs no Kafka
    Demo(demo::Args),
    /// Run the service: notes off a Kafka topic, labels and patient statuses out
    Run(run::Args),
    /// Label history from files, beside live traffic
    Backfill(backfill::Args),
    /// Label the notes topic again with the current lexicon and model
    Replay(replay::Args),
    /// Show one patient's history, and the timeline behind it
    Status(status::Args),
    /// Print each patient status as it is published
    Watch(watch::Args),
    /// Write every patient's status from the service, now or on any day
    Export(export::Args),
    /// Recount the ledger, and compare it with the status topic
    Verify(verify::Args),
    /// Publish again each status that `verify` finds wrong, with the service stopped
    Repair(repair::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let outcome = match self {
            Self::Backfill(args) => backfill::run(args),
            Self::Demo(args) => demo::run(args),
            Self::Export(args) => export::run(args),
            Self::Repair(args) => repair::run(args),
            Self::Replay(args) => replay::run(args),
            Self::Run(args) => run::run(args),
            Self::Status(args) => status::run(args),
            Self::Verify(args) => verify::run(args),
            Self::Watch(args) => watch::run(args),
        };
        outcome.map_err(kafka::with_advice)
    }
}

/// None for an error that has no code of its own.
pub fn exit_code(error: &anyhow::Error) -> Option<u8> {
    let is_wrong_setting = error.is::<PropertyError>()
        || error.is::<OtherNotesTopic>()
        || error.is::<WrongRegistry>()
        || kafka::is_wrong_property(error);
    Some(match error.downcast_ref::<ProbeError>() {
        Some(ProbeError::Setup(_)) => BAD_SETTINGS,
        Some(probe) if probe.is_refusal() => KAFKA_REFUSED,
        Some(_) => KAFKA_UNREACHABLE,
        None if is_wrong_setting => BAD_SETTINGS,
        None => return None,
    })
}
