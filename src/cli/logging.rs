//! Logs, on standard error.

use std::io::{self, IsTerminal};

use tracing::Level;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

#[derive(clap::Args)]
#[command(next_help_heading = "Logging")]
pub struct Args {
    /// The least severe messages to log
    #[arg(long, global = true, value_name = "LEVEL", default_value = "info", ignore_case = true)]
    log_level: Severity,
    /// Log lines of text, or one JSON object a line
    #[arg(long, global = true, value_name = "FORMAT", default_value = "text", ignore_case = true)]
    pub log_format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Severity {
    Error,
    Warn,
    Info,
    Debug,
    Trace,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

pub fn start(args: &Args, hides_routine: bool) {
    let level = match args.log_level {
        Severity::Error => Level::ERROR,
        Severity::Warn => Level::WARN,
        Severity::Info if hides_routine => Level::WARN,
        Severity::Info => Level::INFO,
        Severity::Debug => Level::DEBUG,
        Severity::Trace => Level::TRACE,
    };
    // Other libraries stay silent at every level: sled logs its keys, which are patient ids.
    let allowed = Targets::new()
        .with_target(env!("CARGO_CRATE_NAME"), level)
        .with_target("librdkafka", level)
        .with_target("rdkafka", level.min(Level::INFO));
    let lines = fmt::layer().with_writer(io::stderr).log_internal_errors(false);
    let logs = tracing_subscriber::registry().with(allowed);
    match args.log_format {
        Format::Json => logs.with(lines.json().flatten_event(true).with_span_list(false)).init(),
        Format::Text => {
            let colour = io::stderr().is_terminal() && console::colors_enabled_stderr();
            logs.with(lines.with_target(false).with_ansi(colour)).init();
        }
    }
}
