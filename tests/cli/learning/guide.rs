use super::{Site, training_guide};

#[test]
fn the_guides_offline_commands_give_a_model_that_reads_the_sites_codes() {
    let site = Site::new();
    for command in training_guide::commands() {
        if !training_guide::needs_a_broker(&command) {
            site.succeed(&command.join(" "));
        }
    }
    let accuracy = |options: &str| {
        site.json(&format!("evaluate test.csv --gold label{options}"))["accuracy"].as_f64().unwrap()
    };
    assert!(accuracy("") < 0.7);
    assert_eq!(accuracy(" --model site-model.json"), 1.0);
    assert_eq!(accuracy(" --model best-model.json"), 1.0);
    assert!(site.read("errors.html").contains("Errors (0)"));
}
