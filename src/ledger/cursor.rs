//! How far the notes topic has been read. Kafka forgets an idle group's offsets, so the ledger keeps this too.

use serde::{Deserialize, Serialize};

/// Tells a topic from an earlier one of the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TopicId(pub u128);

impl TopicId {
    /// Brokers before Kafka 2.8 give no ids, and then nothing can be told.
    pub fn has_changed(was: Option<Self>, is: Option<Self>) -> bool {
        was.zip(is).is_some_and(|(was, is)| was != is)
    }
}

/// The labeller's state in one partition of the notes topic.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
// Beside its offsets, format 1 kept only `epoch` and `refused_in_a_row`.
#[serde(default)]
pub struct Cursor {
    pub topic: String,
    pub topic_id: Option<TopicId>,
    /// The first offset not yet read.
    pub next: i64,
    /// See `Origin::epoch`.
    pub epoch: u64,
    /// Dead letters since the last valid note. Kept, so that a restart gets no new budget.
    pub refused_in_a_row: u64,
    /// No message from `next` on was sent before this time, in milliseconds.
    pub sent_after: i64,
    /// Hashes the classifier and the layout that read the last batch.
    pub settings: Option<u64>,
}
