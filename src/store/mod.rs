//! All that touches sled: a local copy of the ledger, which may be lost at any time.

mod directory;
mod partition;

pub use directory::{Owner, StateDir};
pub use partition::{Checkpoint, PartitionStore};

#[cfg(test)]
mod tests;
