use std::{fs, os::unix::fs::symlink, path::Path};

use serde_json::Value;
use smokestream::model::Model;

use super::site;

/// linfa-svm, which fitted the shipped sentence models, takes minutes unoptimised. The sparse
/// solver has the same optimum, so this also holds the two against each other on real text.
#[test]
fn retraining_reproduces_the_shipped_predictions() {
    const TOLERANCE: f64 = 0.02;
    let folders = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("models")).unwrap();
    let mut rows = 0;
    for folder in folders.map(Result::unwrap).filter(|entry| entry.path().is_dir()) {
        let language = folder.file_name().into_string().unwrap();
        let site = site();
        symlink(folder.path(), site.file("shipped")).unwrap();
        let names = fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().file_name());
        let corpora = names.map(|name| format!("shipped/{}", name.display()));
        let corpora: Vec<_> = corpora.filter(|name| name.ends_with(".jsonl")).collect();
        site.run(&format!(
            "train {} --gold label --language {language} --sparse --folds 0 --out new.json \
             --features features.jsonl",
            corpora.join(" ")
        ))
        .ok();

        let models = [Model::shipped(&language).unwrap().unwrap(), site.model("new.json")];
        for line in site.text_of("features.jsonl").lines() {
            let row: Value = serde_json::from_str(line).unwrap();
            let features: Vec<String> = serde_json::from_value(row["features"].clone()).unwrap();
            let [shipped, new] = models.each_ref().map(|model| {
                let part = if row["part"] == "field" { &model.field } else { &model.sentence };
                part.as_ref().unwrap().scores(&features)
            });
            // Equal scores give equal labels, but for ties.
            let same =
                shipped.0.iter().zip(new.0).all(|(&a, b)| a == b || (a - b).abs() < TOLERANCE);
            assert!(
                same,
                "{language} {}: {shipped:?}, {new:?}; run scripts/train-models",
                row["place"]
            );
            rows += 1;
        }
    }
    assert!(rows >= 3_000, "only {rows} rows were compared");
}
