//! Reads the ledger topic in whole transactions.

use anyhow::{Context, Result};

use crate::{
    kafka::{Cluster, Message, Reader},
    ledger::record::{Record, Stamp},
};

pub struct LedgerFeed<'a> {
    cluster: &'a Cluster,
    reader: Reader,
    partition: i32,
    end: i64,
    /// The last record was not a stamp, so more of its transaction is to come.
    mid_transaction: bool,
}

impl<'a> LedgerFeed<'a> {
    pub fn new(cluster: &'a Cluster) -> Result<Self> {
        let reader = Reader::new(cluster, &cluster.topics.ledger)?;
        Ok(Self { cluster, reader, partition: 0, end: 0, mid_transaction: false })
    }

    /// Sets out to read a partition from `offset` to where it ends now.
    pub fn open(&mut self, partition: i32, offset: i64) -> Result<()> {
        let held = self.cluster.offsets(&self.cluster.topics.ledger, partition)?;
        self.reader.seek(partition, offset.clamp(held.start, held.end))?;
        (self.partition, self.end, self.mid_transaction) = (partition, held.end, false);
        Ok(())
    }

    /// Moves the goal to where the partition ends now.
    pub fn extend(&mut self) -> Result<()> {
        self.end = self.cluster.offsets(&self.cluster.topics.ledger, self.partition)?.end;
        Ok(())
    }

    pub fn remaining(&self) -> i64 {
        (self.end - self.reader.position()).max(self.mid_transaction.into())
    }

    /// The next record and its offset, if one comes in a moment.
    pub fn poll(&mut self) -> Result<Option<(i64, Record)>> {
        let Some(message) = self.reader.poll()? else { return Ok(None) };
        let Some(record) = self.decode(&message)? else { return Ok(None) };
        self.mid_transaction = !matches!(record, Record::Stamp(_));
        Ok(Some((message.offset(), record)))
    }

    pub fn read_rest(&mut self, mut visit: impl FnMut(Record)) -> Result<()> {
        while self.remaining() > 0 {
            self.poll()?.into_iter().for_each(|(_, record)| visit(record));
        }
        Ok(())
    }

    /// Stops fetching until the next `open`.
    pub fn close(&self) -> Result<()> {
        self.reader.rest()
    }

    /// The partition's newest stamp that no open transaction hides. Does not wait for any.
    pub fn last_stamp(&mut self, partition: i32) -> Result<Option<Stamp>> {
        let start = self.cluster.offsets(&self.cluster.topics.ledger, partition)?.start;
        let (mut end, mut span, mut stamp) = (self.reader.settled_end(partition)?, 16, None);
        while stamp.is_none() && end > start {
            let from = start.max(end - span);
            self.reader.seek(partition, from)?;
            self.reader.read_to(end, |message| {
                if let Some(Record::Stamp(found)) = self.decode(&message)? {
                    stamp = Some(found);
                }
                Ok(())
            })?;
            (end, span) = (from, span * 16);
        }
        Ok(stamp)
    }

    /// The service writes no tombstones, and passes over any that someone else does.
    fn decode(&self, message: &Message) -> Result<Option<Record>> {
        let record = message.value().map(|value| Record::decode(message.key(), value));
        record.transpose().with_context(|| {
            let (topic, partition) = (&self.cluster.topics.ledger, message.partition());
            format!("cannot read {topic} partition {partition} at offset {}", message.offset())
        })
    }
}
