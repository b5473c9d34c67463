//! The commands of `docs/training.md`, the example files that they use, and a stand-in for its reader.

use std::{
    fs,
    io::{BufRead, BufReader},
    path::Path,
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use serde_json::{Value, json};

/// As many as the guide asks for.
const NOTES_TAUGHT: usize = 30;

/// The arguments of each command in the guide's shell blocks, in order.
pub fn commands() -> Vec<Vec<&'static str>> {
    let blocks = include_str!("../../docs/training.md").split("```sh\n").skip(1);
    let lines = blocks.flat_map(|block| block.lines().take_while(|line| *line != "```"));
    lines.map(|line| line.strip_prefix("smokestream ").unwrap().split(' ').collect()).collect()
}

pub fn needs_a_broker(command: &[&str]) -> bool {
    matches!(command[0], "run" | "replay" | "backfill")
}

pub fn copy_examples(to: &Path) {
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/examples");
    for file in examples.read_dir().unwrap().map(Result::unwrap) {
        fs::copy(file.path(), to.join(file.file_name())).unwrap();
    }
}

pub fn notes() -> Vec<Value> {
    let lines = include_str!("../../docs/examples/notes.jsonl").lines();
    lines.map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Runs `review`, gives each note the label in its `gold` field, and kills it. Gives the page's accuracy.
pub fn label_in(review: &mut Command) -> f64 {
    let mut review = review.stdout(Stdio::piped()).spawn().unwrap();
    let address = BufReader::new(review.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
    let ask = |name: &str, body: Value| -> Value {
        let request = agent.post(format!("{address}api/{name}")).content_type("application/json");
        serde_json::from_reader(request.send(body.to_string()).unwrap().into_body().into_reader())
            .unwrap()
    };
    while ask("overview", Value::Null).get("ready").is_none() {
        thread::sleep(Duration::from_millis(20));
    }
    let notes = notes();
    for (queue, most) in [("sample", usize::MAX), ("teaching", NOTES_TAUGHT)] {
        let cards = (0..most).map(|_| ask("next", json!(queue))).take_while(|it| !it.is_null());
        for mut card in cards {
            let note = notes.iter().find(|it| it["note_id"] == card["note"]["note_id"]).unwrap();
            card["read"]["label"] = note["gold"].clone();
            ask("decide", json!({"note": card["note"], "queue": queue, "reading": card["read"]}));
        }
    }
    let accuracy = ask("overview", Value::Null)["ready"]["accuracy"]["accuracy"].as_f64().unwrap();
    review.kill().unwrap();
    review.wait().unwrap();
    accuracy
}
