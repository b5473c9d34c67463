//! Labels the notes topic again, and compares the new labels with those that the ledger counts.

use std::{
    collections::{BTreeMap, HashMap},
    hash::{BuildHasher, RandomState},
    ops::{ControlFlow, Range},
    thread,
    time::Duration,
};

use anyhow::Result;
use rayon::prelude::*;

use super::{
    Deployment, Labelling, cursors,
    labels::{Arrival, LabelledNote},
    ledger_feed::{LedgerFeed, OpenTransactions},
    loader::{Loader, Mark, Rate, Target},
    notes_topic, now_ms,
    registry::Outage,
    sending,
};
use crate::{
    domain::{Label, PatientId},
    kafka::{Group, Message, Reader},
    ledger::{Cursor, Erasure, IdHash, Origin, TopicId, record::Record},
    monitor::Role,
};

#[derive(Debug, Default)]
pub struct Report {
    pub notes: u64,
    /// Notes that the ledger counts from the very message replayed, by old label and new.
    pub compared: BTreeMap<(Label, Label), u64>,
    pub invalid: u64,
    pub finished: bool,
}

pub struct Replay<'a> {
    deployment: &'a Deployment,
    reader: Reader,
    /// For each partition, the offsets to replay and the labeller's cursor, if it has read there.
    plan: Vec<(Range<i64>, Option<Cursor>)>,
}

impl<'a> Replay<'a> {
    /// Covers the notes topic from a time in milliseconds, or its start, to where it ends now.
    pub fn plan(deployment: &'a Deployment, from: Option<i64>) -> Result<Self> {
        let cluster = &deployment.cluster;
        let topic = &cluster.topics.notes;
        let partitions = 0..cluster.existing_partition_count(topic)?;
        let is_tied = notes_topic::check(cluster, OpenTransactions::Ignored)?;
        let (reader, topic_id) = (Reader::new(cluster, topic)?, cluster.topic_id(topic)?);
        let group = Group::new(cluster, Role::Labeller.as_str(), topic)?;
        let bookmarks = group.bookmarks(partitions.clone())?;
        let mut plan = Vec::new();
        for partition in partitions {
            let mut offsets = cluster.offsets(topic, partition)?;
            if let Some(time) = from {
                offsets.start =
                    reader.offset_at(partition, time)?.unwrap_or(offsets.end).min(offsets.end);
            }
            let cursor = match bookmarks.get(&partition).and_then(cursors::in_bookmark) {
                None if is_tied => {
                    cursors::in_ledger(cluster, partition, OpenTransactions::Ignored)?
                }
                cursor => cursor,
            };
            plan.push((offsets, cursor.filter(|it| !TopicId::has_changed(it.topic_id, topic_id))));
        }
        Ok(Self { deployment, reader, plan })
    }

    /// Whether the service, when it last committed, labelled otherwise than `labelling` would.
    pub fn differs_from_the_service(&self, labelling: &Labelling) -> bool {
        let mut theirs = self.plan.iter().filter_map(|(_, cursor)| cursor.as_ref()?.settings);
        theirs.any(|settings| settings != labelling.settings())
    }

    pub fn offsets(&self) -> u64 {
        self.plan.iter().map(|(offsets, _)| (offsets.end - offsets.start) as u64).sum()
    }

