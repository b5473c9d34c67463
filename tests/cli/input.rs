use std::{fs, io::Write};

use base64::{Engine, engine::general_purpose::STANDARD};
use flate2::{Compression, write::GzEncoder};
use serde_json::{Value, json};

use crate::support::{Folder, fixture};

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    packed.write_all(bytes).unwrap();
    packed.finish().unwrap()
}

fn field<'a>(note: &'a Value, name: &str) -> &'a str {
    note[name].as_str().unwrap_or_default()
}

fn table(notes: &[Value], header: [&str; 4], separator: u8) -> Vec<u8> {
    let mut table = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
    table.write_record(header).unwrap();
    for note in notes {
        let cells = ["patient_id", "note_id", "date", "text"].map(|name| field(note, name));
        table.write_record(cells).unwrap();
    }
    table.into_inner().unwrap()
}

fn document(note: &Value) -> Value {
    json!({
        "resourceType": "DocumentReference",
        "id": note["note_id"],
        "status": "superseded",
        "subject": {"reference": format!("Patient/{}", field(note, "patient_id"))},
        "context": {"period": {"start": note["date"]}},
        "content": [{"attachment": {"data": STANDARD.encode(field(note, "text"))}}],
    })
}

/// The Parquet files hold the notes of notes.jsonl, written by pyarrow 27 with decimal ids,
/// nanosecond times, nested groups and three codecs between them.
#[test]
fn the_same_notes_in_every_format_give_the_same_patients() {
    let folder = Folder::new();
    for name in ["notes.jsonl", "omop.parquet", "mimic.parquet", "nested.parquet"] {
        folder.write(name, fs::read(fixture("notes").join(name)).unwrap());
    }
    let lines = fs::read_to_string(fixture("notes/notes.jsonl")).unwrap();
    let notes = Vec::from_iter(lines.lines().map(|line| serde_json::from_str(line).unwrap()));
    let omop = table(&notes, ["PERSON_ID", "NOTE_ID", "NOTE_DATE", "NOTE_TEXT"], b';');
    let mimic = table(&notes, ["subject_id", "note_id", "charttime", "text"], b',');
    let (first, second) = mimic.split_at(50);
    let documents = notes.iter().map(document);
    let entries = Vec::from_iter(documents.clone().map(|resource| json!({"resource": resource})));
    folder
        .write("array.json", serde_json::to_vec_pretty(&notes).unwrap())
        .write("omop.csv", [b"\xEF\xBB\xBFExport of notes\r\n\r\n", &omop[..]].concat())
        .write("mimic.csv.gz", [gzip(first), gzip(second)].concat())
        .write("own.tsv", table(&notes, ["MRN", "Doc no", "Seen", "Body"], b'\t'))
        .write(
            "bulk/DocumentReference.ndjson",
            String::from_iter(documents.map(|d| format!("{d}\n"))),
        )
        .write("bulk/Patient.ndjson", r#"{"resourceType":"Patient","id":"7"}"#)
        .write("bundle.json", format!("{:#}", json!({"resourceType": "Bundle", "entry": entries})))
        .write("texts/.DS_Store", [0; 8]);
    for note in &notes {
        let [patient, id, date] = ["patient_id", "note_id", "date"].map(|name| field(note, name));
        folder.write(&format!("texts/{patient}/{id}_{date}.txt"), field(note, "text"));
    }

    let expected = folder.run("patients notes.jsonl").ok();
    assert_eq!(
        expected.pick(&["/patient_id", "/latest/status", "/latest/as_of"])[..2],
        ["7 past_smoker 2024-03-15", "8 non_smoker 2023-11-30"]
    );
    for source in [
        "array.json",
        "omop.csv",
        "mimic.csv.gz",
        "own.tsv --map patient_id=mrn,note_id=doc_no --map date=seen --map text=body",
        "omop.parquet",
        "mimic.parquet",
        "nested.parquet --map patient_id=who.mrn,note_id=doc.id,date=doc.at,text=doc.parts.0",
        "bulk",
        "bundle.json",
        r"texts --path-pattern (?<note_id>\d+)_(?<date>[\d-]*)\.txt",
        "notes.jsonl omop.csv bulk",
    ] {
        assert_eq!(
            folder.run(&format!("patients {source}")).ok().stdout,
            expected.stdout,
            "{source}"
        );
    }
    for piped in [lines.into_bytes(), gzip(&omop), mimic] {
        assert_eq!(folder.pipe(piped, "patients").ok().stdout, expected.stdout);
    }
}

#[test]
fn text_files_take_their_ids_from_their_paths() {
    let folder = Folder::new();
    for name in ["in/a/visit.txt", "in/b/2020/visit.TXT", "in/c.txt"] {
        folder.write(name, "Never smoked.");
    }
    let ids = |ran: crate::support::Ran| ran.ok().pick(&["/patient_id", "/note_id"]);
    let expected = ["a visit", "b 2020/visit", "c c"];
    assert_eq!(ids(folder.run("classify in")), expected);
    assert_eq!(ids(folder.run("classify in/a/visit.txt in/b/2020/visit.TXT in/c.txt")), expected);
    assert_eq!(ids(folder.pipe("One.\nTwo.\n", "classify")), ["stdin stdin"]);
    let each_line = folder.pipe("One.\n\nTwo.\n", "classify --input-format lines");
    assert_eq!(ids(each_line), ["stdin:1 stdin:1", "stdin:3 stdin:3"]);
}

#[test]
fn bad_rows_are_named_without_being_quoted_and_the_rest_go_on() {
    let folder = Folder::new();
    let rows =
        "patient_id,note_id,date,text\ns3cret,1,01/02/2024,s3cret\np,2,2024-02-13,Never smoked.\n";
    folder.write("notes.csv", rows).write("scan.pdf", "%PDF-1.7 s3cret");
    for command in ["classify", "patients"] {
        let ran = folder.run(&format!("{command} scan.pdf notes.csv"));
        assert_eq!((ran.code, ran.pick(&["/patient_id"])), (3, vec!["p".into()]));
        for part in ["scan.pdf: a PDF", "notes.csv:2: ", "--date-format dmy", "2 rows or files"] {
            assert!(ran.stderr.contains(part), "{}", ran.stderr);
        }
        assert!(!ran.stderr.contains("s3cret"));
    }
    let settled = folder.run("classify notes.csv --date-format dmy").ok();
    assert_eq!(settled.pick(&["/date"]), ["2024-02-01", "2024-02-13"]);
}

#[test]
fn a_mistyped_path_stops_the_command_before_any_output() {
    let ran = Folder::new().write("a.txt", "Never smoked.").run("classify a.txt b.txt");
    assert_eq!((ran.code, &*ran.stdout), (1, ""));
    assert!(ran.stderr.contains("cannot read b.txt"), "{}", ran.stderr);
}

#[test]
fn an_export_that_came_out_empty_is_pointed_out() {
    for input in ["", "patient_id,note_id,text\n", "patient_id,note_id,text\np,n,\n"] {
        let ran = Folder::new().pipe(input, "classify").ok();
        assert!(ran.stderr.contains("no note with any text"), "{input}");
    }
}
