//! Reads settings, and creates topics.

use std::{collections::BTreeMap, str::FromStr};

use anyhow::{Context, Result};
use rdkafka::{
    admin::{
        AdminClient, AdminOptions, NewTopic, ResourceSpecifier, TopicReplication, TopicResult,
    },
    error::RDKafkaErrorCode,
};
use tokio::runtime::Runtime;

use super::{Cluster, cluster::REQUEST_TIMEOUT, connection::Alarm};

pub struct Admin {
    client: AdminClient<Alarm>,
    runtime: Runtime,
}

/// A topic's or a broker's properties. Empty without the DescribeConfigs ACL.
pub struct Properties(BTreeMap<String, String>);

impl Properties {
    pub fn get<T: FromStr>(&self, name: &str) -> Option<T> {
        self.0.get(name)?.parse().ok()
    }
}

impl Admin {
    pub fn connect(cluster: &Cluster) -> Result<Self> {
        Ok(Self {
            client: cluster.connection.admin().create_with_context(cluster.connection.alarm())?,
            runtime: tokio::runtime::Builder::new_current_thread().build()?,
        })
    }

    pub fn properties(&self, of: ResourceSpecifier) -> Result<Properties> {
        let described = self.runtime.block_on(self.client.describe_configs([&of], &options()));
        let described = described.context("asking Kafka for its settings")?;
        let entries = described.into_iter().flatten().flat_map(|resource| resource.entries);
        Ok(Properties(entries.filter_map(|entry| Some((entry.name, entry.value?))).collect()))
    }

    pub fn create(&self, topics: &[NewTopic]) -> Result<Vec<TopicResult>> {
        let created = self.runtime.block_on(self.client.create_topics(topics, &options()));
        created.context("creating the output topics")
    }

    /// Whether the cluster has brokers enough to create `topic` with so many replicas. Those that
    /// are down count too. -1 stands for the cluster's default.
    pub fn can_place(&self, topic: &str, replicas: i32) -> Result<bool> {
        let trial = NewTopic::new(topic, 1, TopicReplication::Fixed(replicas));
        let options = options().validate_only(true);
        let outcomes = self.runtime.block_on(self.client.create_topics([&trial], &options));
        let outcomes = outcomes.context("asking how many replicas a topic can have")?;
        Ok(!matches!(outcomes[..], [Err((_, RDKafkaErrorCode::InvalidReplicationFactor))]))
    }
}

fn options() -> AdminOptions {
    AdminOptions::new().request_timeout(Some(3 * REQUEST_TIMEOUT))
}
