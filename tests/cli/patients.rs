use crate::support::Folder;

#[test]
fn versions_deletions_and_moves_count_each_note_once() {
    let notes = "\
patient_id,note_id,version,deleted,previous_patient_id,text
a,1,2,,,Never smoked.
a,1,1,,,Current smoker.
b,2,,,,Current smoker.
b,2,,TRUE,,
c,3,,,,Current smoker.
d,3,,,c,Current smoker.
";
    let found = Folder::new().pipe(notes, "patients").ok().pick(&["/patient_id", "/status"]);
    assert_eq!(found, ["a non_smoker", "b unknown", "c unknown", "d current_smoker"]);
}

#[test]
fn a_replaced_document_stays_retracted_when_it_comes_later() {
    // "Never smoked." replaces "Current smoker."
    let documents = r#"
{"resourceType":"DocumentReference","id":"new","subject":{"reference":"Patient/p"},"content":[{"attachment":{"data":"TmV2ZXIgc21va2VkLg=="}}],"relatesTo":[{"code":"replaces","target":{"reference":"DocumentReference/old"}}]}
{"resourceType":"DocumentReference","id":"old","subject":{"reference":"Patient/p"},"content":[{"attachment":{"data":"Q3VycmVudCBzbW9rZXIu"}}]}"#;
    assert_eq!(Folder::new().pipe(documents, "patients").ok().pick(&["/status"]), ["non_smoker"]);
}

#[test]
fn the_table_holds_no_formula() {
    let notes = "patient_id,note_id,date,text\n\"=cmd|'/c, x'\",@n,2024-03-01,Current smoker.\n";
    let table = Folder::new().pipe(notes, "patients --format csv").ok().stdout;
    let expected =
        "\"'=cmd|'/c, x'\",current_smoker,current_smoker,false,2024-03-01,'@n,,,,,,1,0,0,0,,1";
    assert_eq!(table.lines().nth(1), Some(expected));
    assert_eq!(csv::Reader::from_reader(table.as_bytes()).records().flatten().count(), 1);
}

#[test]
fn patients_without_an_observation_are_counted_aloud() {
    let notes =
        "patient_id,note_id,date,text\na,1,2024-03-01,Current smoker.\nb,2,,Current smoker.\n";
    let ran = Folder::new().pipe(notes, "patients --format fhir").ok();
    assert_eq!(ran.pick(&["/subject/reference", "/effectiveDateTime"]), ["Patient/a 2024-03-01"]);
    assert!(ran.stderr.ends_with("no Observation: 1\n"), "{}", ran.stderr);
}

#[test]
fn a_note_split_over_rows_and_an_unread_date_column_are_told() {
    let notes = "patient_id,note_id,seen,text\na,1,2024-03-01,Current smoker.\n";
    let split = format!("{notes}a,1,2024-03-01,Lungs clear.\n");
    let told = Folder::new().pipe(split, "patients").ok().stderr;
    assert!(told.contains("--map date=NAME") && told.contains("note_id: 1;"), "{told}");
    let repeated = format!("{notes}a,1,2024-03-01,Current smoker.\n");
    assert_eq!(Folder::new().pipe(repeated, "patients --map date=seen").ok().stderr, "");
}
