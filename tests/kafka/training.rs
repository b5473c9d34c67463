//! The commands of `docs/training.md`, from labels to a replay.

#[path = "../support/training_guide.rs"]
mod training_guide;

use serde_json::json;

use crate::harness::{Broker, Deployment, succeed};

#[test]
fn a_sites_model_labels_new_notes_and_a_replay_corrects_old_ones() {
    let deployment = Deployment::new(Broker::shared(), "training-guide");
    training_guide::copy_examples(deployment.dir());
    let send = |patient: &str, code: &str| {
        let note =
            json!({"patient_id": patient, "note_id": "n1", "field": "smoking", "text": code});
        deployment.send(&[note]);
        deployment.wait_until_idle();
    };
    let status = |patient: &str| deployment.statuses()[patient].clone();

    let mut service = deployment.start("service");
    service.wait_until_ready();
    send("old", "RK2");
    let before = status("old");
    assert_ne!(before["status"], "past_smoker");

    for command in training_guide::commands() {
        let (name, arguments) = (command[0], &command[1..]);
        if name == "run" {
            service.stop();
            service = deployment.start_with("service", |run| run.args(arguments));
            service.wait_until_ready();
            send("new", "RK1");
            assert_eq!(status("new")["status"], "current_smoker");
        } else {
            if training_guide::needs_a_broker(&command) {
                assert_eq!(status("old"), before, "only the last replay changes anything");
            }
            succeed(deployment.command(name).args(arguments));
        }
    }
    let counts = json!({"current_smoker": 0, "past_smoker": 1, "smoker": 0, "non_smoker": 0});
    assert_eq!(status("old")["counts"], counts);
    assert_eq!(status("new")["counts"]["current_smoker"], 1);
    service.stop();
}
