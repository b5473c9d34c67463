use std::{
    net::TcpListener,
    os::unix::process::CommandExt,
    path::PathBuf,
    process::{Child, Command, Stdio},
    sync::{
        LazyLock,
        atomic::{AtomicU16, Ordering},
    },
    time::{Duration, Instant},
};

use rdkafka::{
    ClientConfig, Message, Offset, TopicPartitionList,
    admin::{
        AdminClient, AdminOptions, NewPartitions, NewTopic, ResourceSpecifier, TopicReplication,
    },
    client::DefaultClientContext,
    consumer::{BaseConsumer, Consumer},
    error::KafkaResult,
};
use serde_json::Value;

use super::{PATIENCE, eventually, succeed};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/kafka");
const REQUEST: Duration = Duration::from_secs(5);

/// Shorter housekeeping intervals than Kafka's own, so that tests wait less.
const PROMPT: [&str; 4] = [
    "auto.create.topics.enable=false",
    "group.min.session.timeout.ms=1000",
    "log.cleaner.backoff.ms=500",
    "transaction.abort.timed.out.transaction.cleanup.interval.ms=1000",
];

/// One broker, or a cluster of them.
pub struct Broker {
    pub address: String,
    pub nodes: u16,
    port: u16,
    dir: PathBuf,
    settings: Vec<String>,
    /// Ends the broker and removes its data once its standard input closes, however the tests end.
    janitor: Child,
}

pub struct Partition {
    pub id: i32,
    pub leader: i32,
    pub replicas: usize,
    pub in_sync: usize,
}

fn wait<T>(request: impl Future<Output = KafkaResult<T>>) -> T {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(request).unwrap()
}

/// A committed record.
pub struct Record {
    pub partition: i32,
    pub key: Vec<u8>,
    pub value: Vec<u8>,
    /// Names and values, run together.
    pub headers: Vec<u8>,
}

impl Record {
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.value).expect("the record is JSON")
    }
}

/// The first of `count` free ports in a row, below those that the kernel gives to clients.
/// None is given twice, since a broker takes seconds to open its own.
pub fn free_ports(count: u16) -> u16 {
    static NEXT: LazyLock<AtomicU16> = LazyLock::new(|| fastrand::u16(21_000..29_000).into());
    let is_free = |port| TcpListener::bind(("127.0.0.1", port)).is_ok();
    let mut candidates = (0..1000).map(|_| NEXT.fetch_add(count, Ordering::Relaxed));
    candidates.find(|&first| (first..first + count).all(is_free)).expect("a free port")
}

