use chrono::{DateTime, NaiveDate};
use serde::Deserialize;

use super::attachment::{self, Attachment};
use crate::{
    domain::{Note, PartialDate, PatientId},
    formats::{
        Rejection,
        decode::record::{checked_id, checked_text},
        parse_date,
    },
};

/// The version of a retraction by `replaces`. The replaced note may still arrive, in any version,
/// and must not come back. This is the largest integer that every JSON reader keeps exact.
const FINAL_VERSION: u64 = (1 << 53) - 1;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct DocumentReference {
    id: Option<String>,
    meta: Meta,
    master_identifier: Identifier,
    identifier: Vec<Identifier>,
    status: Option<String>,
    doc_status: Option<String>,
    subject: Reference,
    date: Option<String>,
    relates_to: Vec<Relation>,
    content: Vec<Content>,
    context: Context,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Meta {
    version_id: Option<String>,
    last_updated: Option<String>,
}

#[derive(Default, Deserialize)]
struct Identifier {
    value: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Reference {
    reference: Option<String>,
    identifier: Identifier,
}

#[derive(Deserialize)]
struct Relation {
    code: String,
    target: Reference,
}

#[derive(Deserialize)]
struct Content {
    attachment: Attachment,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Context {
    period: Period,
}

#[derive(Default, Deserialize)]
struct Period {
    start: Option<String>,
    end: Option<String>,
}

/// The document as a note, then a retraction for each document that it replaces.
///
/// `superseded` retracts nothing: some systems mark every note but a patient's newest so.
pub fn notes(json: &[u8]) -> Result<Vec<Note>, Rejection> {
    let document: DocumentReference = serde_json::from_slice(json).map_err(|_| {
        str::from_utf8(json).map_or(Rejection::NotUtf8, |_| {
            Rejection::InvalidFhir("an element has the wrong type or lacks a required part")
        })
    })?;
    let patient = document.subject.id_of("Patient");
    let patient = patient.ok_or(Rejection::InvalidFhir("its subject must refer to a Patient"))?;
    let patient_id = PatientId::from(checked_id("subject", patient)?);
    let note_id = document.id().ok_or(Rejection::InvalidFhir("give it an id or an identifier"))?;
    let note = Note {
        patient_id: patient_id.clone(),
        note_id: checked_id("id", note_id)?,
        version: document.meta.version(),
        ..Note::default()
    };
    if [&document.status, &document.doc_status]
        .iter()
        .any(|s| s.as_deref() == Some("entered-in-error"))
    {
        return Ok(vec![Note { deleted: true, ..note }]);
    }

    let text = attachment::text(document.content.iter().map(|content| &content.attachment))?;
    let mut notes =
        vec![Note { text: checked_text(text)?.into(), date: document.care_date()?, ..note }];
    for relation in document.relates_to.iter().filter(|relation| relation.code == "replaces") {
        let replaced = relation.target.id_of("DocumentReference");
        let replaced = replaced
            .ok_or(Rejection::InvalidFhir("relatesTo.target must refer to a DocumentReference"))?;
        // A document may name an earlier version of itself, which its own version outranks.
        if replaced != note_id {
            notes.push(Note {
                patient_id: patient_id.clone(),
                note_id: checked_id("relatesTo.target", replaced)?,
                version: Some(FINAL_VERSION),
                deleted: true,
                ..Note::default()
            });
        }
    }
    Ok(notes)
}

impl DocumentReference {
    fn id(&self) -> Option<&str> {
        let identifiers = [&self.master_identifier].into_iter().chain(&self.identifier);
        self.id.iter().chain(identifiers.flat_map(|id| &id.value)).next().map(String::as_str)
    }

    /// `date` comes last, since it is only when the document was indexed.
    fn care_date(&self) -> Result<Option<NaiveDate>, Rejection> {
        let Period { start, end } = &self.context.period;
        let created = self.content.iter().flat_map(|content| &content.attachment.creation);
        match start.iter().chain(end).chain(created).chain(&self.date).next() {
            // FHIR allows a bare year or month, which is no day to order notes by.
            Some(date) if date.len() < 8 && date.parse::<PartialDate>().is_ok() => Ok(None),
            date => date.map(|date| parse_date(date, None)).transpose(),
        }
    }
}

impl Meta {
    /// Some servers use opaque version ids; the time of the update orders those.
    fn version(&self) -> Option<u64> {
        self.version_id.as_ref().and_then(|id| id.parse().ok()).or_else(|| {
            let updated = DateTime::parse_from_rfc3339(self.last_updated.as_ref()?).ok()?;
            updated.timestamp_micros().try_into().ok()
        })
    }
}

impl Reference {
    /// The id in a relative, absolute, versioned, conditional or logical reference.
    fn id_of(&self, resource_type: &str) -> Option<&str> {
        let Some(reference) = &self.reference else { return self.identifier.value.as_deref() };
        if let Some(uuid) = reference.strip_prefix("urn:uuid:") {
            return Some(uuid);
        }
        if let Some((path, token)) = reference.split_once("?identifier=") {
            return token.rsplit('|').next().filter(|_| path.ends_with(resource_type));
        }
        let (path, id) = reference.split("/_history/").next()?.rsplit_once('/')?;
        (path.rsplit('/').next() == Some(resource_type)).then_some(id)
    }
}
