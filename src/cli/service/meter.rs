//! Progress of a job over many notes, on standard error: a bar on a terminal, lines in a log.

use std::{
    ops::ControlFlow,
    sync::atomic::{AtomicBool, Ordering},
    time::{Duration, Instant},
};

use indicatif::{HumanCount, HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};

const LOG_EVERY: Duration = Duration::from_secs(5);

pub struct Meter<'a> {
    task: &'static str,
    bar: ProgressBar,
    logged: Instant,
    stop: &'a AtomicBool,
}

impl<'a> Meter<'a> {
    /// `total` is in any unit, such as bytes or offsets.
    pub fn new(task: &'static str, total: Option<u64>, stop: &'a AtomicBool) -> Self {
        let (bar, template) = match total {
            Some(total) => (ProgressBar::new(total), "{prefix} {bar:24} {percent:>3}% {msg}"),
            None => (ProgressBar::no_length(), "{prefix} {spinner} {msg}"),
        };
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = bar.with_style(style).with_prefix(task).with_finish(ProgressFinish::AndClear);
        Self { task, bar, logged: Instant::now(), stop }
    }

    /// `done` of the total, and `notes` since the start. Breaks once a signal asks for a stop.
    pub fn show(&mut self, done: u64, notes: u64) -> ControlFlow<()> {
        self.bar.set_position(done);
        let rate = HumanCount((notes as f64 / self.bar.elapsed().as_secs_f64()) as u64);
        let mut message = format!("{} notes, {rate} a second", HumanCount(notes));
        if self.bar.length().is_some() && done > 0 {
            message += &format!(", {} left", HumanDuration(self.bar.eta()));
        }
        if self.bar.is_hidden() && self.logged.elapsed() > LOG_EVERY {
            self.logged = Instant::now();
            tracing::info!("{}: {message}", self.task);
        }
        self.bar.set_message(message);
        if self.stop.load(Ordering::Relaxed) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }
}
