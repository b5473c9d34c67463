//! Markers are planted in note text and in patient ids, and looked for wherever the service writes.

use std::{fs, os::unix::fs::PermissionsExt};

use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::json;

use crate::harness::{Broker, Deployment, printed};

const TEXT: &str = "zqtextmarker";
const PATIENT: &str = "zqpatientmarker";

fn valid_messages() -> Vec<String> {
    let text = format!(
        "{TEXT}. Current smoker, {TEXT} 30 pack-years. Former smoker, quit in 2005 {TEXT}."
    );
    let fhir = json!({
        "resourceType": "DocumentReference", "id": "fhir", "status": "current",
        "subject": {"reference": format!("Patient/{PATIENT}")},
        "content": [{"attachment": {"contentType": "text/plain", "data": STANDARD.encode(&text)}}],
    });
    let moved = format!("{PATIENT}-2");
    [
        json!({"patient_id": PATIENT, "note_id": "a", "date": "2024-03-01", "text": text}),
        json!({"patient_id": PATIENT, "note_id": "b", "text": text, "comment": TEXT}),
        json!({"patient_id": moved, "note_id": "b", "text": text, "previous_patient_id": PATIENT}),
        json!({"patient_id": PATIENT, "note_id": "c", "text": text, "deleted": true}),
        json!({"patient_id": PATIENT, "note_id": "d", "text": TEXT, "field": "smoking"}),
        fhir,
    ]
    .map(|message| message.to_string())
    .into()
}

/// Parsers like to quote what they could not read, so the markers go into every wrong place.
fn invalid_messages() -> Vec<Vec<u8>> {
    let both = format!("{TEXT} {PATIENT}");
    let note = json!({"patient_id": PATIENT, "note_id": "bad", "text": TEXT});
    let mut notes =
        vec![json!(both), json!([both]), json!({&both: 1}), json!({"resourceType": both})];
    for (field, value) in [
        ("date", json!(both)),
        ("version", json!(both)),
        ("deleted", json!(both)),
        ("field", json!(both)),
        ("text", json!({&both: both})),
        ("text", json!(TEXT.repeat(800_000))),
        ("note_id", json!(null)),
        ("patient_id", json!({"id": PATIENT})),
        ("patient_id", json!(PATIENT.repeat(1000))),
        ("previous_patient_id", json!([PATIENT])),
    ] {
        let mut note = note.clone();
        note[field] = value;
        notes.push(note);
    }
    for attachment in [
        json!({"contentType": "text/plain", "data": both}),
        json!({"contentType": both, "data": STANDARD.encode(TEXT)}),
        json!({"url": both}),
    ] {
        notes.push(json!({
            "resourceType": "DocumentReference", "id": "bad", "status": "current",
            "subject": {"reference": format!("Patient/{PATIENT}")}, "content": [{"attachment": attachment}],
        }));
    }
    let whole = note.to_string().into_bytes();
    let cut_short = whole[..whole.len() - 2].to_vec();
    let not_utf8 = [&cut_short[..], b"\xff\"}"].concat();
    let broken = [cut_short, not_utf8, [&whole[..], both.as_bytes()].concat(), both.into_bytes()];
    notes.iter().map(|note| note.to_string().into_bytes()).chain(broken).collect()
}

/// Also as libraries print bytes: as a list of numbers, or in hexadecimal.
fn holds(haystack: &[u8], marker: &str) -> bool {
    let haystack = String::from_utf8_lossy(haystack).to_lowercase();
    let numbers = format!("{:?}", marker.as_bytes()).replace(['[', ']'], "");
    let hex: String = marker.bytes().map(|byte| format!("{byte:02x}")).collect();
    [marker, &numbers, &hex].iter().any(|spelling| haystack.contains(spelling))
}

#[test]
fn note_text_reaches_no_output_and_patient_ids_reach_no_log_or_metric() {
    let mut deployment = Deployment::new(Broker::shared(), "leaks");
    deployment.set("LOG_LEVEL", "trace").set("KAFKA_DEBUG", "all").set("FHIR_OBSERVATIONS", "true");
    let (valid, invalid) = (valid_messages(), invalid_messages());
    let messages: Vec<&[u8]> =
        valid.iter().map(String::as_bytes).chain(invalid.iter().map(Vec::as_slice)).collect();
    let key = format!("{PATIENT} {TEXT}");

    // The second instance has no state, so it also restores these patients from the ledger.
    let mut told = Vec::new();
    for format in ["text", "json"] {
        let payloads = messages.iter().map(|&message| Some(message)).chain([None]);
        deployment.send_raw(payloads.map(|payload| (Some(key.as_str()), payload)));
        let mut instance = deployment.start_with(format, |run| run.args(["--log-format", format]));
        instance.wait_until_ready();
        deployment.wait_until_idle();
        told.push(("metrics", instance.fetch("/metrics").unwrap()));
        instance.stop();
        told.push((format, instance.log()));
    }
    for line in told.last().unwrap().1.lines() {
        assert!(serde_json::from_str::<serde_json::Value>(line).is_ok(), "not JSON: {line}");
    }
    assert_eq!(deployment.read("dead-letters").len(), 2 * (invalid.len() + 1));
    assert!(deployment.statuses().contains_key(PATIENT));

    fs::write(deployment.dir().join("notes.jsonl"), messages.join(&b'\n')).unwrap();
    for (command, arguments, code) in [
        ("backfill", &["notes.jsonl"][..], 3),
        ("replay", &["--dry-run"], 0),
        ("replay", &[], 0),
        ("verify", &[], 0),
        ("export", &[], 0),
        ("status", &[PATIENT], 0),
        ("classify", &["notes.jsonl"], 3),
        ("patients", &["notes.jsonl"], 3),
    ] {
        let output = deployment.command(command).args(arguments).output().unwrap();
        assert_eq!(output.status.code(), Some(code), "{command}: {}", printed(&output));
        assert!(!holds(&output.stdout, TEXT), "note text in the output of {command}");
        told.push((command, String::from_utf8(output.stderr).unwrap()));
    }
    for (place, text) in told {
        let leak =
            text.lines().find(|line| [TEXT, PATIENT].iter().any(|m| holds(line.as_bytes(), m)));
        assert_eq!(leak, None, "in {place}");
    }

    let observer = deployment.broker.observer("tests");
    let metadata =
        rdkafka::consumer::Consumer::fetch_metadata(&observer, None, crate::harness::PATIENCE)
            .unwrap();
    let outputs = metadata.topics().iter().map(|topic| topic.name());
    let outputs: Vec<_> = outputs.filter(|topic| topic.starts_with("leaks.")).collect();
    assert_eq!(outputs.len(), 6, "{outputs:?}");
    for topic in outputs {
        for record in deployment.broker.read(topic) {
            let whole = [record.key, record.value, record.headers].concat();
            assert!(!holds(&whole, TEXT), "note text in {topic}");
            assert!(
                !(topic.ends_with("dead-letters") && holds(&whole, PATIENT)),
                "an id in {topic}"
            );
        }
    }

    for entry in walkdir::WalkDir::new(deployment.state_dir("json")).into_iter().map(Result::unwrap)
    {
        let mode = fs::metadata(entry.path()).unwrap().permissions().mode();
        assert_eq!(mode & 0o077, 0, "others may use {}", entry.path().display());
        assert!(
            !fs::read(entry.path()).is_ok_and(|stored| holds(&stored, TEXT)),
            "note text in the state"
        );
    }
}
