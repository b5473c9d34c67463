//! How to reach a cluster: the brokers, and the librdkafka properties that the user passed on.

mod guard;
mod probe;
mod property;

use std::{collections::BTreeMap, env, fmt};

pub use guard::Alarm;
pub use probe::ProbeError;
use property::Client;
pub use property::{Property, PropertyError};
use rdkafka::ClientConfig;

/// Every client is configured from one of these.
#[derive(Clone)]
pub struct Connection {
    brokers: String,
    /// By canonical name, so that two spellings of one property cannot both be set.
    properties: BTreeMap<String, String>,
    alarm: Alarm,
}

impl Connection {
    /// A connection with no properties of the user's.
    pub fn to(brokers: &str) -> Self {
        Self { brokers: brokers.to_owned(), properties: BTreeMap::new(), alarm: Alarm::default() }
    }

    /// Of two values for one property, the later stands.
    pub fn new(brokers: &str, properties: &[Property]) -> Result<Self, PropertyError> {
        let mut properties = properties.iter().map(Property::checked).collect::<Result<_, _>>()?;
        property::check_security(&properties)?;
        // The OpenSSL inside the binary heeds these variables, but knows no system's own paths.
        let has_authorities = properties.keys().any(|name| name.starts_with("ssl.ca."))
            || ["SSL_CERT_FILE", "SSL_CERT_DIR"].iter().any(|name| env::var_os(name).is_some());
        if !has_authorities {
            properties.insert("ssl.ca.location".to_owned(), "probe".to_owned());
        }
        Ok(Self { properties, ..Self::to(brokers) })
    }

    pub fn brokers(&self) -> &str {
        &self.brokers
    }

    /// Reads committed records only, and stores or commits no offset by itself.
    /// The user's properties override `defaults`, except the reserved ones.
    pub fn consumer(&self, defaults: &[(&str, &str)]) -> ClientConfig {
        let base = [
            ("isolation.level", "read_committed"),
            ("enable.auto.commit", "false"),
            ("enable.auto.offset.store", "false"),
            // It limits no message that is read, but `fetch.max.bytes` may not be below it.
            ("message.max.bytes", "1000"),
        ];
        self.config(Client::Consumer, base.iter().chain(defaults))
    }

    /// Idempotent, and partitions keys as Java clients do.
    /// The user's properties override `defaults`, except the reserved ones.
    pub fn producer(&self, defaults: &[(&str, &str)]) -> ClientConfig {
        let base = [("enable.idempotence", "true"), ("partitioner", "murmur2_random")];
        self.config(Client::Producer, base.iter().chain(defaults))
    }

    pub fn admin(&self) -> ClientConfig {
        self.config(Client::Admin, [].iter())
    }

    fn config<'a>(
        &self,
        client: Client,
        defaults: impl Iterator<Item = &'a (&'a str, &'a str)>,
    ) -> ClientConfig {
        let mut config = ClientConfig::new();
        config
            .set("bootstrap.servers", &self.brokers)
            .set("client.id", "smokestream")
            .set("allow.auto.create.topics", "false")
            .set("socket.keepalive.enable", "true")
            .set("reconnect.backoff.max.ms", "2000")
            // Bootstrapping anew skips that backoff: in an outage, 20 attempts a second per client.
            .set("metadata.recovery.strategy", "none");
        for (name, value) in defaults {
            config.set(property::canonical(name), *value);
        }
        for (name, value) in self.properties.iter().filter(|(name, _)| client.takes(name)) {
            config.set(name, value);
        }
        config
    }
}

/// Prints the names of properties and never their values.
impl fmt::Debug for Connection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Connection")
            .field("brokers", &self.brokers)
            .field("properties", &self.properties.keys())
            .finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn connect(typed: &[&str]) -> Result<Connection, PropertyError> {
        let properties: Vec<Property> = typed.iter().map(|&typed| typed.into()).collect();
        Connection::new("127.0.0.1:1", &properties)
    }

    #[test]
    fn a_users_property_overrides_a_default_under_either_name() {
        let connection = connect(&["linger.ms=1", "queue.buffering.max.ms=7"]).unwrap();
        let config = connection.producer(&[("linger.ms", "50")]);
        assert_eq!(config.create_native_config().unwrap().get("linger.ms").unwrap(), "7");
        assert_eq!(config.get("linger.ms"), None);
    }

    #[test]
    fn a_property_reaches_only_the_clients_that_use_it() {
        let connection = connect(&["session.timeout.ms=7000", "client.rack=a"]).unwrap();
        assert_eq!(connection.consumer(&[]).get("session.timeout.ms"), Some("7000"));
        assert_eq!(connection.producer(&[]).get("session.timeout.ms"), None);
        assert_eq!(connection.admin().get("client.rack"), Some("a"));
    }

    #[test]
    fn reserved_properties_are_refused_under_every_spelling() {
        for typed in [
            "acks=1",
            "request.required.acks=1",
            "topic.acks=1",
            "topic.request.required.acks=0",
            "auto.commit.enable=true",
            "topic.enable.auto.commit=true",
            " Isolation.Level = read_uncommitted",
            "topic.partitioner=random",
            "topic.auto.offset.reset=latest",
            "metadata.broker.list=elsewhere",
            "transactional.id=x",
        ] {
            assert!(matches!(connect(&[typed]), Err(PropertyError::Reserved { .. })), "{typed}");
        }
    }

    #[test]
    fn a_reserved_property_may_restate_its_value() {
        let connection = connect(&["acks=all", "isolation.level=read_committed"]).unwrap();
        assert_eq!(connection.consumer(&[]).get("isolation.level"), Some("read_committed"));
    }

    #[test]
    fn a_setting_that_the_protocol_would_ignore_is_refused() {
        for typed in [
            &["sasl.password=x"][..],
            &["ssl.ca.location=x"],
            &["security.protocol=plaintext", "ssl.ca.location=x"],
            &["security.protocol=SASL_PLAINTEXT", "sasl.mechanism=PLAIN", "ssl.ca.location=x"],
            &["security.protocol=plaintext", "enable.ssl.certificate.verification=true"],
            &["security.protocol=ssl", "sasl.password=x"],
        ] {
            assert!(matches!(connect(typed), Err(PropertyError::Unused { .. })), "{typed:?}");
        }
        connect(&["security.protocol=SASL_SSL", "sasl.mechanism=plain", "ssl.ca.location=x"])
            .unwrap();
    }

    #[test]
    fn no_error_or_debug_output_holds_a_value() {
        for typed in [
            &["hunter2"][..],
            &["sasl.pasword=hunter2"],
            &["sasl.password hunter2=="],
            &["sasl.password=hunter2\0"],
            &["security.protocol=hunter2"],
            &["sasl.jaas.config=password=hunter2"],
            &["security.protocol=sasl_ssl", "sasl.password=hunter2"],
        ] {
            let connection = connect(typed);
            let message = connection.as_ref().err().map(ToString::to_string);
            let printed = format!("{connection:?} {message:?} {:?}", Property::from(typed[0]));
            assert!(!printed.contains("hunter2"), "{printed}");
        }
    }
}
