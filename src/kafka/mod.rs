//! All that touches rdkafka.

pub mod connection;
