//! From a message or a note to the records of the label topics.

use std::panic::{self, AssertUnwindSafe};

use anyhow::Result;

use super::{
    DeadLetter, Deployment,
    events::{self, Provenance},
    faults, now_ms,
    registry::Registry,
    sending,
};
use crate::{
    classify::{Classifier, Labelled},
    domain::{DocumentLabel, Label, Note},
    formats::{self, Decoder},
    kafka::{Message, Outgoing, Transaction},
    ledger::{Event, Naming, Origin, Sent, TextRead, Trial, of_note, stable_hash},
};

const BUG: &str = "a bug in smokestream, at a place that the log gives; report it, then replay";

/// Where and when a message was sent.
#[derive(Clone, Copy)]
pub(super) struct Arrival {
    pub origin: Origin,
    /// The latest timestamp so far in its partition, which keeps its events in the order of their offsets.
    pub sent_after: i64,
}

/// Turns the notes topic's messages into labels.
pub struct Labelling {
    pub decoder: Decoder,
    pub classifier: Classifier,
    /// As research data with shifted dates needs.
    pub allows_future_dates: bool,
    pub registry: Option<Registry>,
}

/// A FHIR bundle can hold both good notes and bad ones, and a message that is passed over has neither.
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

    /// Must come before `message`. An outage is an error, so that the messages wait.
    pub(super) fn fetch_schemas(&self, messages: &[Message]) -> Result<()> {
        let Some(registry) = &self.registry else { return Ok(()) };
        self.decoder.forget_unknown_schemas();
        for id in messages.iter().flat_map(|message| self.decoder.unknown_schemas(parts(message))) {
            self.decoder.learn(id, registry.schema(id)?);
        }
        Ok(())
    }

    /// A message that causes a panic would otherwise stop its partition again at every restart.
    pub(super) fn message(&self, topic: &str, message: &Message, arrival: Arrival) -> Outcome {
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| self.label(topic, message, arrival)));
        outcome.unwrap_or_else(|_| {
            Outcome::refusing(DeadLetter::new(topic, message, "bug", BUG.into()))
        })
    }

    fn label(&self, topic: &str, message: &Message, arrival: Arrival) -> Outcome {
        faults::panic_at_offset(message.offset());
        let (origin, now) = (arrival.origin, now_ms() as i64);
        let latest = sending::latest_date(message.timestamp(), now);
        let is_estimated = origin.timestamp < message.timestamp();
        let retracts_at = if is_estimated { now } else { origin.timestamp };
        let is_ahead = |note: &Note| !note.deleted && note.date.is_some_and(|date| date > latest);
        let mut outcome = Outcome::default();
        for decoded in self.decoder.decode_message(parts(message)) {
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
                    sent: Sent { timestamp: arrival.sent_after, ..origin.sent() },
                    ..LabelledNote::new(&self.classifier, note, origin, now as u64)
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

fn parts<'a>(message: &'a Message) -> formats::Message<'a> {
    formats::Message {
        key: message.key(),
        value: message.value(),
        key_schema: message.header("__key_schema_id"),
        value_schema: message.header("__value_schema_id"),
    }
}

/// A note with its labels, or an event, or both.
pub(super) struct LabelledNote {
    /// Without its text.
    pub note: Note,
    pub labelled: Option<Labelled>,
    pub origin: Origin,
    pub text_read: TextRead,
    /// Where the time of sending is in doubt, a note is filed at the earliest and retracted at the latest.
    retracts_at: i64,
    sent: Sent,
}

impl LabelledNote {
    pub fn new(classifier: &Classifier, note: Note, origin: Origin, labelled_at: u64) -> Self {
        let labelled = (!note.is_only_an_event()).then(|| classifier.label_in_detail(&note));
        let text_read = TextRead::of(&note, labelled_at);
        let note = Note { text: "".into(), ..note };
        Self {
            note,
            labelled,
            origin,
            text_read,
            retracts_at: origin.timestamp,
            sent: origin.sent(),
        }
    }

    pub fn label(&self) -> Option<Label> {
        self.labelled.as_ref().map(|labelled| labelled.document.label)
    }

    /// About so many records come of it.
    pub fn records(&self) -> usize {
        self.labelled.as_ref().map_or(0, |labelled| labelled.sentences.len())
            + self.note.handles.len()
            + 2
    }

    pub fn send(&self, transaction: &Transaction, deployment: &Deployment) -> Result<()> {
        for sentence in self.labelled.iter().flat_map(Labelled::sentence_labels) {
            transaction.send(Outgoing {
                topic: &deployment.cluster.topics.sentence_labels,
                key: Some(sentence.patient_id.expose().as_bytes()),
                value: Some(&serde_json::to_vec(&sentence)?),
                ..Outgoing::default()
            })?;
        }
        for (label, provenance) in self.labels() {
            events::send_label(transaction, deployment, &label, &provenance)?;
        }
        self.events().try_for_each(|event| {
            events::send_event(transaction, deployment, &self.note.patient_id, &event)
        })
    }

    /// Does in memory what the aggregator would do with all that `send` sends.
    pub fn try_on(&self, trial: &mut Trial) {
        for (label, provenance) in self.labels() {
            provenance.events(&label).for_each(|event| trial.add(&label.patient_id, event));
        }
        self.events().for_each(|event| trial.add(&self.note.patient_id, event));
    }

    fn events(&self) -> impl Iterator<Item = Event> {
        self.namings().map(Event::Named).chain(Event::beside(&self.note, self.sent))
    }

    fn namings(&self) -> impl Iterator<Item = Naming> {
        let names_no_patient = self.note.patient_id.expose().is_empty();
        let timestamp = if names_no_patient { self.retracts_at } else { self.origin.timestamp };
        Naming::all_in(&self.note, Origin { timestamp, ..self.origin })
    }

    fn labels(&self) -> impl Iterator<Item = (DocumentLabel, Provenance)> {
        let labels = self.labelled.iter().flat_map(|it| of_note(it.document.clone(), &self.note));
        labels.map(|(label, kind)| {
            let details = || self.labelled.as_ref().and_then(|it| it.details.clone());
            let (timestamp, text_read, details) = match label.deleted {
                true => (self.retracts_at, None, None),
                false => (self.origin.timestamp, Some(self.text_read), details()),
            };
            let is_own = label.patient_id == self.note.patient_id;
            let handles = self.namings().map(|it| it.handle).filter(|_| is_own).collect();
            let origin = Origin { timestamp, ..self.origin };
            (label, Provenance { kind, origin, text_read, details, handles })
        })
    }
}
