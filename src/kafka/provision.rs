//! Creates the output topics that are missing, and checks those that exist.

use std::{
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use rdkafka::{
    admin::{AdminClient, AdminOptions, NewTopic, ResourceSpecifier, TopicReplication},
    client::DefaultClientContext,
    error::RDKafkaErrorCode,
};
use tokio::runtime::Runtime;

use super::{Cluster, cluster::REQUEST_TIMEOUT};

/// Thirty days: long enough for an aggregator that is down over a holiday.
const RETENTION_MS: &str = "2592000000";

/// How missing topics are made.
#[derive(Clone, Copy, Debug)]
pub struct Provision {
    pub partitions: i32,
    /// Three unless told, or as many as there are brokers.
    pub replication_factor: Option<i32>,
    pub observations: bool,
}

struct Wanted<'a> {
    name: &'a str,
    cleanup: &'static str,
    partitions: i32,
}

impl Provision {
    pub fn apply(&self, cluster: &Cluster) -> Result<()> {
        let topics = &cluster.topics;
        let partitions = match cluster.partition_count(&topics.document_labels)? {
            Some(existing) => existing,
            None => cluster.partition_count(&topics.ledger)?.unwrap_or(self.partitions),
        };
        let mut wanted = vec![
            Wanted { name: &topics.document_labels, cleanup: "delete", partitions },
            Wanted { name: &topics.sentence_labels, cleanup: "delete", partitions },
            Wanted { name: &topics.dead_letters, cleanup: "delete", partitions: 1 },
            Wanted { name: &topics.patient_status, cleanup: "compact", partitions },
            Wanted { name: &topics.ledger, cleanup: "compact", partitions },
        ];
        if self.observations {
            wanted.push(Wanted { name: &topics.observations, cleanup: "compact", partitions });
        }
        ensure!(
            wanted.iter().all(|topic| topic.name != topics.notes),
            "--notes-topic {} is one of this deployment's own outputs; name the topic of the notes",
            topics.notes
        );
        let admin = Admin::connect(cluster)?;
        let mut missing = Vec::new();
        for topic in &wanted {
            match cluster.partition_count(topic.name)? {
                Some(_) => admin.check_cleanup(topic)?,
                None => missing.push(topic),
            }
        }
        if missing.is_empty() {
            return Ok(());
        }
        let copies = self.replication_factor.unwrap_or(cluster.broker_count()?.min(3) as i32);
        admin.create(&missing, copies)?;
        missing.iter().try_for_each(|topic| wait_until_served(cluster, topic.name))
    }
}

struct Admin {
    client: AdminClient<DefaultClientContext>,
    options: AdminOptions,
    runtime: Runtime,
}

impl Admin {
    fn connect(cluster: &Cluster) -> Result<Self> {
        Ok(Self {
            client: cluster.connection.admin().create()?,
            options: AdminOptions::new().request_timeout(Some(3 * REQUEST_TIMEOUT)),
            runtime: tokio::runtime::Builder::new_current_thread().build()?,
        })
    }

    fn create(&self, topics: &[&Wanted], copies: i32) -> Result<()> {
        let requests = Vec::from_iter(topics.iter().map(|topic| {
            let new = NewTopic::new(topic.name, topic.partitions, TopicReplication::Fixed(copies))
                .set("cleanup.policy", topic.cleanup)
                .set("min.insync.replicas", if copies >= 3 { "2" } else { "1" });
            if topic.cleanup == "delete" { new.set("retention.ms", RETENTION_MS) } else { new }
        }));
        let created = self.runtime.block_on(self.client.create_topics(&requests, &self.options));
        for outcome in created.context("creating the output topics")? {
            match outcome {
                Ok(topic) => tracing::info!(topic, copies, "created a topic"),
                // Another instance started at the same moment.
                Err((_, RDKafkaErrorCode::TopicAlreadyExists)) => {}
                Err((topic, code)) => {
                    let needed = topics.iter().map(|Wanted { name, cleanup, partitions }| {
                        format!("\n  {name}: cleanup.policy={cleanup}, {partitions} partitions")
                    });
                    bail!(
                        "could not create the topic {topic} with {copies} replicas: {code}; \
                         check --replication-factor and the ACLs, or have an administrator create:{}",
                        String::from_iter(needed)
                    )
                }
            }
        }
        Ok(())
    }

    fn check_cleanup(&self, Wanted { name, cleanup, .. }: &Wanted) -> Result<()> {
        let topic = [ResourceSpecifier::Topic(name)];
        let request = self.client.describe_configs(&topic, &self.options);
        let described = self.runtime.block_on(request)?;
        let policy =
            described.iter().flatten().find_map(|t| t.get("cleanup.policy")?.value.clone());
        let policy = policy.with_context(|| {
            format!("cannot read the cleanup policy of {name}; grant the DescribeConfigs ACL on it")
        })?;
        ensure!(
            policy == *cleanup,
            "the topic {name} has cleanup.policy={policy}, under which Kafka would discard records \
             that are still needed; set it to {cleanup}: kafka-configs.sh --alter --topic {name} \
             --add-config cleanup.policy={cleanup}"
        );
        Ok(())
    }
}

/// Brokers learn of a new topic a moment after the controller has made it.
fn wait_until_served(cluster: &Cluster, topic: &str) -> Result<()> {
    let deadline = Instant::now() + 3 * REQUEST_TIMEOUT;
    loop {
        let served = cluster.existing_partition_count(topic).and_then(|count| {
            (0..count).try_for_each(|partition| cluster.offsets(topic, partition).map(drop))
        });
        if served.is_ok() || Instant::now() > deadline {
            return served;
        }
        thread::sleep(Duration::from_millis(50));
    }
}
