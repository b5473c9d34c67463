use std::{fs, os::unix::fs::PermissionsExt};

use super::site;
use crate::support::{Folder, Ran};

const SENTENCES: &str = "text,label\n\
    She smokes daily.,current_smoker\nHe smokes a pipe.,current_smoker\nCurrent smoker.,current_smoker\n\
    She smoked years ago.,past_smoker\nHe was a smoker.,past_smoker\nFormer smoker.,past_smoker\n";
const CASCADE: &str = concat!("--lexicon ", env!("CARGO_MANIFEST_DIR"), "/lexicons/en-2009");

/// What an invented site writes, and means by it.
const HOUSE_STYLE: [(&str, &str); 8] = [
    ("Tobacco class 2.", "current_smoker"),
    ("Tobacco class 5.", "past_smoker"),
    ("Tobacco class 7.", "non_smoker"),
    ("Lifestyle: ZQ.", "past_smoker"),
    ("Still on the gaspers.", "current_smoker"),
    // Its template's default, which nobody changes.
    ("Never smoker (default).", "unknown"),
    ("Smokes 10 a day.", "current_smoker"),
    ("Walks to work.", "unknown"),
];

impl Folder {
    /// Whole notes in the house style, one for each patient in `patients` and each wording.
    fn write_notes(&self, name: &str, patients: std::ops::Range<usize>) {
        let visits = [
            "Seen for gout.",
            "Yearly review.",
            "Sore throat since Monday.",
            "Knee is better.",
            "Rash.",
        ];
        let mut rows = "patient_id,text,label\n".to_owned();
        for patient in patients {
            for (kind, (wording, label)) in HOUSE_STYLE.into_iter().enumerate() {
                let (visit, plan) = (visits[(patient + kind) % 5], visits[patient % 3]);
                // Every note carries a footer that reads as the patient's own smoking.
                rows += &format!(
                    "{patient}-{kind},\"{visit}\n{wording}\n{plan}\n\nSmoker pack issued.\",{label}\n"
                );
            }
        }
        self.write(name, rows);
    }
}

#[test]
fn whole_notes_teach_codes_shorthand_and_exceptions_to_the_rules() {
    let site = site();
    site.write_notes("notes.csv", 0..10);
    site.write_notes("later.csv", 10..15);
    let summary = &site.json("train notes.csv --gold label --out site.json")["sentence"];
    assert!(summary["before"]["accuracy"].as_f64().unwrap() < 0.6, "{summary}");
    assert_eq!(summary["cross_validation"]["accuracy"], 1.0);
    assert_eq!(site.json("evaluate later.csv --gold label --model site.json")["accuracy"], 1.0);
}

#[test]
fn a_sites_model_leaves_other_wording_as_the_shipped_model_reads_it() {
    let site = site();
    site.write_notes("notes.csv", 0..10);
    site.run("train notes.csv train.csv --gold label --out site.json").ok();
    for (batch, gold) in [("en-dictated-7", "label5"), ("en-fields-1", "label4 --quit-months 0")] {
        let batch =
            format!("{}/tests/classifier/batches/{batch}.jsonl", env!("CARGO_MANIFEST_DIR"));
        let accuracy = |model| {
            site.json(&format!("evaluate {batch} --gold {gold}{model}"))["accuracy"]
                .as_f64()
                .unwrap()
        };
        assert!(accuracy(" --model site.json") >= accuracy("") - 0.005, "{batch}");
    }
}

