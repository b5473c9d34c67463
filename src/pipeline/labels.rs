//! From a message or a note to the records of the label topics, and back to a ledger claim.

use std::panic::{self, AssertUnwindSafe};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{DeadLetter, Deployment, faults, now_ms, sending};
use crate::{
    classify::{Classifier, Labelled},
    domain::{DocumentLabel, Label, Note, PatientId},
    formats::Decoder,
    kafka::{Message, Outgoing, Transaction},
    ledger::{Claim, Kind, Origin, filings, stable_hash},
};

/// What the ledger needs beyond the label travels in this header, so that the record itself is the
/// same as `classify` prints.
const HEADER: &str = "smokestream-origin";

const TOMBSTONE: &str = "a Kafka tombstone does not say whose note it retracts; \
                         send the note's ids with \"deleted\": true";

const BUG: &str = "a bug in smokestream, at a place that the log gives; report it, then replay";

#[derive(Serialize, Deserialize)]
struct Provenance {
    kind: Kind,
    origin: Origin,
}

/// Turns the notes topic's messages into labels.
pub struct Labelling {
    pub decoder: Decoder,
    pub classifier: Classifier,
    /// As research data with shifted dates needs.
    pub allows_future_dates: bool,
}

/// A FHIR bundle can hold both good notes and bad ones.
#[derive(Default)]
pub(super) struct Outcome {
    pub notes: Vec<LabelledNote>,
    pub dead_letters: Vec<DeadLetter>,
}

impl Outcome {
    fn refusing(letter: DeadLetter) -> Self {
        Self { notes: Vec::new(), dead_letters: vec![letter] }
    }
}

impl Labelling {
    /// The same wherever the same message gives the same labels.
    pub(super) fn settings(&self) -> u64 {
        let (classifier, layout) = (self.classifier.id(), self.decoder.layout());
        stable_hash(format!("{classifier} {layout} {}", self.allows_future_dates).as_bytes())
    }

    /// A message that causes a panic would otherwise stop its partition again at every restart.
    pub(super) fn message(&self, topic: &str, message: &Message, origin: Origin) -> Outcome {
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| self.label(topic, message, origin)));
        outcome.unwrap_or_else(|_| {
            Outcome::refusing(DeadLetter::new(topic, message, "bug", BUG.into()))
        })
    }

    fn label(&self, topic: &str, message: &Message, origin: Origin) -> Outcome {
        faults::panic_at_offset(message.offset());
        let Some(value) = message.value() else {
            return Outcome::refusing(DeadLetter::new(
                topic,
                message,
                "tombstone",
                TOMBSTONE.into(),
            ));
        };
        let now = now_ms() as i64;
        let latest = sending::latest_date(message.timestamp(), now);
        let is_estimated = origin.timestamp < message.timestamp();
        let retracts_at = if is_estimated { now } else { origin.timestamp };
        let is_ahead = |note: &Note| !note.deleted && note.date.is_some_and(|date| date > latest);
        let mut outcome = Outcome::default();
        for decoded in self.decoder.decode(value) {
            match decoded {
                Ok(note) if is_ahead(&note) && !self.allows_future_dates => {
                    let reason = format!(
                        "the date is over {} days after the message was sent; correct it or, if \
                         the dates are shifted on purpose, use --allow-future-dates",
                        sending::MOST_DAYS_AHEAD
                    );
                    outcome.dead_letters.push(DeadLetter::new(
                        topic,
                        message,
                        "future_date",
                        reason,
                    ));
                }
                Ok(note) => outcome.notes.push(LabelledNote {
                    retracts_at,
                    ..LabelledNote::new(&self.classifier, note, origin)
                }),
                Err(why) => {
                    let letter = DeadLetter::new(topic, message, why.code(), why.to_string());
                    outcome.dead_letters.push(letter);
                }
            }
        }
        outcome
    }
}

pub(super) struct LabelledNote {
    pub labelled: Labelled,
    pub origin: Origin,
    /// Where the time of sending is in doubt, a note is filed at the earliest and retracted at the latest.
    retracts_at: i64,
    previous_patient_id: Option<PatientId>,
}

impl LabelledNote {
    pub fn new(classifier: &Classifier, note: Note, origin: Origin) -> Self {
        let labelled = classifier.label(&note);
        let previous_patient_id = note.previous_patient_id;
        Self { labelled, origin, retracts_at: origin.timestamp, previous_patient_id }
    }

    pub fn label(&self) -> Label {
        self.labelled.document.label
    }

    /// At most so many records come of it.
    pub fn records(&self) -> usize {
        self.labelled.sentences.len() + 2
    }

    pub fn send(&self, transaction: &Transaction, deployment: &Deployment) -> Result<()> {
        let (topics, document) = (&deployment.cluster.topics, &self.labelled.document);
        for sentence in self.labelled.sentence_labels() {
            transaction.send(Outgoing {
                topic: &topics.sentence_labels,
                key: Some(document.patient_id.expose().as_bytes()),
                value: Some(&serde_json::to_vec(&sentence)?),
                ..Outgoing::default()
            })?;
        }
        for (label, kind) in filings(document.clone(), self.previous_patient_id.as_ref()) {
            let timestamp = if label.deleted { self.retracts_at } else { self.origin.timestamp };
            let origin = Origin { timestamp, ..self.origin };
            let provenance = serde_json::to_vec(&Provenance { kind, origin })?;
            transaction.send(Outgoing {
                topic: &topics.document_labels,
                partition: Some(deployment.label_partition(label.patient_id.expose())),
                key: Some(label.patient_id.expose().as_bytes()),
                value: Some(&serde_json::to_vec(&label)?),
                header: Some((HEADER, &provenance)),
                ..Outgoing::default()
            })?;
        }
        Ok(())
    }
}

/// None if the record is not a document label that smokestream wrote.
pub(super) fn claim_of(message: &Message) -> Option<(PatientId, String, Claim)> {
    let Provenance { kind, origin } = serde_json::from_slice(message.header(HEADER)?).ok()?;
    let label: DocumentLabel = serde_json::from_slice(message.value()?).ok()?;
    let claim = Claim::new(&label, kind, origin);
    Some((label.patient_id, label.note_id, claim))
}
