//! Each situation in which the service stops, or discards its state, rather than go wrong.

use super::*;

/// Drops all that a topic holds, as retention would.
fn expire(deployment: &Deployment, topic: &str) {
    let whole = |partition| json!({"topic": topic, "partition": partition, "offset": -1});
    let partitions = Vec::from_iter((0..Deployment::PARTITIONS).map(whole));
    let plan =
        write_notes(deployment, "expire.json", &[json!({"version": 1, "partitions": partitions})]);
    deployment.broker.tool("DeleteRecordsCommand", &["--offset-json-file", plan.to_str().unwrap()]);
}

#[test]
fn notes_that_expired_unread_stop_the_service_until_it_is_told_to_skip_them() {
    let mut deployment = deploy("expired-notes");
    serve(&deployment, &[note("a", "1", NEVER)]).stop();
    deployment.send(&[note("lost", "1", PAST)]);
    expire(&deployment, &deployment.notes_topic);
    assert_says(&refusal(&deployment, "a", 1), "expired unread; load those notes");

    deployment.broker.forget_group(&deployment.topic("labeller"));
    let log = refusal(&deployment, "b", 1);
    assert_says(&log, "expired unread; load those notes");

    deployment.set("SKIP_EXPIRED", "true");
    let _instance = serve(&deployment, &[note("b", "1", PAST)]);
    assert_eq!(Vec::from_iter(deployment.statuses().into_keys()), ["a", "b"]);
}

#[test]
fn labels_that_expired_uncounted_stop_the_service_but_counted_ones_do_not() {
    let mut deployment = deploy("expired-labels");
    serve(&deployment, &many_notes(50)).stop();
    expire(&deployment, &deployment.topic("document-labels"));
    expire(&deployment, &deployment.notes_topic);
    serve(&deployment, &[]).stop();

    write_notes(&deployment, "history.jsonl", &[note("lost", "1", PAST)]);
    run(&deployment, "backfill history.jsonl", 0);
    expire(&deployment, &deployment.topic("document-labels"));
    assert_says(&refusal(&deployment, "a", 1), "expired unread");

    run(&deployment, "backfill history.jsonl --again", 0);
    deployment.set("SKIP_EXPIRED", "true");
    let _instance = serve(&deployment, &[]);
    assert_eq!(deployment.statuses()["lost"]["status"], "past_smoker");
}

#[test]
fn a_changed_partition_count_stops_every_command_that_writes() {
    let deployment = deploy("repartitioned");
    let mut instance = serve(&deployment, &many_notes(50));
    let topics = format!("{}.(document-labels|ledger)", deployment.prefix);
    deployment.broker.tool("TopicCommand", &["--alter", "--topic", &topics, "--partitions", "6"]);
    write_notes(&deployment, "history.jsonl", &many_notes(1));
    for printed in [refusal(&deployment, "b", 1), run(&deployment, "backfill history.jsonl", 1)] {
        assert_says(&printed, "has changed from 4 to 6");
    }
    assert_eq!(instance.wait_for_exit().code(), Some(1));
    assert_says(&instance.log(), "has changed from 4");
}

#[test]
fn a_topic_with_the_wrong_cleanup_policy_is_refused_with_the_command_that_mends_it() {
    for (suffix, wrong, right) in [
        ("ledger", "delete", "compact"),
        ("patient-status", "compact,delete", "compact"),
        ("document-labels", "compact", "delete"),
    ] {
        let deployment = deploy(&format!("cleanup-{suffix}"));
        deployment.broker.create_topic(&deployment.topic(suffix), 4, &[("cleanup.policy", wrong)]);
        assert_says(&refusal(&deployment, "a", 1), &format!("--add-config cleanup.policy={right}"));
    }
}

