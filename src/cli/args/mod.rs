//! Groups of options that several commands share.

mod classifier;
mod cluster;
mod monitor;

pub use classifier::ClassifierArgs;
pub use cluster::ClusterArgs;
pub use monitor::MonitorArgs;
