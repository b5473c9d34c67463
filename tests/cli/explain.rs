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
    let expected = "past_smoker
  quit date: 2021

  [Wife] [smokes].
    unknown by other.female

  He [quit] [smoking] [3 years ago].
    past_smoker by quit.verbs
";
    assert_eq!(shown, expected);
}

#[test]
fn names_the_top_features_when_the_model_decides() {
    let shown = explain("", "He was a smoker.");
    assert!(
        shown.contains("past_smoker by model.sentence") && shown.contains("copula:was smoker"),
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
    let rows = ["zorbed", "zorbed fully", "has zorbed"]
        .map(|words| format!("Smoking {words}.,past_smoker\n"))
        .concat()
        + &["blarging", "blarging hard", "is blarging"]
            .map(|words| format!("Smoking {words}.,current_smoker\n"))
            .concat();
    let folder = Folder::new();
    folder.write("labels.csv", format!("text,label\n{rows}"));
    folder.run("train labels.csv --gold label --out site.json").ok();
    let label = |options: &str, text: &str| {
        let note = serde_json::json!({"patient_id": "p", "note_id": "n", "text": text});
        folder.pipe(note.to_string(), &format!("classify {options}")).ok().pick(&["/label"])
    };
    assert_eq!(label("", "Tobacco zorbed."), ["unknown"]);
    assert_eq!(label("--model site.json", "Tobacco zorbed."), ["past_smoker"]);
    assert_eq!(label("--model site.json", "Tobacco: blarging"), ["current_smoker"]);
    assert_eq!(label("--model site.json", "Tobacco plants."), ["unknown"]);
}
