//! The notes topic is made anew, grows, is held up or is mistaken for another, and Kafka forgets how far it was read.

use rdkafka::{
    Offset, TopicPartitionList,
    consumer::{CommitMode, Consumer},
};
use rustix::process::Signal;

use super::*;

fn make_anew(deployment: &Deployment) {
    deployment.broker.delete_topic(&deployment.notes_topic);
    deployment.broker.create_topic(&deployment.notes_topic, Deployment::PARTITIONS, &[]);
}

#[track_caller]
fn wait_for_patients(deployment: &Deployment, count: usize) {
    eventually(&format!("{count} patients have a status"), || deployment.statuses().len() == count);
}

#[test]
fn a_topic_made_anew_that_outgrows_the_old_offset_unseen_is_read_whole_and_once() {
    let deployment = deploy("outgrown");
    send_to(&deployment, 0, None, &patients("first", 100));
    let mut instance = serve(&deployment, &[]);

    instance.signal(Signal::STOP);
    make_anew(&deployment);
    send_to(&deployment, 0, None, &patients("frozen", 300));
    instance.signal(Signal::CONT);
    wait_for_patients(&deployment, 400);
    assert_says(&instance.log(), "was made anew");

    make_anew(&deployment);
    send_to(&deployment, 0, None, &patients("running", 500));
    wait_for_patients(&deployment, 900);
    assert_eq!(deployment.read("document-labels").len(), 900);
}

#[test]
fn a_topic_made_anew_while_the_service_is_stopped_holds_the_later_messages() {
    let deployment = deploy("anew");
    send_to(&deployment, 0, None, &vec![note("a", "n", CURRENT); 3]);
    serve(&deployment, &[]).stop();
    make_anew(&deployment);
    send_to(&deployment, 0, None, &[note("a", "n", NEVER)]);
    let _instance = serve(&deployment, &[]);
    assert_eq!(deployment.statuses()["a"]["status"], "non_smoker");
}

#[test]
fn offsets_that_expire_or_are_moved_back_make_nothing_be_read_twice() {
    let deployment = deploy("forgotten");
    let deletion = json!({"patient_id": "a", "note_id": "n", "deleted": true});
    send_to(&deployment, 1, None, &[note("a", "n", CURRENT), json!("?"), deletion]);
    serve(&deployment, &[]).stop();
    let group = deployment.topic("labeller");
    let published = || ["document-labels", "dead-letters"].map(|it| deployment.read(it).len());

    deployment.broker.forget_group(&group);
    let preview = run(&deployment, "replay --dry-run", 0);
    assert_says(&preview, "0 of 2 notes would change");
    serve(&deployment, &[note("b", "n", PAST)]).stop();
    assert_eq!(published(), [3, 1]);

    let mut start = TopicPartitionList::new();
    start.add_partition_offset(&deployment.notes_topic, 1, Offset::Offset(0)).unwrap();
    let operator = deployment.broker.observer(&group);
    eventually("the offset is moved", || operator.commit(&start, CommitMode::Sync).is_ok());
    let instance = serve(&deployment, &[]);
    assert_eq!(published(), [3, 1]);
    assert_says(&instance.log(), "was moved back");
}

#[test]
fn a_second_notes_topic_is_refused_unless_the_deployment_is_moved_to_it() {
    let mut deployment = deploy("two-topics");
    let mut first = serve(&deployment, &[note("a", "n", CURRENT)]);
    let other = "notes-two-topics-other";
    deployment.broker.create_topic(other, 1, &[]);
    inject(deployment.broker, other, 0, b"", Some(note("a", "n", NEVER).to_string().as_bytes()));

    let original = deployment.notes_topic.clone();
    deployment.set("NOTES_TOPIC", other);
    let expected = format!("reads the notes topic {original}, not {other}");
    assert_says(&refusal(&deployment, "b", 2), &expected);
    assert_says(&run(&deployment, "replay", 2), &expected);
    deployment.set("SWITCH_NOTES_TOPIC", "true");
    assert_says(&refusal(&deployment, "b", 1), "stop every one");
    assert_eq!(deployment.statuses()["a"]["status"], "current_smoker");

    first.stop();
    let mut moved = deployment.start("a");
    eventually("the other topic is read", || deployment.statuses()["a"]["status"] == "non_smoker");
    moved.stop();
    deployment.set("SWITCH_NOTES_TOPIC", "false").set("NOTES_TOPIC", &original);
    assert_says(&refusal(&deployment, "c", 2), &format!("reads the notes topic {other}"));
}

