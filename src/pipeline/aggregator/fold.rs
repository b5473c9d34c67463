//! What a batch of document labels changes.

use std::{
    collections::{BTreeMap, HashMap},
    time::Duration,
};

use anyhow::Result;

use super::shelf::Shelf;
use crate::{
    domain::{PatientId, PatientStatus},
    formats::fhir::{self, Observation},
    kafka::{Batch, Outgoing, Transaction},
    ledger::record::Record,
    monitor::{Metrics, Role},
    pipeline::{DeadLetter, labels, losses::Losses, service::Shared},
};

const FOREIGN: &str = "not a document label that smokestream wrote; \
                       send notes to the notes topic, and keep other producers off this one";

#[derive(Default)]
pub struct Fold {
    /// By partition. In each, the stamp comes last.
    ledger: Vec<(i32, Record)>,
    /// Each with the Observations of the revision before, if those are published.
    statuses: Vec<(PatientStatus, Vec<Observation>)>,
    dead_letters: Vec<DeadLetter>,
}

impl Fold {
    pub fn of(
        batch: &Batch,
        shelf: &mut Shelf,
        losses: &mut BTreeMap<i32, Losses>,
        shared: &Shared,
    ) -> Result<Self> {
        let mut fold = Self::default();
        let mut touched: HashMap<(i32, PatientId), Vec<Observation>> = HashMap::new();
        for message in &batch.messages {
            let Some((patient_id, note_id, claim)) = labels::claim_of(message) else {
                let topic = &shared.deployment.cluster.topics.document_labels;
                fold.dead_letters.push(DeadLetter::new(topic, message, "foreign", FOREIGN.into()));
                continue;
            };
            let partition = message.partition();
            let (store, stamp) = shelf.serving(partition);
            stamp.counted_live |= claim.origin.is_live();
            let chart = store.chart(&patient_id)?;
            touched.entry((partition, patient_id.clone())).or_insert_with(|| {
                let before = shared.settings.observations.then(|| chart.status(&patient_id));
                before.as_ref().map(fhir::observations).unwrap_or_default()
            });
            let row = store.row(&patient_id, &note_id)?;
            if row.merge(claim) {
                fold.ledger
                    .push((partition, Record::Row { patient_id, note_id, row: row.clone() }));
            }
            if row.overrules(&claim) {
                losses.entry(partition).or_default().add(claim.origin.epoch);
            }
        }
        for ((partition, patient_id), observations) in touched {
            let chart = shelf.serving(partition).0.chart(&patient_id)?;
            if let (Some(status), Some(published)) = (chart.publish(&patient_id), chart.published) {
                fold.ledger.push((partition, Record::Published { patient_id, published }));
                fold.statuses.push((status, observations));
            }
        }
        for (&partition, &next_input) in &batch.next {
            let (_, stamp) = shelf.serving(partition);
            stamp.next_input = next_input;
            fold.ledger.push((partition, Record::Stamp(*stamp, shared.deployment.topic_ids)));
        }
        Ok(fold)
    }

    pub fn records(&self) -> usize {
        self.ledger.len() + self.statuses.len() + self.dead_letters.len()
    }

    pub fn send(&self, transaction: &Transaction, shared: &Shared) -> Result<()> {
        let topics = &shared.deployment.cluster.topics;
        for (partition, record) in &self.ledger {
            shared.deployment.send_record(transaction, *partition, record)?;
        }
        for (status, before) in &self.statuses {
            shared.deployment.send_status(transaction, status)?;
            if shared.settings.observations {
                let now = fhir::observations(status);
                send_observations(transaction, &topics.observations, before, &now)?;
            }
        }
        self.dead_letters.iter().try_for_each(|letter| letter.send(transaction, topics))
    }

    pub fn report(&self, metrics: &Metrics, labels: usize, took: Duration) {
        self.statuses.iter().for_each(|(status, _)| metrics.published(status.status, 1));
        metrics.dead_lettered(self.dead_letters.len() as u64);
        metrics.committed(Role::Aggregator, labels as u64, took);
    }
}

/// Sends those that apply now, and a tombstone for each that no longer does.
fn send_observations(
    transaction: &Transaction,
    topic: &str,
    before: &[Observation],
    now: &[Observation],
) -> Result<()> {
    let send = |id: &str, value: Option<&[u8]>| {
        transaction.send(Outgoing { topic, key: Some(id.as_bytes()), value, ..Outgoing::default() })
    };
    for observation in now {
        send(observation.id(), Some(&serde_json::to_vec(observation)?))?;
    }
    let mut withdrawn = before.iter().filter(|old| now.iter().all(|new| new.id() != old.id()));
    withdrawn.try_for_each(|observation| send(observation.id(), None))
}
