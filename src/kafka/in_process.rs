//! librdkafka's mock broker, for the demo. It neither isolates transactions nor compacts, and it
//! keeps only the last 5 MiB of a partition.

use anyhow::Result;
use rdkafka::{
    mocking::MockCluster,
    producer::{BaseProducer, BaseRecord, DefaultProducerContext, Producer},
};

use super::{Cluster, cluster::REQUEST_TIMEOUT, connection::Connection};

pub struct InProcess {
    producer: BaseProducer,
    notes_topic: String,
    _broker: MockCluster<'static, DefaultProducerContext>,
}

impl InProcess {
    /// A broker on loopback that holds a deployment's topics, each with one partition.
    pub fn start() -> Result<(Self, Cluster)> {
        let broker = MockCluster::new(1)?;
        let connection = Connection::to(&broker.bootstrap_servers());
        let producer = connection.producer(&[("message.max.bytes", "100000000")]).create()?;
        let cluster = Cluster::new(connection, "demo", "notes")?;
        let topics = &cluster.topics;
        for topic in [
            &topics.notes,
            &topics.sentence_labels,
            &topics.document_labels,
            &topics.patient_status,
            &topics.dead_letters,
            &topics.ledger,
        ] {
            broker.create_topic(topic, 1, 1)?;
        }
        Ok((Self { producer, notes_topic: topics.notes.clone(), _broker: broker }, cluster))
    }

    /// Puts messages on the notes topic, as a hospital's feed would.
    pub fn send_notes(&self, messages: &[Vec<u8>]) -> Result<()> {
        for message in messages {
            let record = BaseRecord::<(), _>::to(&self.notes_topic).payload(message);
            self.producer.send(record).map_err(|(error, _)| error)?;
        }
        Ok(self.producer.flush(REQUEST_TIMEOUT)?)
    }
}
