//! The command line: one file per command.

#[macro_use]
mod notice;

mod args;
mod change_list;
mod changes;
mod classify;
mod compare;
mod completions;
mod config;
mod evaluate;
mod exit;
mod explain;
mod logging;
mod notes;
mod patients;
mod readable;
mod review;
mod reviewed;
mod saving;
mod schema;
mod screen;
#[cfg(feature = "service")]
mod service;
mod steps;
mod train;

use std::{env, path::PathBuf, process::ExitCode};

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

#[derive(Parser)]
#[command(version, about, max_term_width = 100, after_help = SOURCES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// A TOML file whose keys are the names of options
    #[arg(long, global = true, value_name = "FILE", help_heading = "Configuration")]
    config: Option<PathBuf>,
    #[command(flatten)]
    logging: logging::Args,
}

const SOURCES: &str = "Any option, such as --state-dir, can also be a variable \
    (SMOKESTREAM_STATE_DIR) or a key in the --config file (state-dir). A flag beats a variable, \
    which beats the file.";

#[derive(Subcommand)]
enum Command {
    /// Label each note in files, with no broker
    Classify(classify::Args),
    /// Give each patient's smoking history from files of notes, with no broker
    Patients(patients::Args),
    /// List patients against the USPSTF criteria for lung cancer screening
    Screen(screen::Args),
    /// Check and correct labels in a local page, and measure accuracy on your notes
    Review(review::Args),
    /// List the patients whose history another model or lexicon would change, from files
    Changes(changes::Args),
    #[cfg(feature = "service")]
    #[command(flatten)]
    Service(service::Command),
    /// Print each note as it is read, as JSON with the text that evidence offsets count in
    Notes(notes::Args),
    /// Show the words and rules that decide a text's label
    Explain(explain::Args),
    /// Fit a model to labelled notes or form fields
    Train(train::Args),
    /// Score the labels of notes, or the histories of patients, against the right answers
    Evaluate(evaluate::Args),
    /// Rank 32 kinds of model and the rules on labelled form fields
    Compare(compare::Args),
    /// Print the JSON Schema of a record
    Schema(schema::Args),
    /// Print a shell completion script
    Completions(completions::Args),
}

impl Command {
    /// The service's routine messages would interrupt its output.
    fn is_a_show(&self) -> bool {
        match self {
            #[cfg(feature = "service")]
            Command::Service(service::Command::Demo(_)) => true,
            _ => false,
        }
    }

    fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Command::Classify(args) => classify::run(args),
            Command::Patients(args) => patients::run(args),
            Command::Screen(args) => screen::run(args),
            Command::Review(args) => review::run(args),
            Command::Changes(args) => changes::run(args),
            #[cfg(feature = "service")]
            Command::Service(command) => command.run(),
            Command::Notes(args) => notes::run(args),
            Command::Explain(args) => explain::run(args),
            Command::Train(args) => train::run(args),
            Command::Evaluate(args) => evaluate::run(args),
            Command::Compare(args) => compare::run(args),
            Command::Schema(args) => schema::run(args),
            Command::Completions(args) => completions::run(args),
        }
    }
}

pub fn main() -> ExitCode {
    let variables = env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let parsed = config::parse(Cli::command(), env::args_os().collect(), &variables.collect())
        .unwrap_or_else(|error| error.exit());
    let cli = Cli::from_arg_matches(&parsed.matches).unwrap_or_else(|error| error.exit());

    logging::start(&cli.logging, cli.command.is_a_show());
    exit::set_up(cli.logging.log_format);
    for variable in parsed.ignored_variables {
        tracing::warn!("{variable} is not a setting, and is ignored");
    }
    cli.command.run().unwrap_or_else(|error| exit::report(&error).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_options_are_consistent_and_leave_the_environment_to_config() {
        let root = Cli::command();
        for command in root.get_subcommands() {
            // An option's own `env` would print its value in --help.
            assert!(command.get_arguments().all(|option| option.get_env().is_none()), "{command}");
        }
        root.debug_assert();
    }

    #[test]
    #[cfg(feature = "service")]
    fn the_example_configurations_are_valid() {
        let manual =
            [include_str!("../../docs/service.md"), include_str!("../../docs/security.md")];
        let blocks = manual.iter().flat_map(|page| page.split("```toml").skip(1));
        let config_map = include_str!("../../deploy/kubernetes/config.yaml");
        for example in blocks.map(|block| block.split("```").next().unwrap()).chain([
            include_str!("../../deploy/smokestream.toml"),
            config_map.split_once(": |").unwrap().1,
        ]) {
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, example).unwrap();
            let line =
                vec!["smokestream".into(), "run".into(), "--config".into(), file.path().into()];
            let matches = config::parse(Cli::command(), line, &Default::default()).unwrap().matches;
            let cluster =
                service::ClusterArgs::from_arg_matches(matches.subcommand().unwrap().1).unwrap();
            crate::kafka::connection::Connection::new(&cluster.brokers, &cluster.kafka).unwrap();
        }
    }
}
