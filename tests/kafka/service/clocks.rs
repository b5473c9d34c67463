//! Timestamps and dates that cannot be right, and settings that do nothing.

use std::time::{SystemTime, UNIX_EPOCH};

use super::*;

const YEAR_2102: i64 = 4_165_516_800_000;

/// Kafka 4 refuses a timestamp over an hour ahead by default, and earlier versions none.
fn accepting_any_timestamp(prefix: &str) -> Deployment<'static> {
    let deployment = deploy(prefix);
    let (topic, most) = (&deployment.notes_topic, i64::MAX.to_string());
    deployment.broker.delete_topic(topic);
    deployment.broker.create_topic(topic, 4, &[("message.timestamp.after.max.ms", &most)]);
    deployment
}

#[test]
fn a_message_stamped_in_the_future_gives_way_to_later_corrections_even_after_a_replay() {
    let deployment = accepting_any_timestamp("future-stamp");
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis() as i64;
    let send_stories = |when: &str| {
        let [amended, deleted] = ["amended", "deleted"].map(|it| format!("{it}-{when}"));
        send_to(&deployment, 0, Some(YEAR_2102), &[note(&amended, "n", CURRENT)]);
        send_to(&deployment, 0, Some(now + 1_800_000), &[note(&deleted, "n", CURRENT)]);
        send_to(&deployment, 1, None, &[note(&amended, "n", NEVER)]);
        send_to(&deployment, 2, None, &[with(note(&deleted, "n", ""), "deleted", true)]);
    };
    send_stories("before");
    let instance = serve(&deployment, &[]);
    send_stories("during");
    deployment.wait_until_idle();
    let statuses =
        || Vec::from_iter(deployment.statuses().into_values().map(|it| it["status"].clone()));
    let expected = ["non_smoker", "non_smoker", "unknown", "unknown"];
    assert_eq!(statuses(), expected);
    assert_says(&instance.log(), "stamped in the future");
    run(&deployment, "replay --wait", 0);
    assert_eq!(statuses(), expected);

    send_to(&deployment, 3, Some(YEAR_2102), &[note("amended-during", "n", PAST)]);
    deployment.wait_until_idle();
    assert_eq!(statuses()[1], "past_smoker", "a falsely stamped amendment still amends");
}

#[test]
fn a_deletion_or_move_from_a_fast_clock_acts_though_it_is_read_late() {
    let deployment = accepting_any_timestamp("fast-clock");
    send_to(&deployment, 0, None, &["deleted", "wrong"].map(|it| note(it, "n", CURRENT)));
    let corrections = [
        with(note("deleted", "n", ""), "deleted", true),
        with(note("right", "n", CURRENT), "previous_patient_id", "wrong"),
    ];
    send_to(&deployment, 1, Some(YEAR_2102), &corrections);
    let _instance = serve(&deployment, &[]);
    let statuses = deployment.statuses();
    assert_eq!(
        ["deleted", "wrong", "right"].map(|patient| statuses[patient]["status"].clone()),
        ["unknown", "unknown", "current_smoker"]
    );
}

#[test]
fn a_dead_letter_stamped_in_the_future_does_not_outrank_its_deletion_when_replayed() {
    let deployment = accepting_any_timestamp("future-replayed");
    send_to(
        &deployment,
        0,
        Some(YEAR_2102),
        &[with(note("a", "n", CURRENT), "date", "2102-01-01")],
    );
    send_to(&deployment, 1, None, &[with(note("a", "n", ""), "deleted", true)]);
    let _instance = serve(&deployment, &[]);
    run(&deployment, "replay --allow-future-dates --wait", 0);
    assert_eq!(deployment.read("document-labels").len(), 3);
    assert_eq!(deployment.statuses()["a"]["status"], "unknown");
}

#[test]
fn a_note_dated_long_after_its_message_is_a_dead_letter_unless_dates_are_shifted() {
    let deployment = accepting_any_timestamp("future-date");
    let dated = |note_id, date| with(note("a", note_id, CURRENT), "date", date);
    send_to(&deployment, 0, None, &[note("a", "real", PAST), dated("typo", "2102-01-01")]);
    send_to(&deployment, 0, Some(YEAR_2102), &[dated("both", "2102-01-01")]);
    let _instance = serve(&deployment, &[]);
    let codes = deployment.read("dead-letters").into_iter().map(|it| it.json()["code"].clone());
    assert_eq!(Vec::from_iter(codes), ["future_date"; 2]);
    assert_eq!(deployment.statuses()["a"]["latest"]["note_id"], "real");

    run(&deployment, "replay --allow-future-dates --wait", 0);
    assert_eq!(deployment.statuses()["a"]["latest"]["as_of"], "2102-01-01");
}

#[test]
fn a_mapped_name_or_a_date_that_never_comes_is_pointed_out() {
    let mut deployment = deploy("doubts");
    deployment.set("MAP", "deleted=is_delted,version=rev");
    let notes = [json!({"patient_id": "a", "note_id": "n", "text": PAST, "rev": null})];
    let mut instance = serve(&deployment, &notes);
    instance.stop();
    write_notes(&deployment, "history.jsonl", &notes);
    let commands = ["backfill history.jsonl", "replay"].map(|line| run(&deployment, line, 0));
    for printed in commands.into_iter().chain([instance.log()]) {
        assert_says(&printed, "no note has `is_delted`, which --map gives for deleted");
        assert_says(&printed, "no note has a date");
        assert!(!printed.contains("`rev`"), "{printed}");
    }
}
