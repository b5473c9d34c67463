//! `export` and `screen` on the status topic, against the same commands on files.

use std::{collections::BTreeSet, fs};

use serde_json::json;

use crate::harness::{Broker, Deployment, succeed};

#[test]
fn the_topic_gives_the_same_cohort_and_screening_list_as_the_files() {
    let deployment = Deployment::new(Broker::shared(), "cohort");
    let texts = ["Current smoker.", "Former smoker, quit in 2005.", "Never smoked.", "Knee pain."];
    let notes = Vec::from_iter((0..60).map(|n| {
        let date = format!("{}-03-01", 2006 + n % 17);
        json!({"patient_id": n % 25, "note_id": n, "date": date, "text": texts[n % 4]})
    }));
    let (file, births) = (deployment.dir().join("notes.json"), deployment.dir().join("births.csv"));
    fs::write(&file, json!(notes).to_string()).unwrap();
    fs::write(&births, "patient_id,birth_date\n0,1960-01-31\n1,1990-01-31\n").unwrap();

    // Two rounds leave superseded statuses on the topic.
    deployment.send(&notes[..30]);
    let mut service = deployment.start("a");
    service.wait_until_ready();
    deployment.wait_until_idle();
    deployment.send(&notes[30..]);
    deployment.wait_until_idle();
    service.stop();

    let (file, births) = (file.to_str().unwrap(), births.to_str().unwrap());
    let lines = |command, arguments: &[&str]| {
        let printed = succeed(deployment.command(command).args(arguments));
        let mut lines = Vec::from_iter(printed.lines().map(str::to_owned));
        lines.sort();
        lines
    };
    let observations = lines("export", &["--format", "fhir"]);
    assert_eq!(observations.len(), 25);
    assert_eq!(observations, lines("patients", &["--format", "fhir", file]));

    // The last two columns, previous_status and revision, depend on how the notes arrived.
    let content = |rows: Vec<String>| {
        BTreeSet::from_iter(rows.iter().map(|row| row.rsplitn(3, ',').last().unwrap().to_owned()))
    };
    let table = lines("export", &["--format", "csv"]);
    assert_eq!(table.len(), 26);
    assert_eq!(content(table), content(lines("patients", &["--format", "csv", file])));

    let screening = ["--as-of", "2025-06-15", "--birth-dates", births];
    let list = lines("screen", &screening);
    assert_eq!(list.len(), 25);
    assert_eq!(list, lines("screen", &[&screening[..], &[file]].concat()));
}
