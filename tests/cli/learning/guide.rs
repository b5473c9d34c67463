use super::{site, training_guide};

#[test]
fn the_guides_offline_commands_give_a_model_that_reads_the_sites_codes() {
    let site = site();
    for command in training_guide::commands() {
        if !training_guide::needs_a_broker(&command) {
            site.run(&command.join(" ")).ok();
        }
    }
    let accuracy = |options: &str| {
        site.json(&format!("evaluate test.csv --gold label{options}"))["accuracy"].as_f64().unwrap()
    };
    assert!(accuracy("") < 0.7);
    assert_eq!(accuracy(" --model site-model.json"), 1.0);
    assert_eq!(accuracy(" --model best-model.json"), 1.0);
    assert!(site.text_of("errors.html").contains("Errors (0)"));
}
