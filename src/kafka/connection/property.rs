//! The librdkafka properties that users may pass on. Any value may be a secret, so none is printed.

use std::{collections::BTreeMap, fmt};

use rdkafka::{ClientConfig, error::KafkaError, types::RDKafkaConfRes};

/// `NAME=VALUE` as typed. It is checked later, since a command-line parser's error would quote it.
#[derive(Clone)]
pub struct Property(String);

impl From<&str> for Property {
    fn from(typed: &str) -> Self {
        Self(typed.to_owned())
    }
}

impl fmt::Debug for Property {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Property(***)")
    }
}

#[derive(Debug, thiserror::Error)]
pub enum PropertyError {
    #[error("write each Kafka property as NAME=VALUE, such as -X security.protocol=ssl")]
    Malformed,
    #[error("the Kafka property {name} cannot be changed: {reason}")]
    Reserved { name: String, reason: &'static str },
    #[error("{name} is not a librdkafka property; {advice}")]
    Unknown { name: String, advice: &'static str },
    #[error("the Kafka property {name} is not accepted: {reason}")]
    Invalid { name: String, reason: String },
    #[error("{name} would be ignored; set the Kafka property security.protocol to {wanted}")]
    Unused { name: String, wanted: &'static str },
    #[error(
        "set the Kafka property sasl.mechanism to PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512; \
         Kerberos (GSSAPI) and OAUTHBEARER are not supported"
    )]
    Mechanism,
}

const ALIASES: &[(&str, &str)] = &[
    ("acks", "request.required.acks"),
    ("auto.commit.enable", "enable.auto.commit"),
    ("compression.type", "compression.codec"),
    ("delivery.timeout.ms", "message.timeout.ms"),
    ("linger.ms", "queue.buffering.max.ms"),
    ("max.in.flight", "max.in.flight.requests.per.connection"),
    ("max.partition.fetch.bytes", "fetch.message.max.bytes"),
    ("metadata.broker.list", "bootstrap.servers"),
    ("retries", "message.send.max.retries"),
    ("sasl.mechanism", MECHANISM),
];

const MECHANISM: &str = "sasl.mechanisms";

const OFFSETS: &str = "offsets are committed in the same transaction as the results";
const DURABLE: &str = "records could be lost, repeated or reordered";
const HANDOVER: &str = "partitions are handed over by the classic cooperative protocol";

/// Each reserved property, the values that only restate what is set anyway, and the reason.
const RESERVED: &[(&str, &[&str], &str)] = &[
    ("allow.auto.create.topics", &["false"], "a topic would get the wrong cleanup policy"),
    ("auto.offset.reset", &[], "notes that expired unread would be skipped silently"),
    ("bootstrap.servers", &[], "use --brokers"),
    ("delivery.report.only.error", &["false"], "every delivery is accounted for"),
    ("enable.auto.commit", &["false"], OFFSETS),
    ("enable.auto.offset.store", &["false"], OFFSETS),
    ("enable.gapless.guarantee", &["false"], "it cannot be combined with transactions"),
    ("enable.idempotence", &["true"], DURABLE),
    ("enable.partition.eof", &[], "readers rely on it to find the end of a topic"),
    ("group.id", &[], "groups are named after --prefix"),
    ("group.instance.id", &[], "an instance has several consumers, which would fence each other"),
    ("group.protocol", &["classic"], HANDOVER),
    ("group.protocol.type", &["consumer"], HANDOVER),
    ("group.remote.assignor", &[], HANDOVER),
    ("isolation.level", &["read_committed"], "aborted records would be counted"),
    ("message.send.max.retries", &[], DURABLE),
    ("offset.store.method", &["broker"], OFFSETS),
    ("partition.assignment.strategy", &["cooperative-sticky"], HANDOVER),
    ("partitioner", &["murmur2_random"], "a patient's records must stay in one partition"),
    ("queuing.strategy", &["fifo"], DURABLE),
    ("request.required.acks", &["all", "-1"], DURABLE),
    ("topic.blacklist", &[], "a topic that is needed could be hidden"),
    ("transactional.id", &[], "transactional ids are named after --prefix"),
];

/// The one name of a property. librdkafka also takes any per-topic property with `topic.` in front.
pub fn canonical(name: &str) -> &str {
    let is_global = name.starts_with("topic.metadata.") || name == "topic.blacklist";
    let name = name.strip_prefix("topic.").filter(|_| !is_global).unwrap_or(name);
    ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, canonical)| canonical)
}

