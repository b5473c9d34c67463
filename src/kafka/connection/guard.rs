//! Notices credentials that stop working in mid-run. librdkafka would try them for ever, until the
//! account is locked.

use std::{io, thread, time::Duration};

use crossbeam_channel::{Receiver, Sender};
use rdkafka::{
    ClientContext,
    consumer::ConsumerContext,
    error::{KafkaError, RDKafkaErrorCode},
};

use super::{Connection, ProbeError};

const PROBE_PATIENCE: Duration = Duration::from_secs(5);
/// While one broker refuses and others accept, the probes must not add much to the failed logins.
const PAUSE_AFTER_FALSE_ALARM: Duration = Duration::from_secs(10);

/// Every client of a connection reports its errors here.
#[derive(Clone)]
pub struct Alarm(Sender<()>, Receiver<()>);

impl Default for Alarm {
    fn default() -> Self {
        let (sender, receiver) = crossbeam_channel::bounded(1);
        Self(sender, receiver)
    }
}

impl ClientContext for Alarm {
    fn error(&self, error: KafkaError, reason: &str) {
        let code = error.rdkafka_error_code();
        if code == Some(RDKafkaErrorCode::PartitionEOF) {
            return;
        }
        tracing::error!(target: "librdkafka", "librdkafka: {error}: {reason}");
        if ProbeError::diagnose("", code, reason).is_refusal() {
            _ = self.0.try_send(());
        }
    }
}

impl ConsumerContext for Alarm {}

impl Connection {
    pub fn alarm(&self) -> Alarm {
        self.alarm.clone()
    }

    /// Calls `refused`, on a thread of its own, once a client is refused and a new one is too.
    pub fn guard(&self, refused: impl FnOnce(ProbeError) + Send + 'static) -> io::Result<()> {
        let connection = self.clone();
        let watch = move || {
            while connection.alarm.1.recv().is_ok() {
                match connection.probe(PROBE_PATIENCE) {
                    Err(error) if error.is_refusal() => return refused(error),
                    Err(_) => {}
                    Ok(()) => thread::sleep(PAUSE_AFTER_FALSE_ALARM),
                }
            }
        };
        thread::Builder::new().name("credentials".to_owned()).spawn(watch).map(drop)
    }
}
