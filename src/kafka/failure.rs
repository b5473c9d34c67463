//! Which of Kafka's errors pass with time.

use std::{
    thread,
    time::{Duration, Instant},
};

use anyhow::Result;
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};

const GIVE_UP_AFTER: Duration = Duration::from_secs(120);

/// Whether the error came from Kafka, and the same work may succeed if done again.
pub fn is_transient(error: &anyhow::Error) -> bool {
    error.downcast_ref().is_some_and(passes)
}

/// Outlasts a broker's restart.
pub fn patiently<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    let started = Instant::now();
    loop {
        match attempt() {
            Err(error) if is_transient(&error) && started.elapsed() < GIVE_UP_AFTER => {
                tracing::warn!("trying again after: {error:#}");
                thread::sleep(Duration::from_millis(500));
            }
            outcome => return outcome,
        }
    }
}

/// Adds what to do about a refusal, since Kafka's own message only names it.
pub fn with_advice(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref().and_then(KafkaError::rdkafka_error_code) {
        Some(code) if is_denial(code) => {
            error.context("Kafka denies access; grant the ACLs that docs/security.md lists")
        }
        Some(Code::InvalidSessionTimeout) => {
            error.context("the brokers want another session timeout; set -X session.timeout.ms")
        }
        Some(Code::InvalidTransactionTimeout) => {
            error.context("the brokers want a shorter timeout; set -X transaction.timeout.ms")
        }
        _ if is_wrong_property(&error) => {
            error.context("the Kafka properties conflict; change or remove the one named here")
        }
        _ => error,
    }
}

/// librdkafka or the brokers refuse the properties, and would again after a restart.
pub fn is_wrong_property(error: &anyhow::Error) -> bool {
    error.downcast_ref().is_some_and(refuses_a_property)
}

fn refuses_a_property(error: &KafkaError) -> bool {
    matches!(error, KafkaError::ClientConfig(..) | KafkaError::ClientCreation(_))
        || matches!(
            error.rdkafka_error_code(),
            Some(Code::InvalidSessionTimeout | Code::InvalidTransactionTimeout)
        )
}

pub(super) fn passes(error: &KafkaError) -> bool {
    !(refuses_a_property(error)
        || matches!(error, KafkaError::MessageConsumptionFatal(_))
        || error.rdkafka_error_code().is_some_and(needs_an_operator))
}

fn is_denial(code: Code) -> bool {
    matches!(
        code,
        Code::TopicAuthorizationFailed
            | Code::GroupAuthorizationFailed
            | Code::ClusterAuthorizationFailed
            | Code::TransactionalIdAuthorizationFailed
    )
}

fn needs_an_operator(code: Code) -> bool {
    is_denial(code)
        || matches!(
            code,
            Code::SaslAuthenticationFailed
            | Code::InconsistentGroupProtocol
            | Code::MessageSizeTooLarge
            | Code::MessageBatchTooLarge
            | Code::InvalidRecord
            | Code::PolicyViolation
            | Code::UnsupportedVersion
            | Code::UnsupportedCompressionType
            // librdkafka reports a batch that it cannot decode, and then reads on past it.
            | Code::BadMessage
            | Code::BadCompression
            | Code::NotImplemented
        )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lost_broker_is_retried_and_a_missing_permission_is_not() {
        let error = |code| anyhow::Error::new(KafkaError::MetadataFetch(code)).context("reading");
        assert!(is_transient(&error(Code::AllBrokersDown)));
        assert!(!is_transient(&error(Code::TopicAuthorizationFailed)));
        assert!(!is_transient(&anyhow::anyhow!("the disk is full")));
    }
}
