use base64::{Engine, engine::general_purpose::STANDARD};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use super::*;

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
    Decoder::new(&Layout { mappings, date_format: None })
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

#[test]
fn a_document_is_dated_by_its_care_and_stands_when_superseded() {
    let indexed =
        json!({"status": "superseded", "date": "2024-01-01T00:00:00Z", "meta": {"versionId": "3"}});
    let dated = |date| json!([note(json!({"date": date, "version": 3}))]);
    let during =
        |start| with(document(indexed.clone()), json!({"context": {"period": {"start": start}}}));
    assert_eq!(decoded(during("1999-12-31T23:00:00-05:00")), dated("1999-12-31"));
    assert_eq!(decoded(during("1999")), json!([note(json!({"version": 3}))]));
    assert_eq!(decoded(document(indexed)), dated("2024-01-01"));
}

#[test]
fn an_opaque_version_is_ordered_by_its_update() {
    let meta = json!({"meta": {"versionId": "MTY5", "lastUpdated": "1970-01-01T01:00:02+01:00"}});
    assert_eq!(decoded(document(meta))[0]["version"], 2_000_000);
}

#[test]
fn subjects_are_found_in_every_form_of_reference() {
    for subject in [
        json!({"reference": "https://example.org/fhir/Patient/p/_history/2"}),
        json!({"reference": "urn:uuid:p"}),
        json!({"reference": "Patient?identifier=http://example.org/mrn|p"}),
        json!({"identifier": {"value": "p"}}),
    ] {
        assert_eq!(decoded(document(json!({"subject": subject}))), json!([note(json!({}))]));
    }
}

#[test]
fn only_an_error_or_a_replacement_retracts() {
    let relation = |code, id| json!({"code": code, "target": {"reference": format!("DocumentReference/{id}")}});
    let relations =
        [relation("replaces", "old"), relation("appends", "kept"), relation("replaces", "n")];
    let replacing = document(json!({"relatesTo": relations}));
    let found = decoded(&replacing);
    let retraction =
        note(json!({"note_id": "old", "text": "", "deleted": true, "version": (1_u64 << 53) - 1}));
    assert_eq!(found, json!([note(json!({})), retraction]));
    for element in ["status", "docStatus"] {
        let mistaken = with(replacing.clone(), json!({element: "entered-in-error", "content": []}));
        assert_eq!(decoded(mistaken), json!([note(json!({"text": "", "deleted": true}))]));
    }
}

#[test]
fn the_plainest_attachment_is_read_in_its_charset() {
    let html = b"<style>p{}</style><h2>Habits</h2><p>Never\n <b>smoked</b> &amp; &lt;1 drink<!-- x --></p>";
    for (content, text) in [
        (
            json!([
                attachment("application/pdf", b"%PDF-"),
                attachment("text/html", html),
                attachment("text/plain", b"a")
            ]),
            "a",
        ),
        (json!([attachment("text/plain", b"a"), attachment("text/plain", b"b")]), "a\n\nb"),
        (json!([attachment("Text/Plain; charset=\"ISO-8859-1\"", b"r\xF6ker")]), "röker"),
        (json!([attachment("text/html", html)]), "Habits\n\nNever smoked & <1 drink"),
        (json!([{"attachment": {"data": "U21v\r\na2Vz"}}]), "Smokes"),
    ] {
        assert_eq!(decoded(document(json!({"content": content})))[0]["text"], text);
    }
}

#[test]
fn an_attachment_that_cannot_be_read_is_rejected() {
    for content in [
        json!([]),
        json!([{"attachment": {"contentType": "text/plain", "url": "Binary/1"}}]),
        json!([{"attachment": {"contentType": "text/plain", "data": "not base64!"}}]),
        json!([attachment("application/pdf", b"%PDF-1.7")]),
        json!([attachment("text/plain", b"%PDF-1.7")]),
        json!([attachment("text/rtf", b"Smokes.")]),
        json!([attachment("text/plain", b"r\xF6ker")]),
        json!([attachment("text/plain", b"S\0m\0o\0")]),
        json!([attachment("text/html", b"<img src='scan.png'>")]),
    ] {
        assert_eq!(
            decoded(document(json!({"content": content}))),
            json!(["unreadable_attachment"]),
            "{content}"
        );
    }
}

#[test]
fn a_bundle_gives_an_outcome_for_each_document() {
    let bundle = |resources: &[Value]| {
        let entries =
            Vec::from_iter(resources.iter().map(|resource| json!({"resource": resource})));
        json!({"resourceType": "Bundle", "entry": entries})
    };
    let patient = json!({"resourceType": "Patient", "id": "p"});
    let mixed = bundle(&[patient.clone(), document(json!({"content": []})), document(json!({}))]);
    assert_eq!(decoded(&mixed), json!(["unreadable_attachment", note(json!({}))]));
    assert_eq!(decoded(bundle(&[patient])), json!(["not_a_note"]));
    assert_eq!(decoded((0..9).fold(mixed, |inner, _| bundle(&[inner]))), json!(["invalid_fhir"]));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_arrives_unchanged(text in any::<String>()) {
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
