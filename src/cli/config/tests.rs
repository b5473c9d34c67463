use std::io::Write;

use clap::{CommandFactory, FromArgMatches, Parser};

use super::*;

#[derive(Parser, Debug)]
struct Example {
    #[arg(long, global = true)]
    config: Option<PathBuf>,
    #[arg(long, global = true, default_value = "info", value_parser = ["info", "debug"])]
    log_level: String,
    #[command(subcommand)]
    command: Action,
}

#[derive(clap::Subcommand, Debug)]
enum Action {
    Run(Run),
    Train {
        #[arg(long)]
        gold: String,
    },
}

#[derive(clap::Args, Debug)]
struct Run {
    #[arg(long, default_value = "built-in")]
    state_dir: String,
    #[arg(long)]
    partitions: Option<u8>,
    #[arg(long)]
    dry_run: bool,
    #[arg(long, short = 'X', value_name = "NAME=VALUE")]
    kafka: Vec<String>,
}

fn example(toml: &str, variables: &[(&str, &str)], flags: &str) -> Result<Example, String> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(toml.as_bytes()).unwrap();
    let mut line = vec!["smokestream".into(), "--config".into(), file.path().into()];
    line.extend(flags.split(' ').map(OsString::from));
    let variables = variables.iter().map(|(k, v)| (format!("SMOKESTREAM_{k}"), v.to_string()));
    let parsed =
        parse(Example::command(), line, &variables.collect()).map_err(|e| e.to_string())?;
    Ok(Example::from_arg_matches(&parsed.matches).unwrap())
}

fn run(toml: &str, variables: &[(&str, &str)], flags: &str) -> Run {
    match example(toml, variables, flags).unwrap().command {
        Action::Run(run) => run,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_flag_beats_the_environment_which_beats_the_file() {
    let (top, both) = ("state_dir = 'top'", "state-dir = 'top'\n[run]\nstate-dir = 'table'");
    let variable = [("STATE_DIR", "variable")];
    assert_eq!(run("", &[("STATE_DIR", "")], "run").state_dir, "built-in");
    assert_eq!(run(top, &[], "run").state_dir, "top");
    assert_eq!(run(both, &[], "run").state_dir, "table");
    assert_eq!(run(both, &variable, "run").state_dir, "variable");
    assert_eq!(run(both, &variable, "run --state-dir flag").state_dir, "flag");
}

#[test]
fn switches_numbers_global_and_required_options_can_be_configured() {
    let configured = run("\u{feff}partitions = 3\r\ndry-run = true\r\n", &[], "run");
    assert_eq!((configured.partitions, configured.dry_run), (Some(3), true));
    assert!(!run("dry-run = true", &[("DRY_RUN", "0")], "run").dry_run);
    assert_eq!(example("log-level = 'debug'", &[], "run").unwrap().log_level, "debug");
    for flags in ["--log-level info run", "run --log-level info"] {
        assert_eq!(example("log-level = 'debug'", &[], flags).unwrap().log_level, "info");
    }
    let command = example("gold = 'g'", &[], "train").unwrap().command;
    assert!(matches!(command, Action::Train { gold } if gold == "g"));
    assert!(example("", &[], "train").unwrap_err().contains("--gold"));
}

#[test]
fn pairs_merge_by_name_across_the_sources() {
    let toml = "[kafka]\nclient.id = 'file'\n'linger.ms' = 5\nsasl.password = 'file'";
    let merged = run(toml, &[("KAFKA_SASL_PASSWORD", "a=b")], "run -X client.id=flag").kafka;
    assert_eq!(merged, ["linger.ms=5", "sasl.password=a=b", "client.id=flag"]);
}

#[test]
fn unknown_keys_are_refused_with_the_likely_name() {
    assert!(example("statedir = 'x'", &[], "run").unwrap_err().contains("mean state-dir?"));
    assert!(
        example("[train]\npartitions = 1", &[], "run").unwrap_err().contains("train.partitions")
    );
    let error = example("", &[("PARTITION", "1")], "run").unwrap_err();
    assert!(error.contains("mean SMOKESTREAM_PARTITIONS?"));
}

#[test]
fn variables_that_belong_to_others_do_no_harm() {
    let theirs = [("KAFKA_PORT", "tcp://x:1"), ("KAFKA_SERVICE_HOST", "x"), ("HOME", "/opt")];
    assert!(run("", &theirs, "run").kafka.is_empty());
}

#[test]
fn errors_name_the_source_and_nothing_quotes_a_secret() {
    for (toml, variables, flags, expected) in [
        ("\n[kafka]\nsasl.password = hunter2", &[][..], "run", "line 3"),
        ("[kafka]\nsasl.password = \"hunter2", &[], "run", "line 2"),
        ("[kafka]\nsasl.password = ['hunter2']", &[], "run", "kafka in"),
        ("password = 'hunter2'", &[], "run", "password in"),
        ("log-level = 'hunter2'", &[], "run", "one of info, debug"),
        ("", &[("PARTITIONS", "hunter2")], "run", "SMOKESTREAM_PARTITIONS is not valid"),
        ("", &[], "run -X sasl.password hunter2", "unexpected argument"),
        ("state-dir = 'hunter2'", &[("KAFKA_SASL_PASSWORD", "hunter2")], "run --help", "built-in"),
    ] {
        let message = example(toml, variables, flags).unwrap_err();
        assert!(message.contains(expected) && !message.contains("hunter2"), "{message}");
    }
}