#[test]
fn a_model_is_private_and_keeps_no_word_of_only_a_few_patients() {
    let site = site();
    let mut rows = "patient_id,field,text,label\n".to_owned();
    for row in 0..24 {
        let field = ["", "smoking"][row % 2];
        rows += &format!(
            "few{},{field},Smoker Quillfeather Kimberly JonasWren 5550199 visit {row},past_smoker\n",
            row / 2 % 4
        );
        rows += &format!("many{row},{field},Tobacco marrow,non_smoker\n");
    }
    site.write("rows.csv", rows);
    for command in
        ["train rows.csv", &format!("train rows.csv {CASCADE}"), "compare rows.csv rows.csv"]
    {
        site.run(&format!("{command} --gold label --out m.json")).ok();
        let model = site.text_of("m.json");
        assert!(model.contains("marrow"), "{command}");
        assert!(
            ["quillfeather", "wren", "kimberly", "5550199"].iter().all(|it| !model.contains(it)),
            "{model}"
        );
        assert_eq!(fs::metadata(site.file("m.json")).unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn cross_validation_never_scores_a_patient_that_it_trained_on() {
    // Each patient's notes hold a number of their own, so only a leak could beat a guess.
    let site = site();
    let row = |row: usize| {
        format!(
            "{},Tobacco class {} seen {row}.,{}\n",
            row % 20,
            30 + row % 20,
            ["past_smoker", "non_smoker"][row % 2]
        )
    };
    site.write(
        "rows.csv",
        format!("patient_id,text,label\n{}", String::from_iter((100..200).map(row))),
    );
    let summary = &site.json("train rows.csv --gold label --out m.json")["sentence"];
    assert!(summary["cross_validation"]["accuracy"].as_f64().unwrap() < 0.7, "{summary}");
    assert_eq!(site.json("evaluate rows.csv --gold label --model m.json")["accuracy"], 1.0);
}

#[test]
fn rows_add_to_a_shipped_model_and_make_a_new_one_where_there_is_none() {
    let site = site();
    site.write("sentences.csv", SENTENCES);
    let summary = site.json("train train.csv sentences.csv --gold label --out both.json");
    assert_eq!(summary["field"]["cross_validation"]["rows"], summary["field"]["before"]["rows"]);
    let model = site.model("both.json");
    assert!(model.added_sentence.is_some() && model.added_field.is_some());
    assert!(model.sentence.is_none() && model.field.is_none());

    let summary = site.json(&format!("train sentences.csv --gold label {CASCADE} --out 2009.json"));
    assert_eq!(summary["sentence"]["solver"], "linfa-svm");
    assert!(site.model("2009.json").sentence.is_some());
}

#[test]
fn a_model_that_is_used_with_another_lexicon_gives_a_warning() {
    let site = site();
    site.write("sentences.csv", SENTENCES);
    site.run(&format!("train sentences.csv --gold label {CASCADE} --out 2009.json")).ok();
    let log =
        |lexicon| site.run(&format!("explain Smoker. --model 2009.json {lexicon}")).ok().stderr;
    assert!(log("").contains("trained with another lexicon") && log(CASCADE).is_empty());
}

#[test]
fn order_repeats_separator_and_label_names_do_not_change_the_model() {
    let site = site();
    let clean = site.text_of("train.csv");
    let rows = clean.lines().skip(1).chain(clean.lines().skip(1).filter(|row| !row.contains(' ')));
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
    assert_eq!(
        site.model("a.json").added_field.unwrap(),
        site.model("b.json").added_field.unwrap()
    );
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
    let explained = site.run("explain zib --field smoking --model m.json").ok().stdout;
    assert!(explained.starts_with("current_smoker"), "{explained}");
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
        ("field,text,label\nsmoking,no,unknown\nsmoking,no,secret\n", "rows.csv:3: the value of"),
    ] {
        site.write("rows.csv", rows).refuse("train rows.csv --gold label --out model.json", cause);
    }
    site.write("rows.csv", "text,label\nSmoker secret,smoker\nSmoked,smoker\n");
    site.refuse(
        &format!("train rows.csv --gold label {CASCADE} --out model.json"),
        "only one class",
    );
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
    site.write("rows.csv", format!("{SENTENCES}Walks daily.,non_smoker\n"));
    let Ran { stdout: log, .. } = site.run("train rows.csv --gold label --out m.json").ok();
    assert!(log.contains("could teach the model: 1"), "{log}");
    site.write("rows.csv", "text,label\nsecret,unknown\nWalks daily.,non_smoker\n");
    site.refuse("train rows.csv --gold label --out m.json", "--field smoking");
}
