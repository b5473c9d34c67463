//! A patient's status as US Core Smoking Status Observations.

use chrono::NaiveDate;
use serde::Serialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::domain::{Label, Latest, PatientId, PatientStatus};

const PROFILE: &str = "http://hl7.org/fhir/us/core/StructureDefinition/us-core-smokingstatus";
const SNOMED: &str = "http://snomed.info/sct";

/// One FHIR Observation; it serialises as the resource.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Observation(Value);

impl Observation {
    /// The same for every revision of a patient's status, so that it can key a compacted topic
    /// and a FHIR server updates the resource in place.
    pub fn id(&self) -> &str {
        self.0["id"].as_str().unwrap_or_default()
    }
}

const SMOKING_STATUS: &str = "smoking-status";
const PACK_YEARS: &str = "pack-years";

/// The ids of all the Observations that a patient can have.
pub fn observation_ids(patient: &PatientId) -> [String; 2] {
    let digest = Sha256::digest(patient.expose());
    let digest: String = digest[..16].iter().map(|byte| format!("{byte:02x}")).collect();
    [SMOKING_STATUS, PACK_YEARS].map(|kind| format!("{kind}-{digest}"))
}

/// The smoking status, then the pack-years if the notes give them.
///
/// They follow `latest`. A patient with no dated note has none, since the profile requires a time.
pub fn observations(status: &PatientStatus) -> Vec<Observation> {
    let PatientStatus { patient_id, history, .. } = status;
    let Some(latest @ Latest { as_of: Some(as_of), .. }) = &history.latest else {
        return Vec::new();
    };
    // A study's Observations of one patient on several days must not replace each other.
    let day = status.index_date.map(|day| format!("-{day}")).unwrap_or_default();
    let [status_id, pack_years_id] = observation_ids(patient_id).map(|id| id + &day);
    let mut smoking = base(patient_id, &status_id, *as_of, [&latest.note_id]);
    smoking["code"] = concept("http://loinc.org", "72166-2", "Tobacco smoking status");
    smoking["valueCodeableConcept"] = value(latest, history.smokes_daily());
    let pack_years = history.pack_years.map(|amount| {
        let note_ids = history.pack_years_note_id.iter().chain(&history.pack_years_other_note_ids);
        let mut resource =
            base(patient_id, &pack_years_id, history.pack_years_date.unwrap_or(*as_of), note_ids);
        resource["code"] = concept(SNOMED, "401201003", "Cigarette pack-years");
        resource["valueQuantity"] = json!({
            "value": amount,
            "unit": "Pack years",
            "system": "http://unitsofmeasure.org",
            "code": "{pack-years}",
        });
        if history.pack_years_at_least {
            resource["valueQuantity"]["comparator"] = json!(">=");
        }
        resource
    });
    [smoking].into_iter().chain(pack_years).map(Observation).collect()
}

/// The least that the notes support, by the meanings that US Core and C-CDA give the codes. For
/// them 77176002 is someone who has smoked and may still, and 266927001 "unknown if ever smoked".
fn value(latest: &Latest, is_daily: bool) -> Value {
    let (code, display, text) = match latest.status {
        Label::CurrentSmoker if is_daily => ("449868002", "Smokes tobacco daily", None),
        Label::CurrentSmoker => {
            ("77176002", "Smoker", Some("Smokes now; how often is not documented"))
        }
        Label::Smoker => {
            ("77176002", "Smoker", Some("Has smoked; whether still smoking is not documented"))
        }
        Label::PastSmoker => ("8517006", "Ex-smoker", None),
        Label::NonSmoker if latest.never => ("266919005", "Never smoked tobacco", None),
        Label::NonSmoker => ("8392000", "Non-smoker", None),
        Label::Unknown => ("266927001", "Tobacco smoking consumption unknown", None),
    };
    let mut value = concept(SNOMED, code, display);
    value["text"] = text.unwrap_or(display).into();
    value
}

fn base<'a>(
    patient: &PatientId,
    id: &str,
    day: NaiveDate,
    note_ids: impl IntoIterator<Item = &'a String>,
) -> Value {
    let categories = "http://terminology.hl7.org/CodeSystem/observation-category";
    let notes = note_ids.into_iter().map(|note_id| reference("DocumentReference", note_id));
    json!({
        "resourceType": "Observation",
        "id": id,
        "meta": {"profile": [PROFILE]},
        "status": "final",
        "category": [concept(categories, "social-history", "Social History")],
        "subject": reference("Patient", patient.expose()),
        "effectiveDateTime": day,
        "method": {"text": "Extracted from clinical notes by smokestream"},
        "derivedFrom": Vec::from_iter(notes),
    })
}

fn concept(system: &str, code: &str, display: &str) -> Value {
    json!({"coding": [{"system": system, "code": code, "display": display}], "text": display})
}

/// An id that FHIR does not allow in a URL is given as an identifier.
fn reference(resource_type: &str, id: &str) -> Value {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.');
    if id.len() <= 64 && id.bytes().all(allowed) && !id.bytes().all(|byte| byte == b'.') {
        json!({"reference": format!("{resource_type}/{id}")})
    } else {
        json!({"type": resource_type, "identifier": {"value": id}})
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::History;

    fn patient(id: &str, status: Label, never: bool) -> PatientStatus {
        let (as_of, note_id) = ("2024-03-01".parse().ok(), "n".into());
        PatientStatus {
            patient_id: id.into(),
            status: Label::CurrentSmoker,
            history: History {
                latest: Some(Latest { status, as_of, note_id, never }),
                ..History::default()
            },
            ..PatientStatus::default()
        }
    }

    #[test]
    fn the_code_follows_the_latest_note_and_claims_no_more() {
        for (status, never, code) in [
            (Label::CurrentSmoker, false, "77176002"),
            (Label::PastSmoker, false, "8517006"),
            (Label::Smoker, false, "77176002"),
            (Label::NonSmoker, false, "8392000"),
            (Label::NonSmoker, true, "266919005"),
        ] {
            let [found] = &observations(&patient("p", status, never))[..] else { panic!() };
            assert_eq!(found.0["valueCodeableConcept"]["coding"][0]["code"], code);
        }
        let mut daily = patient("p", Label::CurrentSmoker, false);
        daily.history.packs_a_day = Some(0.5);
        assert_eq!(
            observations(&daily)[0].0["valueCodeableConcept"]["coding"][0]["code"],
            "449868002"
        );
    }

    #[test]
    fn pack_years_have_their_own_note_date_and_lasting_id() {
        let earlier = patient("ward 7/å", Label::CurrentSmoker, false);
        let mut later = patient("ward 7/å", Label::PastSmoker, false);
        later.history = History {
            pack_years: Some(22.5),
            pack_years_at_least: true,
            pack_years_date: "2019-05-04".parse().ok(),
            pack_years_note_id: Some("old".into()),
            ..later.history
        };
        let found = observations(&later);
        assert_eq!(found[0].id(), observations(&earlier)[0].id());
        assert_ne!(found[0].id(), found[1].id());
        let Observation(pack_years) = &found[1];
        assert_eq!(pack_years["valueQuantity"]["value"], 22.5);
        assert_eq!(pack_years["valueQuantity"]["comparator"], ">=");
        assert_eq!(pack_years["effectiveDateTime"], "2019-05-04");
        assert_eq!(pack_years["derivedFrom"][0]["reference"], "DocumentReference/old");
        assert_eq!(pack_years["subject"]["identifier"]["value"], "ward 7/å");
    }
}
