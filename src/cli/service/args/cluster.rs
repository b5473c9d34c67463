use std::time::Duration;

use crate::{
    cli::exit,
    kafka::{
        Cluster,
        connection::{Connection, Property},
    },
};

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Kafka")]
pub struct ClusterArgs {
    /// Brokers to contact first, separated by commas
    #[arg(long, value_name = "HOST:PORT", default_value = "localhost:9092", value_parser = brokers)]
    pub brokers: String,
    /// Names this deployment's output topics, consumer groups and transactional ids
    #[arg(long, default_value = "smokestream", value_parser = topic_name)]
    pub prefix: String,
    /// The topic that notes arrive on; it is only ever read
    #[arg(long, value_name = "TOPIC", default_value = "notes", value_parser = topic_name)]
    pub notes_topic: String,
    /// A librdkafka property, such as security.protocol=ssl; repeat for more
    ///
    /// Other users of this machine can see a command line. Put a password in the configuration
    /// file's [kafka] table, or in SMOKESTREAM_KAFKA_SASL_PASSWORD.
    #[arg(long, short = 'X', value_name = "NAME=VALUE")]
    pub kafka: Vec<Property>,
    /// How long to wait at the start for a broker to answer
    #[arg(long, value_name = "DURATION", default_value = "10s", value_parser = humantime::parse_duration)]
    pub connect_timeout: Duration,
}

impl ClusterArgs {
    /// Checks the properties, then that a broker answers and accepts the credentials.
    /// Should they be refused later, the process ends.
    pub fn cluster(&self) -> anyhow::Result<Cluster> {
        let connection = Connection::new(&self.brokers, &self.kafka)?;
        connection.probe(self.connect_timeout)?;
        connection.guard(|refusal| exit::at_once(&refusal.into()))?;
        Cluster::new(connection, &self.prefix, &self.notes_topic)
    }
}

fn brokers(typed: &str) -> Result<String, &'static str> {
    let listed: Vec<_> = typed.split([',', ' ']).filter(|broker| !broker.is_empty()).collect();
    if listed.is_empty() { Err("name at least one broker") } else { Ok(listed.join(",")) }
}

/// Kafka allows 249 characters; the rest is left for the suffixes that a prefix gets.
fn topic_name(typed: &str) -> Result<String, &'static str> {
    let legal = typed.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
    if legal && (1..=200).contains(&typed.len()) && !matches!(typed, "." | "..") {
        Ok(typed.to_owned())
    } else {
        Err("use 1 to 200 ASCII letters, digits, dots, underscores and hyphens")
    }
}
