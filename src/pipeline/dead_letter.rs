//! The record of a message that could not be used.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::kafka::{Message, Outgoing, Topics, Transaction};

/// Says where a message is and why it was refused. It holds nothing of the message itself.
#[derive(Debug, Serialize, JsonSchema)]
pub struct DeadLetter {
    pub topic: String,
    pub partition: i32,
    pub offset: i64,
    /// A stable name for the kind of fault.
    pub code: &'static str,
    /// What is wrong, and what to do about it.
    pub reason: String,
}

impl DeadLetter {
    pub(super) fn new(topic: &str, message: &Message, code: &'static str, reason: String) -> Self {
        let (partition, offset) = (message.partition(), message.offset());
        Self { topic: topic.to_owned(), partition, offset, code, reason }
    }

    pub(super) fn send(&self, transaction: &Transaction, topics: &Topics) -> Result<()> {
        let value = serde_json::to_vec(self)?;
        transaction.send(Outgoing {
            topic: &topics.dead_letters,
            value: Some(&value),
            ..Outgoing::default()
        })
    }
}
