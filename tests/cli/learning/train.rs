use smokestream::domain::Label;

use super::site;
use crate::support::Ran;

const SENTENCES: &str = "text,label\n\
    She smokes daily.,current_smoker\nHe smokes a pipe.,current_smoker\nCurrent smoker.,current_smoker\n\
    She smoked years ago.,past_smoker\nHe was a smoker.,past_smoker\nFormer smoker.,past_smoker\n";

#[test]
fn rows_with_a_field_train_the_field_part_and_others_the_sentence_part() {
    let site = site();
    site.write("sentences.csv", SENTENCES);
    let summary = site.json("train train.csv sentences.csv --gold label --out both.json");
    assert_eq!(summary["sentence"]["solver"], "linfa-svm");
    assert_eq!(summary["field"]["solver"], "sparse");
    let field = &summary["field"];
    assert_eq!(field["cross_validation"]["rows"], field["distinct_rows"]);
    let model = site.model("both.json");
    assert_eq!(model.sentence.unwrap().labels(), [Label::CurrentSmoker, Label::PastSmoker]);
    assert_eq!(model.field.unwrap().labels().len(), 4);

    site.run("train sentences.csv --gold label --field smoking --out field.json").ok();
    assert!(site.model("field.json").sentence.is_none());
}

#[test]
fn order_repeats_separator_and_label_names_do_not_change_the_model() {
    let site = site();
    let clean = site.text_of("train.csv");
    let rows = clean.lines().skip(1).chain(clean.lines().skip(1).take(9));
    let mut rows: Vec<String> = rows
        .map(|row| row.replacen("smoking,", "Smoking;", 1).replace(",past_smoker", ";EX"))
        .map(|row| row.replace(",current_smoker", ";Current smoker").replace(",unknown", ";9.0"))
        .map(|row| row.replace(",non_smoker", ";NON-SMOKER"))
        .collect();
    rows.reverse();
    site.write(
        "typed.csv",
        format!("Field;Text;Label\r\n{}\r\nsmoking;later;\r\n", rows.join("\r\n")),
    );
    site.run("train train.csv --gold label --out a.json").ok();
    site.run("train typed.csv --gold label --label ex=past_smoker --label 9=unknown --out b.json")
        .ok();
    assert_eq!(site.text_of("a.json"), site.text_of("b.json"));
}

#[test]
fn the_frequency_column_settles_conflicting_labels() {
    let site = site();
    site.write(
        "counted.csv",
        "text,label,n\nzib,unknown,1\nzib,current_smoker,90\nzab,non_smoker,1\n",
    );
    let line = "train counted.csv --gold label --field smoking --frequency n --out m.json";
    let summary = &site.json(line)["field"];
    assert_eq!(summary["conflicting_rows"], 1);
    assert_eq!(summary["labels"], serde_json::json!({"current_smoker": 1, "non_smoker": 1}));
}

#[test]
fn unusable_input_is_refused_with_its_cause_and_leaves_the_old_model() {
    let site = site();
    site.write("model.json", "old");
    for (rows, cause) in [
        ("", "empty"),
        ("field,text,label\n", "empty"),
        ("field,text,label\nsmoking,secret,\n", "check --gold"),
        ("field,text,status\nsmoking,secret,unknown\n", "column label"),
        (
            "field,text,label\nsmoking,secret,unknown\nsmoking,no,unknown\n",
            "only one class, unknown",
        ),
        ("field,text,label\nsmoking,no,unknown\nsmoking,no,secret\n", "rows.csv:3: the value of"),
    ] {
        site.write("rows.csv", rows).refuse("train rows.csv --gold label --out model.json", cause);
    }
    assert_eq!(site.text_of("model.json"), "old");
}

#[test]
fn a_destination_that_cannot_or_must_not_be_written_is_refused() {
    let site = site();
    site.refuse("train train.csv --gold label --out ./train.csv", "also an input");
    site.refuse("train train.csv --gold label --out absent/model.json", "cannot write absent/");
    site.refuse("train train.csv --gold label --out .", "name a file");
}

#[test]
fn sentences_without_a_keyword_are_counted_and_left_out() {
    let site = site();
    site.write("rows.csv", format!("{SENTENCES}Walks daily.,unknown\n"));
    let Ran { stderr: log, .. } = site.run("train rows.csv --gold label --out m.json").ok();
    assert!(log.contains("no smoking for the model to date: 1 (the first is rows.csv:8)"), "{log}");
    site.write("rows.csv", "text,label\nsecret,unknown\nWalks daily.,non_smoker\n");
    site.refuse("train rows.csv --gold label --out m.json", "--field smoking");
}
