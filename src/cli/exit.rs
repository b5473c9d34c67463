//! How the process ends: exit codes, the last error, and panics.

use std::{
    error::Error,
    io::{self, ErrorKind, Write},
    panic::{self, PanicHookInfo},
    process::{self, ExitCode},
};

use super::logging::Format;
use crate::kafka::connection::{ProbeError, PropertyError};

const FAILED: u8 = 1;
/// The same code that clap gives a wrong flag.
const BAD_SETTINGS: u8 = 2;
/// The command ran to its end, but rejected some input or found a difference.
pub const PROBLEMS_FOUND: u8 = 3;
const KAFKA_UNREACHABLE: u8 = 4;
const KAFKA_REFUSED: u8 = 5;

pub fn report(error: &anyhow::Error, format: Format) -> ExitCode {
    if error.chain().any(is_closed_pipe) {
        return ExitCode::SUCCESS;
    }
    say(&format!("{error:#}"), format);
    ExitCode::from(match error.downcast_ref::<ProbeError>() {
        Some(ProbeError::Setup(_)) => BAD_SETTINGS,
        Some(probe) if probe.is_refusal() => KAFKA_REFUSED,
        Some(_) => KAFKA_UNREACHABLE,
        None if error.is::<PropertyError>() => BAD_SETTINGS,
        None => FAILED,
    })
}

fn say(message: &str, format: Format) {
    match format {
        Format::Json => tracing::error!("{message}"),
        // With standard error closed, nobody is left to tell.
        Format::Text => drop(writeln!(io::stderr(), "error: {message}")),
    }
}

/// serde_json and csv do not list their I/O error as a source.
fn is_closed_pipe(cause: &(dyn Error + 'static)) -> bool {
    let kind = if let Some(error) = cause.downcast_ref::<serde_json::Error>() {
        error.io_error_kind()
    } else if let Some(csv::ErrorKind::Io(error)) = cause.downcast_ref().map(csv::Error::kind) {
        Some(error.kind())
    } else {
        cause.downcast_ref().map(io::Error::kind)
    };
    kind == Some(ErrorKind::BrokenPipe)
}

/// Replaces Rust's panic message, which can quote a note: slicing a string wrongly does.
pub fn mask_panics(format: Format) {
    panic::set_hook(Box::new(move |panic| {
        let message = panic.payload_as_str().unwrap_or_default();
        if message.starts_with("failed printing to stdout: Broken pipe") {
            process::exit(0);
        }
        say(&describe(panic), format);
    }));
}

/// A `&'static str` was written by a programmer; a `String` was put together from data.
fn describe(panic: &PanicHookInfo<'_>) -> String {
    let place = panic.location().map(ToString::to_string).unwrap_or_default();
    let what = panic.payload().downcast_ref::<&'static str>();
    let what = what.unwrap_or(&"its details are withheld, since they may quote a note");
    format!("a bug in smokestream at {place}: {what}; please report it")
}

#[cfg(test)]
mod tests {
    use std::{env, hint::black_box, process::Command};

    use super::*;

    /// The hook belongs to the whole process, so the test runs itself again as a child.
    #[test]
    fn a_panic_gives_its_place_but_not_the_text() {
        if env::var_os("PANIC_IN_CHILD").is_some() {
            mask_panics(Format::Text);
            black_box(&black_box("ä private words")[1..]);
        }
        let child = Command::new(env::current_exe().unwrap())
            .args(["a_panic_gives_its_place_but_not_the_text", "--nocapture"])
            .env("PANIC_IN_CHILD", "1")
            .output()
            .unwrap();
        let printed = String::from_utf8([child.stdout, child.stderr].concat()).unwrap();
        assert!(printed.contains("a bug in smokestream at src/cli/exit.rs"), "{printed}");
        assert!(!printed.contains("private words"), "{printed}");
    }

    #[test]
    fn a_closed_pipe_is_recognised_through_each_writer() {
        let closed = || io::Error::from(ErrorKind::BrokenPipe);
        assert!(is_closed_pipe(&closed()));
        assert!(is_closed_pipe(&serde_json::Error::io(closed())));
        assert!(is_closed_pipe(&csv::Error::from(closed())));
        assert!(!is_closed_pipe(&io::Error::from(ErrorKind::StorageFull)));
    }
}
