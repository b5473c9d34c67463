use std::collections::BTreeMap;

use crate::support::Folder;

const NOTES: &str = "person_id,note_id,note_date,note_text
1,11,2020-01-01,\"Café. Smokes 1 ppd, over 30 pack-years.\"
2,12,2020-01-02,Wife smokes. Never smoker.
3,13,2020-01-03,Quit smoking in 2010.
4,14,2020-01-04,Denies smoking.
5,15,,Smokes.
6,16,2020-01-06,Knee pain.
";

fn columns(csv: &str, names: &[&str]) -> Vec<String> {
    let rows =
        csv::Reader::from_reader(csv.as_bytes()).into_deserialize::<BTreeMap<String, String>>();
    rows.map(Result::unwrap)
        .map(|row| Vec::from_iter(names.iter().map(|it| &*row[*it])).join(" "))
        .collect()
}

#[test]
fn observations_follow_the_history_and_take_a_sites_concepts() {
    let names = [
        "observation_id",
        "person_id",
        "observation_concept_id",
        "value_as_concept_id",
        "value_as_number",
        "qualifier_source_value",
    ];
    let rows = |options: &str| {
        let ran = Folder::new()
            .pipe(NOTES, &format!("patients --format omop-observation {options}"))
            .ok();
        assert!(ran.stderr.contains("so no Observation: 2"));
        columns(&ran.stdout, &names)
    };
    let expected = [
        "1 1 43054909 45881517  ",
        "2 1 903650  30 at least",
        "3 2 43054909 45879404  ",
        "4 3 43054909 45883458  ",
        "5 4 43054909 903651  ",
    ];
    assert_eq!(rows(""), expected);
    assert_eq!(
        rows("--omop-first-id 70 --omop-concept current_smoker=8,status=9")[0],
        "70 1 9 8  "
    );
    assert!(Folder::new().run("patients --omop-concept smokes=1").stderr.contains("one of status"));
}

#[test]
fn note_nlp_holds_no_text_unless_asked() {
    let run = |options| {
        Folder::new()
            .pipe(
                NOTES,
                &format!("classify --format omop-note-nlp --omop-date 2024-05-06 {options}"),
            )
            .ok()
            .stdout
    };
    let plain = run("");
    assert_eq!(
        columns(
            &plain,
            &["note_id", "offset", "nlp_date", "term_exists", "term_temporal", "snippet"]
        )[..4],
        [
            "11 6 2024-05-06 Y present ",
            "12 0 2024-05-06 N  ",
            "12 13 2024-05-06 N  ",
            "13 0 2024-05-06 Y past "
        ]
    );
    assert!(plain.contains("pack_years=30;pack_years_at_least=true") && !plain.contains("Wife"));
    assert_eq!(columns(&run("--quotes"), &["snippet"])[0], "Smokes 1 ppd, over 30 pack-years.");
}

#[test]
fn an_id_that_is_no_integer_is_left_out_and_not_shown() {
    let notes = "patient_id,note_id,date,text\nMRN9,1,2020-01-01,Smokes.\n007,DOC9,2020-01-01,Smokes.\n7,3,2020-01-01,Smokes.\n";
    for (command, rows, advice) in [
        ("patients --format omop-observation", 1, "--map patient_id"),
        ("classify --format omop-note-nlp", 2, ":3: OMOP needs a note_id"),
    ] {
        let ran = Folder::new().pipe(notes, command);
        assert_eq!((ran.code, ran.stdout.lines().count() - 1), (3, rows));
        assert!(
            ran.stderr.contains(advice)
                && !ran.stderr.contains("MRN9")
                && !ran.stderr.contains("DOC9"),
            "{}",
            ran.stderr
        );
    }
}
