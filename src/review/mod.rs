//! A person's review of notes: the queues, the work file, and all that needs a note's text again
//! after it was counted.

mod cases;
mod collection;
mod desk;
mod mark;
mod passages;
mod patient;
mod reading;
mod roster;
mod sample;
mod shelf;
mod teaching;
#[cfg(test)]
mod tests;
mod vault;
mod work;

pub use cases::{ReviewedError, for_evaluation, for_training, of_patients};
pub use collection::{Collection, NoteRef};
pub use desk::{Decision, Desk, DeskError};
pub use mark::Queue;
pub use patient::quotes;
pub use roster::{Filter, Listing};
pub use sample::Drawing;
pub use work::{Work, WorkError};
