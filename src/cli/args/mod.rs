//! Groups of options that several commands share.

mod classifier;
mod cluster;
mod input;
mod monitor;

pub use classifier::ClassifierArgs;
pub use cluster::ClusterArgs;
pub use input::{Input, InputArgs, LayoutArgs, Rejected, ThreadsArgs};
pub use monitor::MonitorArgs;
