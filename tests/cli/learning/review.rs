//! The commands around a review: its work file as input, quotes, patients' scores and `changes`.

use super::*;

const NOTES: &str = "patient_id,note_id,date,text
ann,a1,2020-01-01,Café visit. Smokes daily. Lungs clear.
ann,a2,2021-01-01,Has the darts habit: 30 pack-years.
bob,b1,2020-01-01,\"=1+1 never\nsmoker, he says.\"
";
const WORK: &str = r#"{"review":{"queue":"patient"},"patient_id":"ann","note_id":"a1","correction":{"label":"past_smoker"}}"#;

#[test]
fn the_work_file_is_read_as_it_is_whatever_the_notes_need() {
    let site = site();
    site.write("theirs.txt", "mrn,doc,body\nann,a1,Smokes daily.\n").write("work.jsonl", WORK);
    let options = "--map patient_id=mrn,note_id=doc,text=body --input-format csv --encoding latin1";
    let patients = site.run(&format!("patients theirs.txt work.jsonl {options}")).ok();
    assert_eq!(patients.pick(&["/patient_id", "/latest/status"]), ["ann past_smoker"]);

    let scored = site.run(&format!("evaluate theirs.txt work.jsonl {options}")).ok();
    assert!(
        scored.stdout.contains("0 of 1 rows")
            && scored.stderr.contains("do not stand for the rest")
    );
    assert!(
        site.run("evaluate test.csv work.jsonl --gold label").stderr.contains("with no --gold")
    );
    for unlabelled in
        ["train notes.jsonl --out model.json", "evaluate test.csv", "evaluate test.csv --by field"]
    {
        let refused = site.run(unlabelled);
        assert!(refused.code == 1 && refused.stderr.contains("with --gold"), "{}", refused.stderr);
    }
}

#[test]
fn a_gold_column_from_a_configuration_file_serves_the_options_that_need_one() {
    let site = site();
    site.write("site.toml", "gold = 'label'");
    assert_eq!(
        site.json("evaluate test.csv --field smoking --by field --config site.toml")["rows"],
        12
    );
}

#[test]
fn quotes_come_only_when_asked_and_stay_text_in_a_spreadsheet() {
    let site = site();
    site.write("few.csv", NOTES);
    for command in
        ["classify few.csv", "classify few.csv --sentences", "screen few.csv --as-of 2024-01-01"]
    {
        assert!(!site.run(command).ok().stdout.contains("Smokes daily"));
        let quoted = site.run(&format!("{command} --quotes")).ok();
        assert!(
            quoted.stdout.contains(r#""text":"#) && !quoted.stdout.contains("Lungs"),
            "{}",
            quoted.stdout
        );
        let table = site.run(&format!("{command} --quotes --format csv")).ok().stdout;
        assert!(
            table.lines().next().unwrap().ends_with(",quotes")
                && table.contains("never smoker, he"),
            "{table}"
        );
        assert!(!table.contains("\"=1"), "{table}");
    }
    assert_eq!(site.run("classify few.csv --quotes").pick(&["/quotes/0/text"])[0], "Smokes daily.");
    assert!(site.run("screen --as-of 2024-01-01 --quotes").stderr.contains("keeps no note text"));
}

#[test]
fn patients_are_scored_on_their_own_day_and_the_page_starts_with_the_errors() {
    let site = site();
    site.write("few.csv", NOTES).write(
        "answers.csv",
        "Patient ID;truth;pack_years;screen;as_of;birth_date
ann;Current smoker;33;meets;2024-01-01;1960-01-01
ann;unknown;;cannot be judged;2019-01-01;1960-01-01
bob;past_smoker;0;cannot_be_judged;2024-01-01;1960-01-01
",
    );
    let scores =
        site.json("evaluate few.csv --patients answers.csv --gold truth --errors --html page.html");
    assert_eq!(
        scores["screening"],
        serde_json::json!({"patients": 3, "right": 2, "wrongly_ruled_out": 1})
    );
    assert_eq!((&scores["rows"], &scores["pack_years"]["share"]), (&3.into(), &1.0.into()));
    let error = scores["errors"].as_array().unwrap().last().unwrap();
    assert_eq!(
        (&error["patient_id"], &error["sentences"][0]["source"]),
        (&"bob".into(), &"b1, 2020-01-01".into())
    );
    let page = site.text_of("page.html");
    assert!(page.find("Errors (").unwrap() < page.find("Confusion matrix").unwrap());
}

#[test]
fn changes_lists_each_patient_with_the_facts_and_the_notes_behind_them() {
    let site = site();
    let rule = "[[rule]]\nid = 'site.darts'\nmeans = ['smoking', 'quit']\nphrases = ['off the darts']\nexample = 'Off the darts.'";
    site.write("site/darts.toml", rule).write("born.csv", "patient_id,birth_date\nann,1960-01-01\n").write(
        "few.csv",
        "patient_id,note_id,date,text\nann,a1,2000-01-01,Smokes daily. 30 pack-years.\nann,a2,2004-01-01,Off the darts.\nbob,b1,2020-01-01,Never smoker.\n",
    );
    let listed = site
        .run("changes few.csv --lexicon site --birth-dates born.csv --as-of 2024-01-01")
        .ok()
        .stdout;
    for line in [
        "ann\n  screening        cannot_be_judged -> does_not_meet\n  latest           current_smoker -> past_smoker",
        "note a2 of 2004-01-01: unknown -> past_smoker",
        "1 patient would change.",
    ] {
        assert!(listed.contains(line) && !listed.contains("darts"), "{listed}");
    }
    let back = site.run("changes few.csv --old-lexicon site --format jsonl").ok();
    assert_eq!(
        back.pick(&["/patient_id", "/facts/0/after", "/notes/0/note_id"]),
        ["ann current_smoker a2"]
    );
    assert!(site.run("changes few.csv").stderr.contains("are the same"));
}
