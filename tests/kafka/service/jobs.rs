//! `backfill` and `replay`.

use super::*;

#[test]
fn a_backfill_resumes_after_a_crash_at_any_step_and_is_harmless_twice() {
    let deployment = deploy("backfill");
    let _instance = serve(&deployment, &[note("live", "n", PAST)]);
    let history = [many_notes(999), vec![note("live", "n", CURRENT)]].concat();
    let file = write_notes(&deployment, "history.jsonl", &history);
    for step in ["sent", "offsets-sent", "committed"] {
        let mut backfill = deployment.command("backfill");
        backfill
            .arg(&file)
            .args(["--rate", "1000"])
            .env("FAULT_CRASH_AT", format!("backfill.{step}:2"));
        assert_eq!(backfill.output().unwrap().status.code(), None, "no crash at {step}");
    }
    let summary = run(&deployment, "backfill history.jsonl --wait", 0);
    assert_says(&summary, "Resuming after 400 notes");
    assert_says(&summary, "Loaded 600 notes");
    assert_eq!(deployment.statuses().len(), 101);
    assert_eq!(deployment.statuses()["live"]["status"], "past_smoker");
    assert_eq!(deployment.read("document-labels").len(), 1_001);
    assert_eq!(deployment.broker.read(&deployment.notes_topic).len(), 1);

    let published = deployment.read("patient-status").len();
    assert_says(&run(&deployment, "backfill history.jsonl", 0), "already loaded");
    assert_says(&run(&deployment, "backfill history.jsonl --again --wait", 0), "Loaded 1,000");
    assert_eq!(deployment.read("patient-status").len(), published);
}

#[test]
fn a_corrected_file_replaces_its_earlier_load_and_reports_its_bad_rows() {
    let deployment = deploy("corrected");
    write_notes(&deployment, "history.jsonl", &[note("b", "n", PAST), note("a", "n", CURRENT)]);
    run(&deployment, "backfill history.jsonl", 0);
    write_notes(&deployment, "history.jsonl", &[note("a", "n", NEVER), json!({"text": "?"})]);
    assert_says(&run(&deployment, "backfill history.jsonl", 3), "history.jsonl:2");
    let _instance = serve(&deployment, &[]);
    assert_eq!(deployment.statuses()["a"]["status"], "non_smoker");
}

#[test]
fn a_replay_counts_the_labels_that_change_and_a_dry_run_publishes_none() {
    let deployment = deploy("replay");
    let fields = |note, other| with(note, "corrected", other);
    let notes = [
        fields(note("a", "n", CURRENT), PAST),
        fields(note("b", "n", NEVER), NEVER),
        fields(with(note("c", "n", CURRENT), "version", 1), PAST),
        fields(with(note("c", "n", NEVER), "version", 2), NEVER),
    ];
    let _instance = serve(&deployment, &notes);

    let preview = run(&deployment, "replay --map text=corrected --dry-run", 0);
    assert_says(&preview, "1 of 4 notes would change label");
    assert_says(&preview, "current_smoker -> past_smoker");
    assert_says(&run(&deployment, "replay --map text=corrected --from 2999-01-01", 0), "0 of 0");
    assert_eq!(deployment.read("document-labels").len(), 4);

    let report = run(&deployment, "replay --map text=corrected --from 1h --wait", 0);
    assert_says(&report, "1 of 4 notes changed label");
    let statuses =
        deployment.statuses().into_values().map(|s| json!([s["status"], s["revision"] == 1]));
    assert_eq!(
        Vec::from_iter(statuses)[..2],
        [json!(["past_smoker", false]), json!(["non_smoker", true])]
    );
    assert_eq!(deployment.statuses()["c"]["status"], "non_smoker");
    assert_says(&run(&deployment, "replay --map text=corrected --dry-run", 0), "0 of 4");
}

