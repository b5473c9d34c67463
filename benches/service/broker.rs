//! One measurement's topics, and plain clients for them.

use std::{thread, time::Duration};

use anyhow::{Result, anyhow};
use rdkafka::{
    ClientConfig, Offset, TopicPartitionList,
    admin::{AdminClient, AdminOptions, NewTopic, TopicReplication},
    client::DefaultClientContext,
    consumer::{BaseConsumer, Consumer},
    error::RDKafkaErrorCode,
    producer::{BaseRecord, DefaultProducerContext, Producer as _, ThreadedProducer},
};
use tokio::runtime::Runtime;

/// The service's default.
pub const PARTITIONS: i32 = 12;
pub const TIMEOUT: Duration = Duration::from_secs(300);

pub type Producer = ThreadedProducer<DefaultProducerContext>;

pub struct Broker {
    pub address: String,
    pub prefix: String,
    admin: AdminClient<DefaultClientContext>,
    runtime: Runtime,
}

impl Broker {
    pub fn new(address: &str) -> Result<Self> {
        let broker = Self {
            address: address.to_owned(),
            prefix: format!("bench-{:08x}", fastrand::u32(..)),
            admin: ClientConfig::new().set("bootstrap.servers", address).create()?,
            runtime: tokio::runtime::Builder::new_current_thread().build()?,
        };
        broker.create_topic("notes")?;
        Ok(broker)
    }

    pub fn topic(&self, suffix: &str) -> String {
        format!("{}.{suffix}", self.prefix)
    }

    pub fn create_topic(&self, suffix: &str) -> Result<String> {
        let name = self.topic(suffix);
        let topic = NewTopic::new(&name, PARTITIONS, TopicReplication::Fixed(-1));
        let mut created =
            self.runtime.block_on(self.admin.create_topics([&topic], &AdminOptions::new()))?;
        created.remove(0).map_err(|(name, code)| anyhow!("creating {name}: {code}"))
    }

    fn config(&self) -> ClientConfig {
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", &self.address).set("log_level", "3");
        config
    }

    pub fn producer(&self, transactional: bool) -> Result<Producer> {
        let mut config = self.config();
        config.set("compression.type", "lz4").set("retry.backoff.ms", "5");
        config.set("enable.idempotence", "true").set("queue.buffering.max.kbytes", "65536");
        if !transactional {
            return Ok(config.create()?);
        }
        config.set("transactional.id", self.topic(&fastrand::u32(..).to_string()));
        let producer: Producer = config.set("transaction.timeout.ms", "600000").create()?;
        producer.init_transactions(TIMEOUT)?;
        Ok(producer)
    }

    /// Sends notes of up to 16 MB, each packed with zstd.
    pub fn send_packed(&self, notes: impl Iterator<Item = String>) -> Result<()> {
        let producer: Producer = (self.config())
            .set("compression.type", "zstd")
            .set("message.max.bytes", "16000000")
            .set("queue.buffering.max.kbytes", "65536")
            .create()?;
        for note in notes {
            send(&producer, &self.topic("notes"), note.as_bytes())?;
        }
        Ok(producer.flush(TIMEOUT)?)
    }

    /// Reads the committed records of a topic from its start, in large fetches.
    pub fn consumer(&self, suffix: &str) -> Result<BaseConsumer> {
        let consumer: BaseConsumer = (self.config())
            .set("group.id", self.topic("bench"))
            .set("enable.auto.commit", "false")
            .set("fetch.wait.max.ms", "100")
            .set("fetch.queue.backoff.ms", "10")
            .set("fetch.max.bytes", "16777216")
            .set("queued.max.messages.kbytes", "32768")
            .create()?;
        let mut partitions = TopicPartitionList::new();
        partitions.add_partition_range(&self.topic(suffix), 0, PARTITIONS - 1);
        partitions.set_all_offsets(Offset::Beginning)?;
        consumer.assign(&partitions)?;
        Ok(consumer)
    }

    /// Sends notes in one transaction. They all appear as this returns, so a clock can start then.
    pub fn release_at_once(&self, notes: impl Iterator<Item = String>) -> Result<()> {
        let (producer, topic) = (self.producer(true)?, self.topic("notes"));
        producer.begin_transaction()?;
        for note in notes {
            send(&producer, &topic, note.as_bytes())?;
        }
        let committed = commit(&producer);
        // Dropping a producer takes up to a tenth of a second.
        thread::spawn(move || drop(producer));
        committed
    }
}

impl Drop for Broker {
    fn drop(&mut self) {
        let Ok(metadata) = self.admin.inner().fetch_metadata(None, TIMEOUT) else { return };
        let names = metadata.topics().iter().map(|topic| topic.name());
        let ours = Vec::from_iter(names.filter(|name| name.starts_with(&self.topic(""))));
        if let Err(error) =
            self.runtime.block_on(self.admin.delete_topics(&ours, &AdminOptions::new()))
        {
            eprintln!("could not delete the topics {}.*: {error}", self.prefix);
        }
    }
}

pub fn send(producer: &Producer, topic: &str, value: &[u8]) -> Result<()> {
    loop {
        match producer.send(BaseRecord::<(), _>::to(topic).payload(value)) {
            Err((error, _)) if error.rdkafka_error_code() == Some(RDKafkaErrorCode::QueueFull) => {
                thread::sleep(Duration::from_millis(1));
            }
            sent => return Ok(sent.map_err(|(error, _)| error)?),
        }
    }
}

/// Flushes in short steps first, as the service does, since rdkafka's own steps are 100 ms.
pub fn commit(producer: &Producer) -> Result<()> {
    while producer.flush(Duration::ZERO).is_err() {
        thread::sleep(Duration::from_micros(500));
    }
    Ok(producer.commit_transaction(TIMEOUT)?)
}
