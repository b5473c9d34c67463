//! Progress through the steps of a long computation, on standard error.

use std::{
    io::{IsTerminal, stderr},
    sync::Mutex,
    time::{Duration, Instant},
};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A log gets a line no more often than this, so a quick job leaves none.
const LOG_INTERVAL: Duration = Duration::from_secs(2);

/// A bar on a terminal, and lines in a log. The result takes the steps done and their total.
pub fn show(task: String) -> impl Fn(usize, usize) + Sync {
    let style = ProgressStyle::with_template("{msg} {bar:30} {pos}/{len} {elapsed}");
    let bar = ProgressBar::no_length()
        .with_style(style.expect("the template is valid"))
        .with_message(task)
        .with_finish(ProgressFinish::AndClear);
    let last_line = Mutex::new(Instant::now());
    move |done, total| {
        if stderr().is_terminal() {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
            bar.enable_steady_tick(Duration::from_millis(500));
        } else if let Ok(mut last) = last_line.lock()
            && last.elapsed() >= LOG_INTERVAL
        {
            *last = Instant::now();
            notice!("{}: {done} of {total}", bar.message());
        }
    }
}
