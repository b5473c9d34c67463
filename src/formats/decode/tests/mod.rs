mod avro;
mod cda;
mod change;
mod fhir;

use std::sync::LazyLock;

use base64::{Engine, engine::general_purpose::STANDARD};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use super::*;
use crate::{
    classify::{Classifier, Settings},
    cohort::LabelledRow,
    domain::PatientId,
    formats::IdSystems,
    ledger::{Chart, Ledger, View},
};

/// Each note as JSON, and each rejection as its code.
fn outcomes(decoder: &Decoder, message: &[u8]) -> Value {
    let shown =
        |outcome: Result<Note, Rejection>| outcome.map_or_else(|r| json!(r.code()), |n| json!(n));
    decoder.decode(message).into_iter().map(shown).collect()
}

fn decoded(message: impl ToString) -> Value {
    outcomes(&Decoder::default(), message.to_string().as_bytes())
}

fn mapped(mappings: &[&str]) -> Decoder {
    let mappings = mappings.iter().map(|mapping| mapping.parse().unwrap()).collect();
    Decoder::new(&Layout { mappings, ..Layout::default() })
}

fn at_home(system: &str) -> Decoder {
    Decoder::new(&Layout { id_systems: IdSystems::new(vec![system.into()]), ..Layout::default() })
}

/// Each patient's count of notes after these messages, by the ledger, and the codes of its notices.
fn counted(decoder: &Decoder, messages: &[Message]) -> (Vec<(String, u64)>, Vec<&'static str>) {
    static CLASSIFIER: LazyLock<Classifier> =
        LazyLock::new(|| Classifier::load(&Settings::default()).unwrap());
    let mut ledger = Ledger::default();
    for (note, number) in messages.iter().flat_map(|it| decoder.decode_message(*it)).zip(0..) {
        LabelledRow::new(&CLASSIFIER, &note.unwrap())
            .count(number, |id, event| ledger.add(id, event));
    }
    let notices = ledger.take_notices().into_iter().map(|notice| notice.code()).collect();
    let count = |(id, chart): (PatientId, Chart)| {
        (id.expose().to_owned(), chart.notes(&View::default()).len() as u64)
    };
    (ledger.into_charts().into_iter().map(count).filter(|it| it.1 > 0).collect(), notices)
}

/// The patients who have notes in the end, once for each note, and then the notices.
fn holders(messages: &[Value]) -> String {
    let messages = Vec::from_iter(messages.iter().map(|it| (String::new(), Some(it.to_string()))));
    keyed_holders(&messages)
}

fn keyed_holders(messages: &[(String, Option<String>)]) -> String {
    let messages = messages.iter().map(|(key, value)| Message {
        key: key.as_bytes(),
        value: value.as_deref().map(str::as_bytes),
        ..Message::default()
    });
    let (patients, notices) = counted(&Decoder::default(), &Vec::from_iter(messages));
    let each = patients.iter().flat_map(|(id, count)| vec![&**id; *count as usize]);
    Vec::from_iter(each.chain(notices)).join(" ")
}

fn with(mut base: Value, changes: Value) -> Value {
    base.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    base
}

fn note(changes: Value) -> Value {
    with(json!({"patient_id": "p", "note_id": "n", "text": "Smokes."}), changes)
}

fn document(changes: Value) -> Value {
    let base = json!({
        "resourceType": "DocumentReference", "id": "n", "status": "current",
        "subject": {"reference": "Patient/p"},
        "text": {"status": "generated", "div": "<div>A narrative, not the note</div>"},
        "content": [attachment("text/plain", b"Smokes.")],
    });
    with(base, changes)
}

fn attachment(content_type: &str, bytes: &[u8]) -> Value {
    json!({"attachment": {"contentType": content_type, "data": STANDARD.encode(bytes)}})
}

#[test]
fn every_field_is_read_and_others_are_ignored() {
    let full = json!({"date": "2024-03-01", "version": 2, "deleted": true, "previous_patient_id": "q", "field": "smoking"});
    let sent = with(
        note(full.clone()),
        json!({"date": "2024-03-01T23:30:00-08:00", "ward": [{}], "@version": "x"}),
    );
    assert_eq!(decoded(sent), json!([note(full)]));
    assert_eq!(
        decoded(note(json!({"date": null, "version": "", "resourceType": "note"}))),
        json!([note(json!({}))])
    );
}

#[test]
fn integer_ids_keep_every_digit() {
    let sent = r#"{"patient_id": 123456789012345678901234567890, "note_id": 7.0, "deleted": true}"#;
    let expected = json!({"patient_id": "123456789012345678901234567890", "note_id": "7", "text": "", "deleted": true});
    assert_eq!(decoded(sent), json!([expected]));
}

#[test]
fn a_fields_own_name_outranks_other_spellings_and_other_systems_names() {
    let sent = note(
        json!({"person_id": 1, "PatientID": "x", "TEXT": "x", "charttime": "2020-01-01", "note_date": "2021-01-01"}),
    );
    assert_eq!(decoded(sent), json!([note(json!({"date": "2021-01-01"}))]));
}

