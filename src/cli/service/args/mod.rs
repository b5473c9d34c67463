//! Groups of options that several of the service's commands share.

mod cluster;
mod labelling;
mod monitor;
mod pace;
mod topics;
mod view;

pub use cluster::ClusterArgs;
pub use labelling::LabellingArgs;
pub use monitor::MonitorArgs;
pub use pace::PaceArgs;
pub use topics::TopicArgs;
pub use view::ViewArgs;
