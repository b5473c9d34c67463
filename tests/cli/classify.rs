use std::{
    io::{BufRead, BufReader, Write},
    process::Stdio,
    sync::mpsc,
    thread,
    time::Duration,
};

use serde_json::json;

use crate::support::Folder;

/// Enough for many batches, with a bad row now and then.
fn many_notes() -> String {
    let line = |n: usize| {
        let text = ["Never smoked. ", "Knee pain. "][n % 2].to_owned() + &"x".repeat(n % 900);
        let note = json!({"patient_id": n % 50, "note_id": n % 1500, "text": text});
        if n % 700 == 699 { "{\n".to_owned() } else { format!("{note}\n") }
    };
    (0..4000).map(line).collect()
}

#[test]
fn threads_change_neither_the_output_nor_its_order() {
    let folder = Folder::new();
    folder.write("notes.jsonl", many_notes());
    for (command, lines) in [("classify", 3995), ("patients", 50)] {
        let [one, four] =
            [1, 4].map(|n| folder.run(&format!("{command} notes.jsonl --threads {n}")));
        assert_eq!((one.code, one.stdout.lines().count()), (3, lines));
        assert!(one.stdout == four.stdout && one.stderr == four.stderr, "{command}");
    }
}

#[test]
fn each_note_is_answered_while_standard_input_stays_open() {
    let json = r#"{"patient_id": "p", "note_id": "n", "text": "Never smoked."}"#;
    for (header, row) in [("", json), ("patient_id,note_id,text\n", "p,n,\"Never smoked.\"")] {
        let mut command = Folder::new().command("classify --threads 2");
        command.current_dir(".").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let (mut stdin, stdout) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
        let (sender, answers) = mpsc::channel();
        thread::spawn(move || {
            BufReader::new(stdout).lines().try_for_each(|line| sender.send(line))
        });
        write!(stdin, "{header}").unwrap();
        for _ in 0..3 {
            writeln!(stdin, "{row}").unwrap();
            // The deadline only turns a hang into a failure.
            let answer = answers.recv_timeout(Duration::from_secs(120)).unwrap().unwrap();
            assert!(answer.contains(r#""label":"non_smoker""#));
        }
        drop(stdin);
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Folder::new();
    folder.write(
        "notes.jsonl",
        many_notes().replace("{\n", "").replace('{', r#"{"date":"2024-03-01","#),
    );
    for command in ["classify", "patients", "patients --format csv"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = folder.command(command).arg("notes.jsonl").stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]), "{command}");
    }
}

#[test]
fn sentences_and_tables_are_written_on_request() {
    let notes = "patient_id,note_id,text\np,1,Never smoked.\np,2,Knee pain.\n";
    let run = |options| Folder::new().pipe(notes, &format!("classify {options}")).ok();
    let sentences = run("--sentences").pick(&["/patient_id", "/note_id", "/start", "/label"]);
    assert_eq!(sentences, ["p 1 0 non_smoker"]);
    for (options, rows) in [("--format csv", 2), ("--format csv --sentences", 1)] {
        let table = run(options).stdout;
        let mut table = csv::Reader::from_reader(table.as_bytes());
        let label = table.headers().unwrap().iter().position(|name| name == "label").unwrap();
        let labels = Vec::from_iter(table.records().map(|row| row.unwrap()[label].to_owned()));
        assert_eq!(labels, ["non_smoker", "unknown"][..rows]);
    }
}
