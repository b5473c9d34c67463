//! Groups of options that several commands share.

mod classifier;
mod cluster;
mod days;
mod input;
mod labelled;
mod labelling;
mod monitor;
mod output;
mod pace;
mod topics;
mod training;
mod view;

pub use classifier::ClassifierArgs;
pub use cluster::ClusterArgs;
pub use days::{DayArgs, day, read_people, read_people_if_any};
pub use input::{Input, InputArgs, LayoutArgs, Rejected, ThreadsArgs, encoding};
pub use labelled::{LabelledArgs, label_name, read_cases};
pub use labelling::LabellingArgs;
pub use monitor::MonitorArgs;
pub use output::{OutputArgs, StatusOutputArgs, buffered_stdout, show_on_terminal};
pub use pace::PaceArgs;
pub use topics::TopicArgs;
pub use training::TrainingArgs;
pub use view::ViewArgs;