impl Property {
    /// The canonical name and the value, if librdkafka accepts them and the guarantees allow them.
    pub(super) fn checked(&self) -> Result<(String, String), PropertyError> {
        let (typed, value) = self.0.split_once('=').ok_or(PropertyError::Malformed)?;
        let typed = typed.trim().to_ascii_lowercase();
        if typed.is_empty() || !typed.chars().all(|c| c.is_ascii_alphanumeric() || "._".contains(c))
        {
            return Err(PropertyError::Malformed);
        }
        let name = canonical(&typed).to_owned();
        if let Some((_, harmless, reason)) = RESERVED.iter().find(|entry| entry.0 == name)
            && !harmless.contains(&value)
        {
            return Err(PropertyError::Reserved { name: typed, reason });
        }
        match ClientConfig::new().set(&name, value).create_native_config() {
            Ok(_) if name == MECHANISM => Ok((name, value.trim().to_ascii_uppercase())),
            Ok(_) => Ok((name, value.to_owned())),
            Err(KafkaError::ClientConfig(RDKafkaConfRes::RD_KAFKA_CONF_UNKNOWN, ..)) => {
                Err(PropertyError::Unknown { advice: advice_on_unknown(&name), name: typed })
            }
            Err(KafkaError::ClientConfig(_, reason, ..)) if !value.is_empty() => {
                Err(PropertyError::Invalid { name: typed, reason: reason.replace(value, "***") })
            }
            Err(_) => Err(PropertyError::Invalid {
                name: typed,
                reason: "its value is empty or holds a NUL character".to_owned(),
            }),
        }
    }
}

fn advice_on_unknown(name: &str) -> &'static str {
    if name.starts_with("sasl.jaas") {
        "use sasl.username and sasl.password"
    } else if name.starts_with("ssl.truststore") {
        "export the certificate authority as PEM and set ssl.ca.location"
    } else {
        "librdkafka's CONFIGURATION.md lists them"
    }
}

/// librdkafka ignores TLS and SASL settings unless `security.protocol` asks for them, which would
/// leave a connection that the user believes to be protected in the clear.
pub(super) fn check_security(properties: &BTreeMap<String, String>) -> Result<(), PropertyError> {
    let protocol = properties.get("security.protocol").map(|typed| typed.to_ascii_lowercase());
    let uses = |layer| protocol.iter().flat_map(|it| it.split('_')).any(|part| part == layer);
    for (layer, wanted) in [("sasl", "sasl_ssl"), ("ssl", "ssl or sasl_ssl")] {
        let setting = properties.keys().find(|name| name.split('.').any(|part| part == layer));
        if let Some(name) = setting.filter(|_| !uses(layer)) {
            return Err(PropertyError::Unused { name: name.clone(), wanted });
        }
    }
    let is_supported = |name: &String| name == "PLAIN" || name.starts_with("SCRAM-SHA-");
    if uses("sasl") && !properties.get(MECHANISM).is_some_and(is_supported) {
        return Err(PropertyError::Mechanism);
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Client {
    Consumer,
    Producer,
    Admin,
}

impl Client {
    /// librdkafka warns about each property that is meant for the other kind of client.
    pub(super) fn takes(self, name: &str) -> bool {
        const CONSUMER: &[&str] = &[
            "auto.commit.",
            "check.crcs",
            "coordinator.",
            "enable.auto.",
            "fetch.",
            "group.",
            "heartbeat.",
            "isolation.",
            "max.poll.",
            "offset.",
            "partition.",
            "queued.",
            "session.",
        ];
        const PRODUCER: &[&str] = &[
            "batch.",
            "compression.",
            "delivery.",
            "enable.gapless.",
            "enable.idempotence",
            "message.max.bytes",
            "message.timeout.",
            "partitioner",
            "queue.",
            "queuing.",
            "request.",
            "sticky.",
            "transaction.",
        ];
        let among = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        (self == Self::Consumer || !among(CONSUMER)) && (self == Self::Producer || !among(PRODUCER))
    }
}
