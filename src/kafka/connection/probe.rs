//! A first contact with the cluster. librdkafka retries every failure for ever, even a wrong
//! password, so this watches its error events and gives up with their cause.

use std::{
    sync::Mutex,
    time::{Duration, Instant},
};

use rdkafka::{
    ClientContext,
    config::RDKafkaLogLevel,
    consumer::{BaseConsumer, Consumer, ConsumerContext},
    error::{KafkaError, RDKafkaErrorCode},
};

use super::Connection;

/// Long enough for another of the listed brokers to answer after one has refused.
const GRACE_AFTER_REFUSAL: Duration = Duration::from_secs(1);
const ATTEMPT: Duration = Duration::from_millis(500);

#[derive(Debug, thiserror::Error)]
pub enum ProbeError {
    #[error(
        "cannot set up a Kafka client: {0}; check the Kafka properties and the files they name"
    )]
    Setup(String),
    #[error(
        "cannot reach Kafka at {brokers}: {reason}; check --brokers, that the broker is running, \
         and that security.protocol matches its listener"
    )]
    Unreachable { brokers: String, reason: String },
    #[error(
        "Kafka at {brokers} refused the user name or password: {reason}; check sasl.username, \
         sasl.password and sasl.mechanism"
    )]
    Credentials { brokers: String, reason: String },
    #[error(
        "the certificate of Kafka at {brokers} is not trusted: {reason}; set ssl.ca.location to \
         the authority that signed it, and use a host name that it lists"
    )]
    UntrustedBroker { brokers: String, reason: String },
    #[error(
        "Kafka at {brokers} wants a client certificate that it trusts: {reason}; check \
         ssl.certificate.location and ssl.key.location"
    )]
    ClientCertificate { brokers: String, reason: String },
}

impl ProbeError {
    /// Whether trying again with the same settings is pointless.
    pub fn is_refusal(&self) -> bool {
        !matches!(self, Self::Unreachable { .. })
    }

    pub(super) fn diagnose(brokers: &str, code: Option<RDKafkaErrorCode>, reason: &str) -> Self {
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| reason.contains(phrase));
        let (brokers, reason) = (brokers.to_owned(), reason.to_owned());
        if says(&["certificate verify failed"]) {
            Self::UntrustedBroker { brokers, reason }
        } else if says(&["bad certificate", "certificate required", "certificate unknown"]) {
            Self::ClientCertificate { brokers, reason }
        } else if code == Some(RDKafkaErrorCode::Authentication) && !says(&["Disconnected"]) {
            Self::Credentials { brokers, reason }
        } else {
            Self::Unreachable { brokers, reason }
        }
    }
}

struct Witness {
    brokers: String,
    /// The most telling failure so far.
    failure: Mutex<Option<ProbeError>>,
}

impl Witness {
    fn record(&self, code: Option<RDKafkaErrorCode>, reason: &str) {
        let mut failure = self.failure.lock().expect("never held across a panic");
        if !failure.as_ref().is_some_and(ProbeError::is_refusal) {
            *failure = Some(ProbeError::diagnose(&self.brokers, code, reason));
        }
    }

    fn saw_refusal(&self) -> bool {
        let failure = self.failure.lock().expect("never held across a panic");
        failure.as_ref().is_some_and(ProbeError::is_refusal)
    }

    fn verdict(&self) -> ProbeError {
        let failure = self.failure.lock().expect("never held across a panic").take();
        failure.unwrap_or_else(|| ProbeError::diagnose(&self.brokers, None, "no answer"))
    }
}

impl ClientContext for Witness {
    fn log(&self, _: RDKafkaLogLevel, facility: &str, message: &str) {
        tracing::debug!(target: "librdkafka", "{facility} {message}");
    }

    fn error(&self, error: KafkaError, reason: &str) {
        let code = error.rdkafka_error_code();
        if code != Some(RDKafkaErrorCode::AllBrokersDown) {
            self.record(code, reason);
        }
    }
}

impl ConsumerContext for Witness {}

impl Connection {
    /// Succeeds once a broker has accepted the credentials and answered. A refusal ends it within
    /// about a second; a broker that is merely absent gets `patience` to appear.
    pub fn probe(&self, patience: Duration) -> Result<(), ProbeError> {
        let witness = Witness { brokers: self.brokers.clone(), failure: Mutex::default() };
        let client: BaseConsumer<Witness> = self
            .consumer(&[("enable.metrics.push", "false")])
            .create_with_context(witness)
            .map_err(|error| ProbeError::Setup(error.to_string()))?;
        let mut deadline = Instant::now() + patience;
        loop {
            if client.client().fetch_cluster_id(ATTEMPT).is_some() {
                return Ok(());
            }
            while client.poll(Duration::from_millis(20)).is_some() && Instant::now() < deadline {}
            if client.context().saw_refusal() {
                deadline = deadline.min(Instant::now() + GRACE_AFTER_REFUSAL);
            }
            if Instant::now() >= deadline {
                return Err(client.context().verdict());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;

    use rdkafka::mocking::MockCluster;

    use super::*;

    #[test]
    fn a_broker_that_answers_passes() {
        let cluster = MockCluster::new(1).unwrap();
        Connection::to(&cluster.bootstrap_servers()).probe(Duration::from_secs(60)).unwrap();
    }

    #[test]
    fn a_broker_that_never_answers_is_named() {
        let silent = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = silent.local_addr().unwrap().to_string();
        let error = Connection::to(&address).probe(Duration::ZERO).unwrap_err();
        assert!(!error.is_refusal());
        assert!(error.to_string().contains(&address), "{error}");
    }
}
