//! All that touches rdkafka.

mod cluster;
pub mod connection;
mod failure;
mod group;
mod in_process;
mod intake;
mod membership;
mod message;
mod provision;
mod reader;
pub mod statuses;
mod writer;

pub use cluster::{Cluster, Topics, partition_of};
pub use failure::{is_transient, patiently, with_advice};
pub use group::{Bookmark, Bookmarks, Group, GroupCommit};
pub use in_process::InProcess;
pub use intake::{Batch, Intake};
pub use membership::{Change, Membership};
pub use message::Message;
pub use provision::Provision;
pub use reader::{Follower, Reader};
pub use writer::{Landed, Outgoing, Transaction, Writer};
