//! All that touches rdkafka.

mod cluster;
pub mod connection;
mod failure;
mod group;
mod in_process;
mod member;
mod message;
mod provision;
mod reader;
mod rebalance;
pub mod statuses;
mod writer;

pub use cluster::{Cluster, Topics, partition_of};
pub use failure::{is_transient, with_advice};
pub use group::{Bookmark, Bookmarks, Group, GroupCommit};
pub use in_process::InProcess;
pub use member::{Batch, Member};
pub use message::Message;
pub use provision::Provision;
pub use reader::{Follower, Reader};
pub use rebalance::Change;
pub use writer::{Landed, Outgoing, Transaction, Writer};
