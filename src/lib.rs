//! Smoking status from clinical notes.
//!
//! Modules import one way, in the order that `docs/architecture.md` lists them.

pub mod classify;
pub mod cli;
pub mod cohort;
pub mod domain;
pub mod formats;
pub mod kafka;
pub mod learn;
pub mod ledger;
pub mod lexicon;
pub mod model;
pub mod monitor;
pub mod pipeline;
pub mod store;
pub mod text;
