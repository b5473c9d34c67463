//! A patient's status as US Core Smoking Status Observations.

use serde::Serialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::domain::{Label, Latest, PatientStatus};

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

/// The smoking status, then the pack-years if a note gave them.
///
/// They follow `latest`. A patient without it has none: the profile requires a time, and no
/// dated note supports one.
pub fn observations(status: &PatientStatus) -> Vec<Observation> {
    let Some(latest) = &status.latest else { return Vec::new() };
    let mut smoking = base(status, latest, "smoking-status", Some(&latest.note_id));
    smoking["code"] = concept("http://loinc.org", "72166-2", "Tobacco smoking status");
    smoking["valueCodeableConcept"] = value(latest);
    let pack_years = status.pack_years.map(|amount| {
        let mut resource = base(status, latest, "pack-years", status.pack_years_note_id.as_deref());
        resource["code"] = concept(SNOMED, "401201003", "Cigarette pack-years");
        resource["effectiveDateTime"] = json!(status.pack_years_date.unwrap_or(latest.as_of));
        resource["valueQuantity"] = json!({
            "value": amount,
            "unit": "Pack years",
            "system": "http://unitsofmeasure.org",
            "code": "{pack-years}",
        });
        if status.pack_years_at_least {
            resource["valueQuantity"]["comparator"] = json!(">=");
        }
        resource
    });
    [smoking].into_iter().chain(pack_years).map(Observation).collect()
}

/// The least that the notes support: no frequency, and "never" only when a note says so.
fn value(latest: &Latest) -> Value {
    let (code, display) = match latest.status {
        Label::CurrentSmoker => ("77176002", "Smoker"),
        Label::PastSmoker => ("8517006", "Ex-smoker"),
        Label::NonSmoker if latest.never => ("266919005", "Never smoked tobacco"),
        Label::NonSmoker => ("8392000", "Non-smoker"),
        Label::Smoker | Label::Unknown => ("266927001", "Tobacco smoking consumption unknown"),
    };
    let mut value = concept(SNOMED, code, display);
    if latest.status == Label::Smoker {
        value["text"] = "Has smoked; whether still smoking is not documented".into();
    }
    value
}

fn base(status: &PatientStatus, latest: &Latest, kind: &str, note_id: Option<&str>) -> Value {
    let patient = status.patient_id.expose();
    let digest = Sha256::digest(patient);
    let digest: String = digest[..16].iter().map(|byte| format!("{byte:02x}")).collect();
    let categories = "http://terminology.hl7.org/CodeSystem/observation-category";
    let mut resource = json!({
        "resourceType": "Observation",
        "id": format!("{kind}-{digest}"),
        "meta": {"profile": [PROFILE]},
        "status": "final",
        "category": [concept(categories, "social-history", "Social History")],
        "subject": reference("Patient", patient),
        "effectiveDateTime": latest.as_of,
        "method": {"text": "Extracted from clinical notes by smokestream"},
    });
    if let Some(note_id) = note_id {
        resource["derivedFrom"] = json!([reference("DocumentReference", note_id)]);
    }
    resource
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

    fn patient(id: &str, status: Label, never: bool) -> PatientStatus {
        let as_of = "2024-03-01".parse().unwrap();
        PatientStatus {
            patient_id: id.into(),
            status: Label::CurrentSmoker,
            latest: Some(Latest { status, as_of, note_id: "n".into(), never }),
            ..PatientStatus::default()
        }
    }

    #[test]
    fn the_code_follows_the_latest_note_and_claims_no_more() {
        for (status, never, code) in [
            (Label::CurrentSmoker, false, "77176002"),
            (Label::PastSmoker, false, "8517006"),
            (Label::Smoker, false, "266927001"),
            (Label::NonSmoker, false, "8392000"),
            (Label::NonSmoker, true, "266919005"),
        ] {
            let [found] = &observations(&patient("p", status, never))[..] else { panic!() };
            assert_eq!(found.0["valueCodeableConcept"]["coding"][0]["code"], code);
        }
    }

    #[test]
    fn pack_years_have_their_own_note_date_and_lasting_id() {
        let earlier = patient("ward 7/å", Label::CurrentSmoker, false);
        let found = observations(&PatientStatus {
            pack_years: Some(22.5),
            pack_years_at_least: true,
            pack_years_date: "2019-05-04".parse().ok(),
            pack_years_note_id: Some("old".into()),
            ..patient("ward 7/å", Label::PastSmoker, false)
        });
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
