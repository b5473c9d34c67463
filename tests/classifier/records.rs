use smokestream::domain::{Label, Note};

use crate::{ENGLISH, dated, load};

#[test]
fn offsets_count_code_points() {
    let text = "Temp 37°C 🙂. Café owner; quit smoking in 2001. Well.";
    let labelled = ENGLISH.label(&dated(text));
    let [sentence] = &labelled.sentences[..] else { panic!("{:?}", labelled.sentences) };
    let cited: String = text.chars().take(sentence.end).skip(sentence.start).collect();
    assert_eq!((&*cited, &*sentence.rule), ("Café owner; quit smoking in 2001.", "quit.verbs"));
}

#[test]
fn context_changes_sentence_labels_and_the_highest_wins() {
    let labelled =
        ENGLISH.label(&dated("Father smokes. Patient smokes 1 ppd. Quit in 2001. Denies cigars."));
    let labels: Vec<_> = labelled.sentences.iter().map(|sentence| sentence.label).collect();
    assert_eq!(labels, [Label::Unknown, Label::PastSmoker, Label::PastSmoker, Label::NonSmoker]);
    assert_eq!(labelled.document.label, Label::PastSmoker);
}

#[test]
fn evidence_stays_small_however_many_sentences_there_are() {
    let labelled = ENGLISH.label(&dated(&"Smokes daily. ".repeat(2000)));
    assert_eq!((labelled.sentences.len(), labelled.document.evidence.len()), (2000, 3));
}

#[test]
fn a_deleted_note_is_unknown() {
    let labelled = ENGLISH.label(&Note { deleted: true, ..dated("Smokes daily.") });
    assert_eq!((labelled.document.label, labelled.sentences.len()), (Label::Unknown, 0));
}

#[test]
fn quit_months_moves_the_limit_and_the_classifier_id() {
    let note = dated("Quit smoking 18 months ago.");
    let (none, two_years) = (load("en", Some(0)), load("en", Some(24)));
    assert_eq!(none.label(&dated("Quit smoking yesterday.")).document.label, Label::PastSmoker);
    assert_eq!(two_years.label(&note).document.label, Label::CurrentSmoker);
    assert_ne!(none.id(), two_years.id());
}

#[test]
fn an_explanation_serialises_with_its_findings_and_scores() {
    let explained = serde_json::to_value(ENGLISH.explain(&dated("Her father smokes."))).unwrap();
    let sentence = &explained["sentences"][0];
    assert_eq!(sentence["findings"][1]["id"], "veto.other_person");
    assert_eq!(sentence["findings"][1]["cue"], serde_json::json!({"start": 4, "end": 10}));
    assert!(sentence["network"]["unknown"].as_f64().unwrap() > 0.5);
}

#[test]
fn a_plain_statement_is_surer_than_a_muddled_one_and_a_deletion_has_no_confidence() {
    let confidence = |note: &Note| ENGLISH.label(note).document.confidence;
    let [none, plain, muddled] =
        ["Knee pain.", "She has never smoked.", "Smoking, brother, quit, maybe, still."]
            .map(|text| confidence(&dated(text)).unwrap());
    assert!(none > 0.99 && plain > 0.97 && muddled < 0.9, "{none} {plain} {muddled}");
    assert_eq!(confidence(&Note { deleted: true, ..dated("Smokes.") }), None);
}