impl Broker {
    /// For tests that leave the broker itself alone.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Broker> = LazyLock::new(|| Broker::start(free_ports(2), &[]));
        &SHARED
    }

    /// Takes `port` and the next one. Each setting is a server property, as `KEY=VALUE`.
    pub fn start(port: u16, settings: &[String]) -> Self {
        Self::start_nodes(port, 1, settings)
    }

    pub fn cluster_of(nodes: u16, settings: &[String]) -> Self {
        Self::start_nodes(free_ports(2 * nodes), nodes, settings)
    }

    fn start_nodes(port: u16, nodes: u16, settings: &[String]) -> Self {
        let dir = tempfile::Builder::new().prefix("smokestream-kafka-").tempdir().unwrap().keep();
        let janitor = Command::new("sh")
            .args(["-c", r#"read -r _; "$0" kill --dir "$1"; rm -r "$1""#, SCRIPT])
            .arg(&dir)
            .stdin(Stdio::piped())
            .process_group(0)
            .spawn()
            .unwrap();
        let settings = PROMPT.map(String::from).into_iter().chain(settings.to_vec()).collect();
        let addresses = Vec::from_iter((0..nodes).map(|n| format!("127.0.0.1:{}", port + 2 * n)));
        let broker = Self { address: addresses.join(","), nodes, port, dir, settings, janitor };
        broker.launch();
        broker
    }

    /// Starts the brokers on the data they have, and waits until they serve.
    pub fn launch(&self) {
        succeed(&mut self.script("start"));
    }

    /// SIGKILL.
    pub fn kill(&self) {
        succeed(&mut self.script("kill"));
    }

    pub fn launch_node(&self, node: i32) {
        succeed(self.script("start").args(["--node", &node.to_string()]));
    }

    pub fn kill_node(&self, node: i32) {
        succeed(self.script("kill").args(["--node", &node.to_string()]));
    }

    fn script(&self, action: &str) -> Command {
        let mut script = Command::new(SCRIPT);
        script.args([action, "--port", &self.port.to_string(), "--dir"]).arg(&self.dir);
        script.args(["--brokers", &self.nodes.to_string()]);
        script.args(self.settings.iter().flat_map(|setting| ["--set", setting]));
        script
    }

    /// Runs one of Kafka's own command-line tools against this broker.
    pub fn tool(&self, class: &str, arguments: &[&str]) -> String {
        let mut tool = Command::new(SCRIPT);
        succeed(tool.args(["tool", class, "--bootstrap-server", &self.address]).args(arguments))
    }

    pub fn client(&self) -> ClientConfig {
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", &self.address).set("reconnect.backoff.max.ms", "500");
        config.set("metadata.recovery.strategy", "none");
        config
    }

    /// A consumer that joins no group, and sees the true end of a topic, past open transactions.
    pub fn observer(&self, group: &str) -> BaseConsumer {
        let mut config = self.client();
        config.set("group.id", group).set("enable.auto.commit", "false");
        config.set("isolation.level", "read_uncommitted").create().unwrap()
    }

    pub fn create_topic(&self, name: &str, partitions: i32, settings: &[(&str, &str)]) {
        let mut topic = NewTopic::new(name, partitions, TopicReplication::Fixed(self.nodes.into()));
        topic.config = settings.to_vec();
        wait(self.admin().create_topics([&topic], &AdminOptions::new())).remove(0).unwrap();
        let observer = self.observer("tests");
        eventually("the new topic has leaders", || Self::ends(&observer, name).is_some());
    }

    pub fn delete_topic(&self, name: &str) {
        wait(self.admin().delete_topics(&[name], &AdminOptions::new())).remove(0).unwrap();
    }

    pub fn add_partitions(&self, topic: &str, total: usize) {
        let more = NewPartitions::new(topic, total);
        wait(self.admin().create_partitions([&more], &AdminOptions::new())).remove(0).unwrap();
    }

    /// As Kafka does by itself once a group has been empty for a week.
    pub fn forget_group(&self, name: &str) {
        eventually("the group is empty", || {
            wait(self.admin().delete_groups(&[name], &AdminOptions::new()))[0].is_ok()
        });
    }

    pub fn setting(&self, topic: &str, name: &str) -> String {
        let topic = ResourceSpecifier::Topic(topic);
        let found = wait(self.admin().describe_configs([&topic], &AdminOptions::new())).remove(0);
        found.unwrap().get(name).unwrap().value.clone().unwrap()
    }

    fn admin(&self) -> AdminClient<DefaultClientContext> {
        self.client().create().unwrap()
    }

    /// The topic's partitions, and how many brokers are up.
    pub fn layout(&self, topic: &str) -> (Vec<Partition>, usize) {
        let observer = self.observer("tests");
        let mut metadata = None;
        eventually("a broker answers", || {
            metadata = observer.fetch_metadata(Some(topic), REQUEST).ok();
            metadata.is_some()
        });
        let metadata = metadata.unwrap();
        let partitions = metadata.topics()[0].partitions().iter().map(|it| Partition {
            id: it.id(),
            leader: it.leader(),
            replicas: it.replicas().len(),
            in_sync: it.isr().len(),
        });
        (partitions.collect(), metadata.brokers().len())
    }

    /// The end offset of each partition, or none while the topic or the broker is away.
    pub fn ends(observer: &BaseConsumer, topic: &str) -> Option<Vec<i64>> {
        let metadata = observer.fetch_metadata(Some(topic), REQUEST).ok()?;
        let count = metadata.topics().first()?.partitions().len() as i32;
        let end = |partition| Some(observer.fetch_watermarks(topic, partition, REQUEST).ok()?.1);
        (0..count).map(end).collect::<Option<Vec<_>>>().filter(|ends| !ends.is_empty())
    }

    /// The offset that the observer's group has committed in each of the first `count` partitions.
    pub fn committed(observer: &BaseConsumer, topic: &str, count: usize) -> Option<Vec<i64>> {
        let mut partitions = TopicPartitionList::new();
        partitions.add_partition_range(topic, 0, count as i32 - 1);
        Some(offsets(&observer.committed_offsets(partitions, REQUEST).ok()?))
    }

    pub fn read(&self, topic: &str) -> Vec<Record> {
        let mut records = Vec::new();
        self.for_each(topic, |record| records.push(record));
        records
    }

    /// Every committed record up to the topic's present end, in order within each partition.
    pub fn for_each(&self, topic: &str, mut visit: impl FnMut(Record)) {
        let (observer, mut ends) = (self.observer("tests"), None);
        eventually(&format!("{topic} can be read"), || {
            ends = Self::ends(&observer, topic);
            ends.is_some()
        });
        let ends = ends.unwrap();
        let mut config = self.client();
        config.set("group.id", "tests").set("enable.auto.commit", "false");
        config.set("fetch.wait.max.ms", "50").set("fetch.queue.backoff.ms", "10");
        let reader: BaseConsumer =
            config.set("isolation.level", "read_committed").create().unwrap();
        let mut partitions = TopicPartitionList::new();
        partitions.add_partition_range(topic, 0, ends.len() as i32 - 1);
        partitions.set_all_offsets(Offset::Beginning).unwrap();
        reader.assign(&partitions).unwrap();

        let mut last_record = Instant::now();
        loop {
            if let Some(Ok(message)) = reader.poll(Duration::from_millis(50)) {
                visit(record(&message));
                last_record = Instant::now();
            } else if offsets(&reader.position().unwrap())
                .iter()
                .zip(&ends)
                .all(|(at, end)| at >= end)
            {
                return;
            }
            assert!(last_record.elapsed() < PATIENCE, "cannot read {topic} to its end");
        }
    }
}

fn record(message: &impl Message) -> Record {
    use rdkafka::message::Headers;
    let headers = message.headers().into_iter().flat_map(Headers::iter);
    let headers = headers.flat_map(|h| [h.key.as_bytes(), h.value.unwrap_or_default()].concat());
    Record {
        partition: message.partition(),
        key: message.key().unwrap_or_default().to_vec(),
        value: message.payload().unwrap_or_default().to_vec(),
        headers: headers.collect(),
    }
}

/// By partition, with 0 where there is none yet.
fn offsets(list: &TopicPartitionList) -> Vec<i64> {
    let mut offsets = vec![0; list.count()];
    for entry in list.elements() {
        offsets[entry.partition() as usize] = entry.offset().to_raw().unwrap_or(0).max(0);
    }
    offsets
}

impl Drop for Broker {
    fn drop(&mut self) {
        // `wait` closes the janitor's standard input first.
        self.janitor.wait().unwrap();
    }
}