#[test]
fn of_two_instances_that_start_together_on_different_topics_one_is_refused() {
    let deployment = deploy("race");
    deployment.broker.create_topic("notes-race-other", 1, &[]);
    let mut instances = [
        deployment.start("a"),
        deployment.start_with("b", |run| run.args(["--notes-topic", "notes-race-other"])),
    ];
    eventually("one gives up", || instances.iter_mut().any(|it| it.exited().is_some()));
    instances.sort_by_key(|it| it.log().contains("reads the notes topic"));
    instances[0].wait_until_ready();
    assert_eq!(instances[1].wait_for_exit().code(), Some(2));
}

#[test]
fn an_added_partition_is_read() {
    let deployment = deploy("added");
    let _instance = serve(&deployment, &patients("old", 4));
    deployment.broker.add_partitions(&deployment.notes_topic, 6);
    eventually("the partitions exist", || {
        deployment.broker.layout(&deployment.notes_topic).0.len() == 6
    });
    send_to(&deployment, 5, None, &patients("new", 3));
    wait_for_patients(&deployment, 7);
}

#[test]
fn notes_behind_an_open_transaction_show_as_lag_and_as_a_stall() {
    let deployment = deploy("held-up");
    let instance = serve(&deployment, &[]);
    let mut upstream = deployment.broker.client();
    upstream.set("transactional.id", "held-up").set("transaction.timeout.ms", "600000");
    let upstream: BaseProducer = upstream.create().unwrap();
    upstream.init_transactions(PATIENCE).unwrap();
    upstream.begin_transaction().unwrap();
    let first = note("a", "n", PAST).to_string();
    let record = BaseRecord::<(), _>::to(&deployment.notes_topic).partition(2).payload(&first);
    upstream.send(record).unwrap();
    upstream.flush(PATIENCE).unwrap();
    send_to(&deployment, 2, None, &patients("behind", 5));

    let labellers = |name| instance.metric(&format!("{name}{{role=\"labeller\""));
    eventually("the lag shows", || labellers("lag_offsets") == 6.0);
    eventually("the stall shows", || labellers("stalled_seconds") >= 1.0);
    upstream.commit_transaction(PATIENCE).unwrap();
    wait_for_patients(&deployment, 6);
    eventually("both are over", || labellers("lag_offsets") + labellers("stalled_seconds") == 0.0);
}

#[test]
fn a_deployment_of_format_1_goes_on_from_its_offsets_and_stops_if_they_have_expired() {
    let deployment = deploy("format-1");
    let ledger = deployment.topic("ledger");
    deployment.broker.create_topic(&ledger, 4, &[("cleanup.policy", "compact")]);
    // A stamp: lineage 5, nothing to count, 4 partitions of each topic, and live notes counted.
    inject(deployment.broker, &ledger, 0, b"[]", Some(&[1, 5, 0, 8, 8, 1]));
    send_to(&deployment, 0, None, &[note("read", "n", PAST), note("unread", "n", PAST)]);
    assert_says(&refusal(&deployment, "a", 1), "no longer knows how far");

    let mut offsets = TopicPartitionList::new();
    let mut entry = offsets.add_partition(&deployment.notes_topic, 0);
    entry.set_offset(Offset::Offset(1)).unwrap();
    entry.set_metadata(r#"{"epoch":7,"refused_in_a_row":0}"#);
    let group = deployment.broker.observer(&deployment.topic("labeller"));
    eventually("the offset is stored", || group.commit(&offsets, CommitMode::Sync).is_ok());
    let _instance = serve(&deployment, &[]);
    assert_eq!(Vec::from_iter(deployment.statuses().into_keys()), ["unread"]);
    let header = &deployment.read("document-labels")[0].headers;
    assert_says(str::from_utf8(header).unwrap(), r#""epoch":7,"#);
}