#[test]
fn a_dry_run_lists_the_patients_whose_history_changes_though_no_label_does() {
    let deployment = deploy("dry-runs");
    let notes = [
        with(note("old", "n", "Smokes daily."), "fuller", "Smokes daily, 30 pack-years."),
        with(note("same", "n", NEVER), "fuller", NEVER),
        with(note("gone", "n", PAST), "fuller", PAST),
        json!({"patient_id": "old", "merged_into": "survivor"}),
    ];
    let _instance = serve(&deployment, &notes);
    let labels = deployment.read("document-labels").len();
    let preview = run(&deployment, "replay --map text=fuller --dry-run", 0);
    for line in
        ["survivor\n  pack_years       none -> 30", "note n", "1 patient would", "0 of 3 notes"]
    {
        assert_says(&preview, line);
    }

    let history = [
        note("new", "n", PAST),
        note("same", "n", CURRENT),
        json!({"patient_id": "gone", "erase": true}),
    ];
    write_notes(&deployment, "history.jsonl", &history);
    let preview = run(&deployment, "backfill history.jsonl --dry-run --format csv", 0);
    for line in ["\ngone,latest", "latest: past_smoker -> none", "\nnew,latest", "2 patients would"]
    {
        assert_says(&preview, line);
    }
    assert_eq!(deployment.read("document-labels").len(), labels);
    assert_says(&run(&deployment, "backfill history.jsonl --wait", 0), "Loaded 3 notes");
    assert_says(&run(&deployment, "backfill history.jsonl --dry-run", 0), "already loaded");
    assert_says(
        &run(&deployment, "backfill history.jsonl --dry-run --again", 0),
        "0 patients would",
    );
}

#[test]
fn a_backfill_deletes_and_moves_live_notes_and_counts_its_rows_that_lose() {
    let deployment = deploy("backfill-corrects");
    let live = ["deleted", "wrong", "kept"].map(|patient| note(patient, "n", CURRENT));
    let _instance = serve(&deployment, &live);
    let history = [
        json!({"patient_id": "deleted", "note_id": "n", "deleted": true}),
        with(note("right", "n", CURRENT), "previous_patient_id", "wrong"),
        note("kept", "n", NEVER),
    ];
    write_notes(&deployment, "history.jsonl", &history);
    let summary = run(&deployment, "backfill history.jsonl --wait", 0);
    let statuses = deployment.statuses();
    assert_eq!(
        ["deleted", "wrong", "right", "kept"].map(|patient| statuses[patient]["status"].clone()),
        ["unknown", "unknown", "current_smoker", "current_smoker"]
    );
    assert_says(&summary, "Rows that lost to a live message: 1\n");
    assert_eq!(status_after(&deployment, &[note("deleted", "n", PAST)], "deleted"), "past_smoker");

    let deletion = with(note("right", "n", ""), "deleted", true);
    assert_eq!(status_after(&deployment, &[deletion], "right"), "unknown");
    let before = deployment.statuses();
    run(&deployment, "backfill history.jsonl --quit-months 6 --wait", 0);
    assert_eq!(deployment.statuses(), before, "loading the files again undid later messages");
}

#[test]
fn a_backfill_with_earlier_settings_loads_again() {
    let deployment = deploy("backfill-settings");
    let _instance = serve(&deployment, &[]);
    write_notes(&deployment, "history.jsonl", &[note("a", "n", "Off the darts.")]);
    let rule = "[[rule]]\nid = 'site.darts'\nmeans = ['smoking', 'quit']\n\
                phrases = ['off the darts']\nexample = 'Off the darts.'";
    fs::create_dir(deployment.dir().join("site")).unwrap();
    fs::write(deployment.dir().join("site/darts.toml"), rule).unwrap();
    for (options, expected) in
        [("", "unknown"), (" --lexicon site", "past_smoker"), ("", "unknown")]
    {
        run(&deployment, &format!("backfill history.jsonl --wait{options}"), 0);
        assert_eq!(deployment.statuses()["a"]["status"], expected, "{options}");
    }
    let repeated = run(&deployment, "backfill history.jsonl", 0);
    assert!(repeated.contains("already loaded") && !repeated.contains("warning"), "{repeated}");
}

#[test]
fn a_replay_with_other_settings_than_the_services_says_so_first() {
    let deployment = deploy("replay-settings");
    let _instance = serve(&deployment, &[note("a", "n", PAST)]);
    for options in ["--quit-months 0", "--date-format dmy"] {
        let mut replay = deployment.command("replay");
        let output = replay.args(options.split(' ')).env("FAULT_CRASH_AT", "replay.sent").output();
        assert_says(&printed(&output.unwrap()), "differ from the service's");
    }
    assert!(!run(&deployment, "replay", 0).contains("warning"));
}

#[test]
fn a_backfill_that_waits_for_no_service_says_so_at_once() {
    let deployment = deploy("unserved");
    write_notes(&deployment, "history.jsonl", &[note("a", "n", PAST)]);
    let log = deployment.dir().join("backfill.log");
    let mut backfill = deployment.command("backfill");
    backfill.args(["history.jsonl", "--wait", "--log-level", "error"]);
    let mut backfill = backfill.stderr(fs::File::create(&log).unwrap()).spawn().unwrap();
    eventually("it says why it waits", || {
        fs::read_to_string(&log).unwrap().contains("nothing is counting the labels")
    });
    let _instance = deployment.start("a");
    assert!(backfill.wait().unwrap().success());
}