#[test]
fn state_that_is_locked_is_refused_and_state_that_is_corrupt_or_foreign_is_rebuilt() {
    let (deployment, other) = (deploy("state"), deploy("state-other"));
    let mut instance = serve(&deployment, &many_notes(200));
    assert_says(&refusal(&deployment, "a", 1), "is locked by another smokestream");
    instance.stop();
    serve(&other, &[note("p0", "other", CURRENT)]).stop();

    let state = deployment.state_dir("a");
    let recovers_from = |damage: &dyn Fn(), warning| {
        damage();
        let counted = |statuses: &Value| statuses["counts"]["non_smoker"].as_u64().unwrap();
        let before = counted(&deployment.statuses()["p0"]);
        let mut instance = serve(&deployment, &[note("p0", warning, NEVER)]);
        assert_says(&instance.log(), warning);
        assert_eq!(counted(&deployment.statuses()["p0"]), before + 1);
        run(&deployment, "verify", 0);
        instance.stop();
    };
    let folder = |state: &PathBuf, partition| state.join(format!("ledger-partition-{partition}"));
    let scribble = || {
        (0..4).for_each(|p| fs::write(folder(&state, p).join("conf"), "junk\n".repeat(9)).unwrap())
    };
    recovers_from(&scribble, "corrupt local state");
    let swap_folders = || {
        for partition in 0..4 {
            fs::remove_dir_all(folder(&state, partition)).unwrap();
            fs::rename(folder(&other.state_dir("a"), partition), folder(&state, partition))
                .unwrap();
        }
    };
    recovers_from(&swap_folders, "from another ledger");
    let manifest = "smokestream.json";
    let swap_manifest =
        || fs::rename(other.state_dir("a").join(manifest), state.join(manifest)).unwrap();
    recovers_from(&swap_manifest, "from another deployment");
}

#[test]
fn a_ledger_in_a_newer_format_is_refused() {
    let deployment = deploy("newer");
    serve(&deployment, &many_notes(10)).stop();
    inject(deployment.broker, &deployment.topic("ledger"), 2, b"[]", Some(&[3, 0]));
    assert_says(&refusal(&deployment, "a", 1), "has format 3");
}

#[test]
fn a_run_of_dead_letters_stops_the_service_and_a_restart_drains_no_more() {
    let mut deployment = deploy("budget");
    deployment.set("DEAD_LETTER_BUDGET", "5");
    let (first, last) = (note("a", "1", PAST).to_string(), note("b", "1", PAST).to_string());
    let messages = [vec!["?"; 4], vec![&first], vec!["?"; 20], vec![&last]].concat();
    deployment.send_raw(messages.iter().map(|message| (Some("k"), Some(message.as_bytes()))));
    for _ in 0..2 {
        assert_says(&refusal(&deployment, "a", 1), "offset 10: ");
        assert_eq!(deployment.read("dead-letters").len(), 9);
        assert_eq!(deployment.read("document-labels").len(), 1);
    }
    deployment.set("DEAD_LETTER_BUDGET", "20");
    let _instance = serve(&deployment, &[]);
    assert_eq!((deployment.read("dead-letters").len(), deployment.statuses().len()), (24, 2));
}

#[test]
fn dead_letters_of_other_partitions_spend_none_of_a_healthy_partitions_budget() {
    let mut deployment = deploy("budget-apart");
    deployment.set("DEAD_LETTER_BUDGET", "5");
    for partition in 1..4 {
        send_to(&deployment, partition, None, &vec![json!("?"); 3]);
    }
    let mut instance = deployment.start("a");
    eventually("the runs are read", || {
        assert_eq!(instance.exited(), None);
        instance.metric("dead_letters_total") == 9.0
    });
    send_to(&deployment, 0, None, &[note("a", "1", PAST), json!("?"), note("b", "1", PAST)]);
    deployment.wait_until_idle();
    assert_eq!((deployment.statuses().len(), instance.exited()), (2, None));
}

#[test]
fn labels_or_a_ledger_made_anew_stop_the_service_for_good() {
    for (suffix, policy) in [("document-labels", "delete"), ("ledger", "compact")] {
        let deployment = deploy(&format!("anew-{suffix}"));
        let mut instance = serve(&deployment, &patients("p", 8));
        let topic = deployment.topic(suffix);
        deployment.broker.delete_topic(&topic);
        deployment.broker.create_topic(&topic, 4, &[("cleanup.policy", policy)]);
        assert_eq!(instance.wait_for_exit().code(), Some(1));
        assert_says(&instance.log(), "made anew");
        assert_says(&refusal(&deployment, "b", 1), "error: ");
    }
}
