//! Where the labeller goes on in a partition of the notes topic.
//!
//! Each commit puts the cursor both beside the group's offset, where it is quick to find, and in
//! the ledger, where it never expires.

use anyhow::Result;

use super::{
    Deployment,
    ledger_feed::{LedgerFeed, OpenTransactions},
    now_ms,
};
use crate::{
    kafka::{Bookmark, Cluster, Transaction},
    ledger::{Cursor, TopicId, record::Record},
};

pub fn send(
    transaction: &Transaction,
    deployment: &Deployment,
    partition: i32,
    cursor: Cursor,
) -> Result<()> {
    deployment.send_record(
        transaction,
        Record::SHARED_PARTITION,
        &Record::Cursor { partition, cursor },
    )
}

pub fn memo(cursor: &Cursor) -> String {
    serde_json::to_string(cursor).expect("a cursor has only string keys")
}

/// None if something other than a labeller set the offset.
pub fn in_bookmark(bookmark: &Bookmark) -> Option<Cursor> {
    Some(Cursor { next: bookmark.offset, ..serde_json::from_str(&bookmark.memo).ok()? })
}

pub fn in_ledger(
    cluster: &Cluster,
    partition: i32,
    open: OpenTransactions,
) -> Result<Option<Cursor>> {
    let key = Record::cursor_key(partition);
    Ok(match LedgerFeed::new(cluster)?.newest(Record::SHARED_PARTITION, &key, open)? {
        Some(Record::Cursor { cursor, .. }) => Some(cursor),
        _ => None,
    })
}

/// For a partition that nothing has been read from.
pub fn fresh(cluster: &Cluster, topic_id: Option<TopicId>, next: i64) -> Cursor {
    let topic = cluster.topics.notes.clone();
    Cursor { topic, topic_id, next, epoch: now_ms(), ..Cursor::default() }
}

/// The cursor to go on from in the notes topic as it is now. Warns of anything that disturbed it.
pub fn resume(cluster: &Cluster, partition: i32, bookmark: Option<&Bookmark>) -> Result<Cursor> {
    let topic = &cluster.topics.notes;
    let topic_id = cluster.topic_id(topic)?;
    let (stored, moved_to) = match bookmark.and_then(in_bookmark) {
        Some(cursor) => (Some(Cursor { topic: topic.clone(), ..cursor }), None),
        None => (
            in_ledger(cluster, partition, OpenTransactions::WaitedFor)?,
            bookmark.map(|bookmark| bookmark.offset),
        ),
    };
    // A partition that was added later has held nothing that should be passed over.
    let from_the_start = fresh(cluster, topic_id, moved_to.unwrap_or(0));
    let Some(stored) = stored.filter(|cursor| cursor.topic == *topic) else {
        return Ok(from_the_start);
    };
    // Where the brokers give no ids, lost offsets are the only sign of it.
    let may_be_new = topic_id.is_none() && bookmark.is_none() && stored.settings.is_some();
    if TopicId::has_changed(stored.topic_id, topic_id) || may_be_new {
        tracing::warn!(
            "{topic} was made anew, so partition {partition} is read from its start; if the old \
             one had notes from offset {} on, load them with `smokestream backfill`",
            stored.next
        );
        return Ok(Cursor { epoch: from_the_start.epoch.max(stored.epoch + 1), ..from_the_start });
    }
    let read = stored.next;
    match moved_to {
        Some(offset) if offset > read => tracing::warn!(
            "the group's offset in {topic} partition {partition} was moved from {read} to \
             {offset}, so the notes between are passed over; `smokestream replay` labels them"
        ),
        Some(offset) if offset < read => tracing::warn!(
            "the group's offset in {topic} partition {partition} was moved back to {offset}; \
             going on from {read}, since `smokestream replay` is the way to label notes again"
        ),
        None if bookmark.is_none() && stored.settings.is_some() => tracing::info!(
            "Kafka has forgotten the group's offset in {topic} partition {partition}; going on \
             from {read}, as the ledger says"
        ),
        _ => {}
    }
    Ok(Cursor { topic_id, next: read.max(moved_to.unwrap_or(0)), ..stored })
}