#[test]
fn mapped_names_may_be_nested_and_replace_the_usual_ones() {
    let decoder = mapped(&["patient_id=after.Who.ids.1", "note_id=after.key", "text=field"]);
    let sent =
        json!({"after": {"who": {"ids": ["x", "p"]}, "key": "n"}, "field": "Smokes.", "text": 1});
    assert_eq!(outcomes(&decoder, sent.to_string().as_bytes()), json!([note(json!({}))]));
    let usual = note(json!({})).to_string();
    assert_eq!(outcomes(&mapped(&["patient_id=mrn"]), usual.as_bytes()), json!(["missing_field"]));
}

#[test]
fn framing_and_half_an_emoji_do_not_cost_the_note() {
    let json = br#"{"patient_id":"p","note_id":"n","text":"a\ud83d b"}"#;
    for prefix in [&b""[..], b"\xEF\xBB\xBF", b"\0\0\0\0\x07"] {
        let found = outcomes(&Decoder::default(), &[prefix, json].concat());
        assert_eq!(found, json!([note(json!({"text": "a\u{fffd} b"}))]));
    }
}

#[test]
fn rejections_have_a_code_and_never_quote_the_message() {
    const SECRET: &str = "s3cret";
    let secret =
        |changes| with(note(json!({"patient_id": SECRET, "text": SECRET})), changes).to_string();
    let cases = [
        (" ".to_owned(), "empty"),
        (format!("{{\"text\": \"{SECRET}"), "invalid_json"),
        (format!("[\"{SECRET}\"]"), "invalid_json"),
        (secret(json!({})) + SECRET, "invalid_json"),
        (secret(json!({"text": null})), "missing_field"),
        (secret(json!({"note_id": " "})), "missing_field"),
        (secret(json!({"text": [SECRET]})), "invalid_field"),
        (secret(json!({"text": [1, 2]})), "invalid_field"),
        (secret(json!({"note_id": 1.5})), "invalid_field"),
        (secret(json!({"note_id": {"id": SECRET}})), "invalid_field"),
        (secret(json!({"version": -1})), "invalid_field"),
        (secret(json!({"deleted": SECRET})), "invalid_field"),
        (secret(json!({"field": SECRET})), "invalid_field"),
        (secret(json!({})).replacen('{', r#"{"patient_id":"other","#, 1), "invalid_field"),
        (secret(json!({"note_id": SECRET.repeat(50)})), "invalid_id"),
        (secret(json!({"note_id": "a\u{1b}[2J"})), "invalid_id"),
        (secret(json!({"date": SECRET})), "invalid_date"),
        (secret(json!({"date": "01/02/2024"})), "ambiguous_date"),
        (secret(json!({"text": "x".repeat(crate::domain::MAX_NOTE_BYTES + 1)})), "too_long"),
        (format!("{SECRET},1,Smokes."), "invalid_json"),
        (format!("%PDF-{SECRET}"), "unknown_format"),
        (format!("<notes><note>{SECRET}</note></notes>"), "unknown_format"),
        (format!("\0\0\0\0\u{7}{SECRET}"), "unknown_schema"),
        (format!("<ClinicalDocument><{SECRET}></ClinicalDocument>"), "invalid_cda"),
        (format!("MSH|^~\\&|||||||MDM^T02\rPID|1||{SECRET}"), "invalid_hl7"),
        (secret(json!({"text": format!(r"{{\rtf1 {SECRET}")})), "unreadable_text"),
        (secret(json!({"patient_id": "nan"})), "missing_field"),
        (secret(json!({"LINE": 2})), "split_note"),
        (secret(json!({"note_id": 9_007_199_254_740_994.0})), "invalid_id"),
        (json!({"resourceType": "Patient", "id": SECRET}).to_string(), "not_a_note"),
        (document(json!({"subject": SECRET})).to_string(), "invalid_fhir"),
        (document(json!({"subject": {"reference": "Group/s3cret"}})).to_string(), "invalid_fhir"),
    ];
    for (number, (message, code)) in cases.into_iter().enumerate() {
        let [Err(rejection)] = &Decoder::default().decode(message.as_bytes())[..] else {
            panic!("case {number} was not rejected");
        };
        assert_eq!(rejection.code(), code, "case {number}");
        assert!(!format!("{rejection} {rejection:?}").contains(SECRET));
    }
    let latin = b"{\"patient_id\":\"p\",\"note_id\":\"n\",\"text\":\"r\xF6ker\"}";
    assert_eq!(outcomes(&Decoder::default(), latin), json!(["not_utf8"]));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_with_no_markup_arrives_unchanged(text in r"[^<&~¶\\]*") {
        let sent = note(json!({"text": text}));
        prop_assert_eq!(decoded(&sent), json!([sent]));
    }

    #[test]
    fn a_damaged_message_always_has_an_outcome(fhir: bool, at: prop::sample::Index, byte: u8) {
        let whole = if fhir { document(json!({})) } else { note(json!({"date": "31 Jan 2024"})) };
        let mut message = whole.to_string().into_bytes();
        *at.get_mut(&mut message) = byte;
        prop_assert!(!Decoder::default().decode(&message).is_empty());
    }
}