    /// `progress` hears how many more offsets are done.
    pub fn run(
        mut self,
        labelling: &Labelling,
        target: Target,
        mut progress: impl FnMut(u64) -> ControlFlow<()>,
    ) -> Result<Report> {
        let (rate, mut trial) = match target {
            Target::Service(rate) => (Some(rate), None),
            Target::Trial(trial) => (None, Some(trial)),
        };
        let counted = Counted::read(self.deployment)?;
        let (mut mark, mut report) = (Mark::beginning(), Report::default());
        let open = |rate| Loader::open(self.deployment, "replay", fastrand::u64(..), rate);
        let mut loader = rate.map(open).transpose()?;
        let (topic, pace) = (&self.deployment.cluster.topics.notes, rate.unwrap_or(Rate(None)));
        for (partition, (offsets, cursor)) in (0..).zip(&self.plan) {
            let epoch = cursor.as_ref().map_or(0, |cursor| cursor.epoch);
            let mut sent_after = 0;
            self.reader.seek(partition, offsets.start)?;
            while self.reader.position() < offsets.end {
                let (from, mut messages, mut bytes) = (self.reader.position(), Vec::new(), 0);
                while self.reader.position() < offsets.end
                    && !pace.fills_a_chunk(messages.len(), bytes)
                {
                    let polled = self.reader.poll()?;
                    let Some(message) = polled.filter(|m| m.offset() < offsets.end) else {
                        continue;
                    };
                    bytes += message.value().map_or(0, <[u8]>::len);
                    // The ledger prefers the labeller's estimate for a false timestamp, if it has one.
                    let is_false = sending::is_false(message.timestamp(), now_ms() as i64);
                    let timestamp = if is_false { sent_after } else { message.timestamp() };
                    sent_after = sent_after.max(timestamp);
                    let origin = Origin {
                        partition: Some(partition),
                        epoch,
                        offset: message.offset(),
                        timestamp,
                        replay: mark.epoch,
                    };
                    messages.push((message, Arrival { origin, sent_after }));
                }
                let (messages, arrivals): (Vec<_>, Vec<_>) = messages.into_iter().unzip();
                fetch_schemas(labelling, &messages)?;
                let label = |(message, arrival)| labelling.message(topic, message, arrival);
                let mut chunk = Vec::new();
                for outcome in Vec::from_par_iter(messages.par_iter().zip(arrivals).map(label)) {
                    report.invalid += outcome.dead_letters.len() as u64;
                    chunk.extend(outcome.notes.into_iter().filter(|note| !counted.is_erased(note)));
                }
                for note in &chunk {
                    if let Some(labels) = counted.label_of(note).zip(note.label()) {
                        *report.compared.entry(labels).or_default() += 1;
                    }
                }
                report.notes += chunk.iter().filter_map(LabelledNote::label).count() as u64;
                mark.notes += chunk.len() as u64;
                if let Some(loader) = &mut loader {
                    loader.publish(&chunk, mark)?;
                }
                if let Some(trial) = &mut trial {
                    chunk.iter().for_each(|note| note.try_on(trial));
                }
                if progress((self.reader.position().min(offsets.end) - from) as u64).is_break() {
                    return Ok(report);
                }
            }
        }
        Ok(Report { finished: true, ..report })
    }
}

/// Outlasts a registry's restart.
fn fetch_schemas(labelling: &Labelling, messages: &[Message]) -> Result<()> {
    const ATTEMPTS: u32 = 120;
    for _ in 1..ATTEMPTS {
        match labelling.fetch_schemas(messages) {
            Err(error) if error.is::<Outage>() => tracing::warn!("trying again after: {error}"),
            outcome => return outcome,
        }
        thread::sleep(Duration::from_secs(1));
    }
    labelling.fetch_schemas(messages)
}

/// The label of each message that the ledger counts, in eight bytes a note.
struct Counted {
    hasher: RandomState,
    /// For each of `Label::ALL`, sorted hashes of a note and its message.
    by_label: [Vec<u64>; Label::ALL.len()],
    erasures: HashMap<IdHash, Option<Erasure>>,
}

impl Counted {
    fn read(deployment: &Deployment) -> Result<Self> {
        let mut counted = Self {
            hasher: RandomState::new(),
            by_label: Default::default(),
            erasures: HashMap::new(),
        };
        let mut feed = LedgerFeed::new(&deployment.cluster)?;
        for partition in 0..deployment.label_partitions {
            let mut rows = HashMap::new();
            feed.open(partition, 0)?;
            feed.read_rest(|record| {
                if let Record::Erasure { patient, erasure } = &record {
                    counted.erasures.insert(*patient, erasure.clone());
                }
                let Record::Row { patient_id, note_id, row } = record else { return };
                let filings = row.own.filings();
                let live = filings.in_force().filter(|filing| filing.origin.is_live());
                let entry = live.map(|it| {
                    (
                        filings.newest_label(it).facts.label,
                        counted.hash(&patient_id, &note_id, &it.origin),
                    )
                });
                rows.insert(counted.hasher.hash_one((patient_id, note_id)), entry);
            })?;
            for (label, hash) in rows.into_values().flatten() {
                counted.by_label[label.index()].push(hash);
            }
        }
        counted.by_label.iter_mut().for_each(|hashes| hashes.sort_unstable());
        Ok(counted)
    }

    /// The ledger would ignore an erased patient's note, but the label topics would hold it again.
    fn is_erased(&self, LabelledNote { note, .. }: &LabelledNote) -> bool {
        let erasure = || self.erasures.get(&IdHash::of(&note.patient_id)).and_then(Option::as_ref);
        // A merge that led to an erased patient may lead elsewhere by now.
        let holds = |erasure: &Erasure| *erasure == Erasure::Outright || note.merged_into.is_none();
        !self.erasures.is_empty() && erasure().is_some_and(holds)
    }

    fn hash(&self, patient_id: &PatientId, note_id: &str, origin: &Origin) -> u64 {
        self.hasher.hash_one((patient_id, note_id, origin.partition, origin.offset))
    }

    fn label_of(&self, note: &LabelledNote) -> Option<Label> {
        let hash = self.hash(&note.note.patient_id, &note.note.note_id, &note.origin);
        Label::ALL
            .into_iter()
            .find(|label| self.by_label[label.index()].binary_search(&hash).is_ok())
    }
}
