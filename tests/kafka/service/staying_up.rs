//! Bursts and mistakes that must neither bring the service down nor restart it in a loop.

use super::*;

#[test]
fn a_burst_of_huge_notes_that_compress_to_nothing_stays_under_a_gibibyte() {
    const NOTES: usize = 200;
    let deployment = deploy("burst");
    let text = "The wound is clean and dry. ".repeat(8_000_000 / 28);
    for number in 0..NOTES {
        let message = format!(r#"{{"patient_id":"p","note_id":"{number}","text":"{text}"}}"#);
        deployment.send_raw([(Some("p"), Some(message.as_bytes()))]);
    }
    let dense = note("p", "dense", &"Current smoker. ".repeat(8_000_000 / 16));
    let instance = serve(&deployment, &[dense]);
    assert_eq!(deployment.read("document-labels").len(), NOTES + 1);
    assert!(instance.peak_mebibytes() < 1024, "{} MiB", instance.peak_mebibytes());
}

#[test]
fn kafka_properties_that_conflict_exit_with_2() {
    let deployment = deploy("conflict");
    for (properties, named) in [
        ("max.in.flight=10", "max.in.flight"),
        ("linger.ms=900000", "linger.ms"),
        ("session.timeout.ms=400000", "max.poll.interval.ms"),
        ("session.timeout.ms=10", "session.timeout.ms"),
        ("transaction.timeout.ms=2000000000", "transaction.timeout.ms"),
    ] {
        let mut instance = deployment.start_with(properties, |run| run.args(["-X", properties]));
        assert_eq!(instance.wait_for_exit().code(), Some(2), "{}", instance.log());
        assert_says(instance.log().lines().last().unwrap(), named);
    }
}
