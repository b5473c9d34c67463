//! The baseline: consume, produce and commit in transactions, with no work in between.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rdkafka::{Message, consumer::Consumer, producer::Producer};

use crate::broker::{self, Broker, TIMEOUT};

const BATCH_MESSAGES: u64 = 10_000;

/// Produces the first `keep` bytes of each of `count` notes. Gives notes a second.
pub fn rate(broker: &Broker, count: u64, keep: usize) -> Result<f64> {
    let (output, producer) =
        (broker.create_topic(&format!("bare-{keep}"))?, broker.producer(true)?);
    let consumer = broker.consumer("notes")?;
    let membership = consumer.group_metadata().context("the consumer has no group")?;
    let (mut done, mut started) = (0, None);
    while done < count {
        producer.begin_transaction()?;
        let batch_end = count.min(done + BATCH_MESSAGES);
        while done < batch_end {
            let message = consumer.poll(Duration::from_secs(60)).context("no note came")??;
            started.get_or_insert_with(Instant::now);
            let note = message.payload().unwrap_or_default();
            broker::send(&producer, &output, &note[..keep.min(note.len())])?;
            done += 1;
        }
        producer.send_offsets_to_transaction(&consumer.position()?, &membership, TIMEOUT)?;
        broker::commit(&producer)?;
    }
    Ok(count as f64 / started.context("no notes")?.elapsed().as_secs_f64())
}
