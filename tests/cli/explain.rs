use crate::support::Folder;

fn explain(options: &str, text: &str) -> String {
    let folder = Folder::new();
    let output = folder.command(&format!("explain {options}")).arg(text).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn marks_the_deciding_words_and_names_the_rule() {
    let shown = explain("--date 2024-03-01", "Wife smokes. He quit smoking 3 years ago.");
    let manual = include_str!("../../docs/classifier.md").split("3 years ago.\"\n").nth(1).unwrap();
    assert_eq!(shown, manual.split("```").next().unwrap());
    for line in ["  [Wife] [smokes].\n    unknown by other.female", "    past_smoker by quit.verbs"]
    {
        assert!(shown.contains(line), "{shown}");
    }
}

#[test]
fn names_the_veto_when_the_answer_is_unknown() {
    for (text, veto) in [
        ("Smoke detectors are fitted.", "veto.look_alike"),
        ("Smokes cannabis.", "veto.other_product"),
        ("Eats smoked salmon.", "veto.other_sense"),
        ("If you smoke, stop.", "veto.conditional"),
        ("Family history: tobacco use.", "veto.other_section"),
    ] {
        let shown = explain("", text);
        assert!(shown.starts_with("unknown") && shown.contains(veto), "{shown}");
    }
}

#[test]
fn names_the_top_features_when_the_model_decides() {
    let shown = explain("", "History of smoking.");
    assert!(
        shown.contains("  smoker by model.sentence") && shown.contains("network:smoker>0.5"),
        "{shown}"
    );
}

#[test]
fn control_characters_do_not_reach_the_terminal() {
    let shown = explain("--field smoking", "smokes \u{1b}[2J\u{7} daily");
    assert!(
        shown.starts_with("current_smoker") && !shown.contains(['\u{1b}', '\u{7}']),
        "{shown:?}"
    );
}

#[test]
fn a_sites_sentence_model_decides_on_words_that_no_lexicon_knows() {
    let rows = ["zorbed", "zorbed fully", "has zorbed", "was zorbed", "zorbed well"]
        .map(|words| format!("Smoking {words}.,past_smoker\n"))
        .concat()
        + &["blarging", "blarging hard", "is blarging", "blarging on", "just blarging"]
            .map(|words| format!("Smoking {words}.,current_smoker\n"))
            .concat();
    let folder = Folder::new();
    let rows = rows.clone() + &rows.replace("Smoking", "Tobacco");
    folder.write("labels.csv", format!("text,label\n{rows}"));
    folder.run("train labels.csv --gold label --out site.json").ok();
    let label = |options: &str, text: &str| {
        let note = serde_json::json!({"patient_id": "p", "note_id": "n", "text": text});
        folder.pipe(note.to_string(), &format!("classify {options}")).ok().pick(&["/label"])
    };
    assert_eq!(label("", "Tobacco is zorbed."), ["unknown"]);
    assert_eq!(label("--model site.json", "Tobacco is zorbed."), ["past_smoker"]);
    assert_eq!(label("--model site.json", "Tobacco has blarging."), ["current_smoker"]);
    assert_eq!(label("--model site.json", "Tobacco plants."), ["unknown"]);
}
