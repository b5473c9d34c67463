//! The model-written batches that were first scored unseen (docs/accuracy.md), kept against regressions.

use serde_json::Value;
use smokestream::domain::Note;

use crate::load;

fn accuracy(language: &str, batch: &str) -> f64 {
    let path =
        format!("{}/tests/classifier/batches/{language}-{batch}.jsonl", env!("CARGO_MANIFEST_DIR"));
    let rows: Vec<Value> =
        std::fs::read_to_string(path).unwrap().lines().map(|row| row.parse().unwrap()).collect();
    let (gold, quit_months) =
        if rows[0]["label5"].is_string() { ("label5", 12) } else { ("label4", 0) };
    let classifier = load(language, Some(quit_months));
    let is_right = |row: &&Value| {
        let note = Note {
            date: serde_json::from_value(row["date"].clone()).unwrap(),
            field: serde_json::from_value(row["field"].clone()).unwrap(),
            ..Note::of_text(row["text"].as_str().unwrap())
        };
        row[gold] == classifier.label(&note).document.label.as_str()
    };
    rows.iter().filter(is_right).count() as f64 / rows.len() as f64
}

#[test]
fn no_batch_falls_below_its_floor() {
    for (language, batch, floor) in [
        ("en", "hard-1", 0.95),
        ("en", "hard-2", 0.95),
        ("en", "hard-3", 0.95),
        ("en", "hard-4", 0.95),
        ("en", "hard-5", 0.95),
        ("en", "dictated-1", 0.97),
        ("en", "dictated-2", 0.97),
        ("en", "dictated-3", 0.97),
        ("en", "dictated-4", 0.97),
        ("en", "dictated-5", 0.97),
        ("en", "dictated-6", 0.97),
        ("en", "dictated-7", 0.97),
        ("en", "fields-1", 0.95),
        ("sv", "fields-1", 0.95),
        ("sv", "fields-2", 0.95),
        ("sv", "sentences-1", 0.95),
        ("sv", "sentences-2", 0.95),
        ("sv", "sentences-3", 0.95),
        ("sv", "sentences-4", 0.95),
        ("sv", "sentences-5", 0.95),
    ] {
        let accuracy = accuracy(language, batch);
        assert!(accuracy >= floor, "{language}-{batch}: {accuracy:.3}");
    }
}
