//! What every command shares: configuration, logs, exit codes and pipes.

use std::{io, net::TcpListener};

use serde_json::Value;

use crate::support::Folder;

#[test]
fn a_real_command_takes_options_from_the_file_and_the_environment() {
    let folder = Folder::new();
    folder.write("notes.jsonl", r#"{"mrn": "p1", "key": "n1", "text": "Never smoked."}"#);
    folder.write("site.toml", "[map]\npatient_id = 'mrn'\nnote_id = 'missing'");
    let mut classify = folder.command("classify notes.jsonl");
    classify.env("SMOKESTREAM_CONFIG", "site.toml").env("SMOKESTREAM_MAP_NOTE_ID", "key");
    let label: Value = serde_json::from_slice(&classify.output().unwrap().stdout).unwrap();
    assert_eq!([&label["patient_id"], &label["note_id"]], ["p1", "n1"]);
}

#[test]
fn wrong_settings_exit_with_2_before_any_connection() {
    let folder = Folder::new();
    folder.write("typo.toml", "broker = 'x'");
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    for (options, expected) in [
        ("--config typo.toml", "did you mean brokers?"),
        ("--config absent.toml", "cannot read absent.toml"),
        ("-X acks=1", "acks cannot be changed"),
        ("-X ssl.truststore.location=x.jks", "ssl.ca.location"),
        ("-X security.protocol=sasl_plaintext -X ssl.ca.location=x", "would be ignored"),
        ("-X security.protocol=sasl_ssl", "sasl.mechanism to PLAIN"),
        ("-X security.protocol=sasl_ssl -X sasl.mechanism=OAUTHBEARER", "not supported"),
        ("--prefix a/b", "ASCII letters"),
    ] {
        let ran = folder.run(&format!("run --brokers {} {options}", silent.local_addr().unwrap()));
        assert!(ran.code == 2 && ran.stderr.contains(expected), "{options}: {}", ran.stderr);
    }
}

#[test]
fn an_absent_broker_is_named_in_a_json_log_line_and_exits_with_4() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = silent.local_addr().unwrap().to_string();
    let ran = Folder::new()
        .run(&format!("run --brokers {address} --connect-timeout 0s --log-format json"));
    let lines: Vec<Value> = ran.stderr.lines().map(|line| line.parse().unwrap()).collect();
    let last = lines.last().unwrap();
    assert_eq!((ran.code, last["level"].as_str()), (4, Some("ERROR")));
    assert!(last["message"].as_str().unwrap().contains(&address), "{last}");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Folder::new();
    for line in ["completions bash", "schema note", "explain Smoker.", "--help"] {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        let output = folder.command(line).stdout(writer).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{line}: {output:?}");
    }
}

#[test]
fn a_closed_standard_error_changes_no_exit_code() {
    let folder = Folder::new();
    folder.write("notes.csv", "patient_id,note_id,text\np,1,Smoker.\np,2\n");
    for (line, code) in [("patients notes.csv", 3), ("classify absent.csv", 1), ("classify -X", 2)]
    {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        let output = folder.command(line).stderr(writer).output().unwrap();
        assert_eq!(output.status.code(), Some(code), "{line}");
    }
}

#[test]
fn notes_given_in_place_of_settings_are_never_quoted() {
    let folder = Folder::new();
    for notes in [
        r#"{"patient_id": "p", "note_id": "n", "text": "Quillfeather smokes."}"#,
        "patient_id,note_id,text\np,n,Quillfeather smokes.",
        "Quillfeather smokes.",
        "Quillfeather = smoker",
        "text = 'Quillfeather smokes.'",
        "[[rule]]\nQuillfeather smokes.",
    ] {
        folder.write("site/notes.toml", notes);
        for option in ["--lexicon site", "--model site/notes.toml", "--config site/notes.toml"] {
            let ran = folder.pipe("Smoker.", &format!("classify {option}"));
            assert!(ran.code != 0 && !ran.stderr.contains("Quillfeather"), "{}", ran.stderr);
        }
    }
}

#[test]
fn the_containers_listen_where_they_say_and_take_the_longest_note() {
    let image = include_str!("../../deploy/Dockerfile");
    let exposed = image.lines().find_map(|line| line.strip_prefix("EXPOSE ")).unwrap();
    assert!(image.contains(&format!("SMOKESTREAM_LISTEN=0.0.0.0:{exposed}")));
    let (_, limit) =
        include_str!("../../docker-compose.yml").split_once("max.message.bytes=").unwrap();
    let limit: usize = limit.split_whitespace().next().unwrap().parse().unwrap();
    assert!(limit > smokestream::domain::MAX_NOTE_BYTES);
}

#[test]
fn completions_know_the_options_of_each_command() {
    for shell in ["bash", "zsh", "fish"] {
        let script = Folder::new().run(&format!("completions {shell}")).ok().stdout;
        assert!(script.contains("state-dir") && script.contains("quit-months"), "{shell}");
    }
}
