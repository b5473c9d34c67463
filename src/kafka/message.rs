//! A record as read from a topic.

use rdkafka::{
    Message as _,
    message::{BorrowedMessage, Headers},
};

pub struct Message<'a>(pub(super) BorrowedMessage<'a>);

impl Message<'_> {
    pub fn partition(&self) -> i32 {
        self.0.partition()
    }

    pub fn offset(&self) -> i64 {
        self.0.offset()
    }

    /// Milliseconds since 1970, or 0 if the producer set none.
    pub fn timestamp(&self) -> i64 {
        self.0.timestamp().to_millis().unwrap_or(0)
    }

    pub fn key(&self) -> &[u8] {
        self.0.key().unwrap_or_default()
    }

    /// None for a tombstone.
    pub fn value(&self) -> Option<&[u8]> {
        self.0.payload()
    }

    pub fn header(&self, name: &str) -> Option<&[u8]> {
        self.0.headers()?.iter().find(|header| header.key == name)?.value
    }
}
