//! The command line: one file per command.

mod args;
mod explain;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(version, about)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Show the words and rules that decide a text's label
    Explain(explain::Args),
}

pub fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Explain(args) => explain::run(args),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}
