//! Smoking status from clinical notes.
//!
//! Modules import one way, in the order that `docs/development.md` lists them.

// `eprintln!` panics if standard error is closed.
#![deny(clippy::print_stderr)]

pub mod classify;
#[cfg(feature = "cli")]
pub mod cli;
pub mod cohort;
pub mod domain;
pub mod formats;
pub mod history;
pub mod jobs;
#[cfg(feature = "service")]
pub mod kafka;
pub mod learn;
pub mod ledger;
pub mod lexicon;
pub mod model;
#[cfg(feature = "service")]
pub mod monitor;
pub mod network;
#[cfg(feature = "service")]
pub mod pipeline;
#[cfg(feature = "cli")]
pub mod review;
pub mod rules;
#[cfg(feature = "service")]
pub mod store;
pub mod text;
