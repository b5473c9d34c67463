use super::{site, training_guide};

#[test]
fn the_guides_offline_commands_go_from_a_sample_to_a_measured_improvement() {
    let (site, mut on_the_page) = (site(), 0.0);
    for command in training_guide::commands() {
        if command[0] == "review" {
            on_the_page = training_guide::label_in(&mut site.command(&command.join(" ")));
        } else if !training_guide::needs_a_broker(&command) {
            site.run(&command.join(" ")).ok();
        }
    }
    let sample =
        |options: &str| site.json(&format!("evaluate notes.jsonl {options}"))["sample"].clone();
    let (before, after) = (sample("review.jsonl"), sample("review.jsonl --model site-model.json"));
    assert_eq!(before["accuracy"], on_the_page);
    assert!(before["accuracy_ci95"][1].as_f64() < after["accuracy_ci95"][0].as_f64());
    let patients = |options: &str| {
        site.json(&format!(
            "evaluate notes.jsonl --patients people.csv --gold gold --as-of 2025-07-01{options}"
        ))
    };
    for figure in [before, after, patients(""), patients(" --model site-model.json")] {
        let figure = format!("{:.3}", figure["accuracy"].as_f64().unwrap());
        assert!(
            include_str!("../../../docs/training.md").contains(&figure),
            "the guide lacks {figure}"
        );
    }

    site.run("train notes.jsonl finished-review.jsonl --out theirs.json").ok();
    assert_eq!(sample("finished-review.jsonl --model theirs.json")["accuracy"], 1.0);

    let accuracy = |options: &str| {
        site.json(&format!("evaluate test.csv --gold label{options}"))["accuracy"].as_f64().unwrap()
    };
    assert!(accuracy("") < 0.7);
    assert_eq!(accuracy(" --model field-model.json"), 1.0);
    assert_eq!(accuracy(" --model best-model.json"), 1.0);
    assert!(site.text_of("errors.html").contains("Errors (0)"));
}
