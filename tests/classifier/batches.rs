//! The model-written batches that were first scored unseen (docs/accuracy.md), kept against regressions.

use std::{
    collections::{BTreeSet, HashSet},
    fs,
    path::{Path, PathBuf},
};

use serde_json::Value;
use smokestream::{
    domain::Note,
    learn::score::amounts::{Amount, Outcome, Unit},
};
use walkdir::WalkDir;

use crate::load;

/// Each file of JSON Lines under `folder`, with its rows.
fn files(folder: &str) -> Vec<(PathBuf, Vec<Value>)> {
    let walk = WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).sort_by_file_name();
    let paths = walk.into_iter().map(|entry| entry.unwrap().into_path());
    let read = |path: PathBuf| {
        let rows =
            fs::read_to_string(&path).unwrap().lines().map(|row| row.parse().unwrap()).collect();
        (path, rows)
    };
    paths.filter(|path| path.extension().is_some_and(|end| end == "jsonl")).map(read).collect()
}

/// A line for each wrong label, pack-years or quit year.
fn failures(language: &str, rows: &[Value]) -> Vec<String> {
    let (gold, quit_months) =
        if rows[0]["label5"].is_string() { ("label5", 12) } else { ("label4", 0) };
    let classifier = load(language, Some(quit_months));
    let is_answered =
        ["pack_years", "quit_year"].map(|key| rows.iter().any(|row| row[key].is_number()));
    let mut failures = Vec::new();
    for row in rows {
        let note = Note {
            date: serde_json::from_value(row["date"].clone()).unwrap(),
            field: serde_json::from_value(row["field"].clone()).unwrap(),
            ..Note::of_text(row["text"].as_str().unwrap())
        };
        let (id, found) = (row["note_id"].as_str().unwrap(), classifier.label(&note).document);
        if row[gold] != found.label.as_str() {
            failures.push(format!("{id} is {}, not {}", row[gold].as_str().unwrap(), found.label));
        }
        let figures = [
            ("pack_years", Amount::PackYears, found.pack_years),
            ("quit_year", Amount::QuitYear, found.quit_date.map(|date| date.year().into())),
        ];
        for ((key, amount, figure), _) in figures.into_iter().zip(is_answered).filter(|it| it.1) {
            let range = serde_json::from_value(row[format!("{key}_range")].clone()).ok();
            let gold = range.or(row[key].as_f64().map(|gold| [gold, gold]));
            if amount
                .judge(Unit::Row, gold, figure)
                .is_some_and(|outcome| outcome != Outcome::Within)
            {
                failures.push(format!("{id} has {key} {}, not {}", row[key], Value::from(figure)));
            }
        }
    }
    failures
}

#[test]
fn the_failures_are_exactly_the_known_ones() {
    let batches = files("tests/classifier/batches");
    let language = |path: &Path| path.file_name().unwrap().to_str().unwrap()[..2].to_owned();
    let found: Vec<String> =
        batches.iter().flat_map(|(path, rows)| failures(&language(path), rows)).collect();
    assert!(batches.len() >= 20);
    assert_known_failures("known-failures.txt", &(found.join("\n") + "\n"));
}

/// Holds `found` against the lines of the file `name`, which lies beside this one.
pub fn assert_known_failures(name: &str, found: &str) {
    let listing = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::write(&listing, found).unwrap();
    let known = fs::read_to_string(Path::new("tests/classifier").join(name)).unwrap();
    let [found, known] = [found, &known].map(|lines| BTreeSet::from_iter(lines.lines()));
    assert!(
        found == known,
        "newly wrong: {:#?}\nmended: {:#?}\nIf that is intended, copy {} to tests/classifier/.",
        Vec::from_iter(found.difference(&known)),
        Vec::from_iter(known.difference(&found)),
        listing.display()
    );
}

#[test]
fn no_row_is_both_trained_on_and_reported() {
    let words = |row: &Value| {
        let text = row["text"].as_str().unwrap().to_lowercase();
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        (row["field"].is_string(), Vec::from_iter(words).join(" "))
    };
    let trained: HashSet<_> =
        files("models").iter().flat_map(|(_, rows)| rows).map(words).collect();
    let reported = files("tests/classifier/batches").into_iter().flat_map(|(_, rows)| rows);
    let both = Vec::from_iter(
        reported.filter(|row| trained.contains(&words(row))).map(|row| row["note_id"].clone()),
    );
    assert!(trained.len() > 20_000 && both.is_empty(), "{both:?}");
}
