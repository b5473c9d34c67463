//! Groups of options that several commands share.

mod classifier;
mod days;
mod input;
mod labelled;
mod output;
mod status_output;
mod training;

pub use classifier::ClassifierArgs;
pub use days::{DayArgs, day, read_people, today, try_people};
#[cfg(feature = "service")]
pub use input::{Input, LayoutArgs, encoding};
pub use input::{InputArgs, Rejected, ThreadsArgs};
pub use labelled::{LabelledArgs, label_name, read_cases};
pub use output::{OmopArgs, buffered_stdout, show_on_terminal};
pub use status_output::StatusOutputArgs;
pub use training::TrainingArgs;
