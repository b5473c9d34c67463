//! How an event travels on the document labels to the aggregator that has its patient.
//!
//! What the ledger needs is in a header, so that a label's value is the same as `classify` prints.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Deployment;
use crate::{
    domain::{Details, DocumentLabel, PatientId},
    kafka::{Message, Outgoing, Transaction},
    ledger::{Event, Filing, IdHash, Kind, Origin, TextRead, record::Unreadable},
};

const LABEL_HEADER: &str = "smokestream-origin";
const EVENT_HEADER: &str = "smokestream-event";

/// All of a filing that its label does not hold. Format 1 had only the first two.
#[derive(Serialize, Deserialize)]
pub struct Provenance {
    pub kind: Kind,
    pub origin: Origin,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text_read: Option<TextRead>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub details: Option<Box<Details>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub handles: Vec<IdHash>,
}

impl Provenance {
    /// What the label means for its patient's chart.
    pub fn events(self, label: &DocumentLabel) -> impl Iterator<Item = Event> + use<> {
        let Self { kind, origin, text_read, details, handles } = self;
        let filing = Filing::new(label, kind, origin).with(text_read, details);
        let note_id = label.note_id.clone();
        let listed =
            (!handles.is_empty()).then(|| Event::Listed { note_id: note_id.clone(), handles });
        listed.into_iter().chain([Event::Filed { note_id, filing }])
    }
}

pub fn send_label(
    transaction: &Transaction,
    deployment: &Deployment,
    label: &DocumentLabel,
    provenance: &Provenance,
) -> Result<()> {
    let header = (LABEL_HEADER, &serde_json::to_vec(provenance)?[..]);
    send(transaction, deployment, (&label.patient_id, None), &serde_json::to_vec(label)?, header)
}

/// The value has the fields of a label, for consumers that expect one, and is about no note.
/// A retraction by a handle goes as a deleted label.
pub fn send_event(
    transaction: &Transaction,
    deployment: &Deployment,
    patient: &PatientId,
    event: &Event,
) -> Result<()> {
    let name = match event {
        Event::Filed { note_id, filing } if filing.text_read.is_none() => {
            let (patient_id, note_id, version) = (patient.clone(), note_id.clone(), filing.version);
            let label = DocumentLabel {
                patient_id,
                note_id,
                version,
                deleted: true,
                ..DocumentLabel::default()
            };
            let Filing { kind, origin, .. } = *filing;
            let provenance =
                Provenance { kind, origin, text_read: None, details: None, handles: Vec::new() };
            return send_label(transaction, deployment, &label, &provenance);
        }
        Event::Corrected { .. } => "correction",
        Event::Merged { .. } => "merge",
        Event::Erased => "erasure",
        _ => "internal",
    };
    let value = json!({"patient_id": patient, "note_id": "", "label": "unknown", "classifier": "", "event": name});
    send(
        transaction,
        deployment,
        (patient, event.handle()),
        value.to_string().as_bytes(),
        (EVENT_HEADER, &event.encode()),
    )
}

fn send(
    transaction: &Transaction,
    deployment: &Deployment,
    (patient, handle): (&PatientId, Option<IdHash>),
    value: &[u8],
    header: (&str, &[u8]),
) -> Result<()> {
    let handle = handle.map(|handle| handle.0.to_string());
    transaction.send(Outgoing {
        topic: &deployment.cluster.topics.document_labels,
        partition: Some(deployment.label_partition(handle.as_deref().unwrap_or(patient.expose()))),
        key: Some(patient.expose().as_bytes()),
        value: Some(value),
        header: Some(header),
        ..Outgoing::default()
    })
}

/// None if smokestream did not write the record. Fails if a newer one did.
pub fn received(message: &Message) -> Result<Option<(PatientId, Vec<Event>)>> {
    match message.header(EVENT_HEADER).map(Event::decode) {
        None => Ok(filed(message)),
        Some(Ok(event)) => {
            Ok(str::from_utf8(message.key()).ok().map(|id| (id.into(), vec![event])))
        }
        Some(Err(Unreadable::Foreign)) => Ok(None),
        Some(Err(newer)) => Err(newer).context("cannot read an event among the document labels"),
    }
}

fn filed(message: &Message) -> Option<(PatientId, Vec<Event>)> {
    let provenance: Provenance = serde_json::from_slice(message.header(LABEL_HEADER)?).ok()?;
    let label: DocumentLabel = serde_json::from_slice(message.value()?).ok()?;
    let events = provenance.events(&label).collect();
    Some((label.patient_id, events))
}
