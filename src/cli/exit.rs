//! How the process ends: exit codes, the last error, and panics.

use std::{
    error::Error,
    io::{self, ErrorKind},
    panic::{self, PanicHookInfo},
    process,
    sync::OnceLock,
};

use super::logging::Format;

const FAILED: u8 = 1;
/// The command ran to its end, but rejected some input or found a difference.
pub const PROBLEMS_FOUND: u8 = 3;

static FORMAT: OnceLock<Format> = OnceLock::new();

/// Prints the error, and gives the code to exit with.
pub fn report(error: &anyhow::Error) -> u8 {
    if error.chain().any(is_closed_pipe) {
        return 0;
    }
    say(&format!("{error:#}"));
    #[cfg(feature = "service")]
    if let Some(code) = super::service::exit_code(error) {
        return code;
    }
    FAILED
}

/// From any thread. Ending at any moment loses nothing.
#[cfg(feature = "service")]
pub fn at_once(error: &anyhow::Error) -> ! {
    process::exit(report(error).into())
}

fn say(message: &str) {
    match FORMAT.get() {
        Some(Format::Json) => tracing::error!("{message}"),
        _ => notice!("error: {message}"),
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

/// Also replaces Rust's panic message, which can quote a note: slicing a string wrongly does.
pub fn set_up(format: Format) {
    FORMAT.get_or_init(|| format);
    panic::set_hook(Box::new(|panic| {
        let message = panic.payload_as_str().unwrap_or_default();
        if message.starts_with("failed printing to stdout: Broken pipe") {
            process::exit(0);
        }
        say(&describe(panic));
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
            set_up(Format::Text);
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
