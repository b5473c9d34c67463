//! How many copies the topics get.

use super::*;

#[test]
fn topics_made_while_a_broker_is_down_are_as_strong_as_the_cluster_and_weak_ones_are_named() {
    // Neither the cluster's defaults nor the notes topic give away that it has three brokers.
    let modest = ["default", "offsets.topic", "transaction.state.log"]
        .map(|name| format!("{name}.replication.factor=2"));
    let broker = Broker::cluster_of(3, &[&modest[..], &["min.insync.replicas=1".into()]].concat());
    let (mut deployment, mut weak) =
        (Deployment::new(&broker, "strong"), Deployment::new(&broker, "weak"));
    weak.set("REPLICATION_FACTOR", "1");
    write_notes(&weak, "history.jsonl", &[]);
    let is_weak = "weak.ledger is weaker than this cluster can hold";
    assert_says(&run(&weak, "backfill history.jsonl", 0), is_weak);
    weak.set("REPLICATION_FACTOR", "");
    assert_says(&run(&weak, "backfill history.jsonl", 0), "raise it to 3");

    broker.kill_node(3);
    eventually("the broker is known to be down", || broker.layout(&weak.notes_topic).1 == 2);
    deployment.set("NOTES_TOPIC", "not-yet-made");
    let instance = deployment.start("a");
    instance.wait_for_log("waiting for the topic");
    for suffix in ["ledger", "document-labels", "patient-status"] {
        let topic = deployment.topic(suffix);
        assert!(broker.layout(&topic).0.iter().all(|partition| partition.replicas == 3), "{topic}");
        assert_eq!(broker.setting(&topic, "min.insync.replicas"), "2");
    }
    assert!(!instance.log().contains("weaker"), "{}", instance.log());
}
