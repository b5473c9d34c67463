//! The commands of `docs/training.md`, from a sample to the service.

#[path = "../support/training_guide.rs"]
mod training_guide;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::harness::{Broker, Deployment};

fn records(deployment: &Deployment, command: &[&str]) -> Vec<Value> {
    let output = deployment.command(command[0]).args(&command[1..]).output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    serde_json::Deserializer::from_slice(&output.stdout).into_iter().map_while(Result::ok).collect()
}

fn patient(record: &Value) -> String {
    record["patient_id"].as_str().unwrap().to_owned()
}

fn facts(statuses: impl IntoIterator<Item = Value>) -> BTreeMap<String, Value> {
    let facts = |it: &Value| {
        json!([it["latest"]["status"], it["pack_years"], it["quit_date"], it["status"]])
    };
    statuses.into_iter().map(|it| (patient(&it), facts(&it))).collect()
}

#[test]
fn a_review_reaches_the_service_and_each_dry_run_names_who_changes() {
    let deployment = Deployment::new(Broker::shared(), "training-guide");
    training_guide::copy_examples(deployment.dir());
    let mut service = deployment.start("service");
    service.wait_until_ready();
    deployment.send(&training_guide::notes());
    deployment.wait_until_idle();
    let published = || facts(deployment.statuses().into_values());
    let (first, mut foreseen) = (published(), BTreeSet::new());

    for command in training_guide::commands() {
        let (name, arguments, before) = (command[0], &command[1..], published());
        if name == "review" {
            training_guide::label_in(deployment.command(name).args(arguments));
        } else if name == "run" {
            service.stop();
            service = deployment.start_with("service", |run| run.args(arguments));
            service.wait_until_ready();
        } else if command.contains(&"--dry-run") {
            let labels = deployment.read("document-labels").len();
            let listed = records(&deployment, &[&command[..], &["--format", "jsonl"]].concat());
            let is_compared = |fact: &Value| {
                ["latest", "pack_years", "quit_date", "status"]
                    .map(Value::from)
                    .contains(&fact["fact"])
            };
            let listed =
                listed.iter().filter(|it| it["facts"].as_array().unwrap().iter().any(is_compared));
            foreseen = listed.map(patient).collect();
            assert_eq!(deployment.read("document-labels").len(), labels);
        } else {
            records(&deployment, &command);
            if training_guide::needs_a_broker(&command) {
                let changed = published().into_iter().filter(|(id, facts)| before[id] != *facts);
                assert_eq!(BTreeSet::from_iter(changed.map(|(id, _)| id)), foreseen, "{name}");
            }
        }
    }
    let from_files = ["patients", "notes.jsonl", "review.jsonl", "--model", "site-model.json"];
    assert_eq!(published(), facts(records(&deployment, &from_files)));
    assert_ne!(published(), first);
    service.stop();
}
