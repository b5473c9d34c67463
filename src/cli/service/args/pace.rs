use std::{num::NonZeroU32, ops::ControlFlow, sync::atomic::AtomicBool};

use crate::{
    cli::service::meter::Meter,
    kafka::Bookmarks,
    pipeline::{self, Deployment, Rate, Waiting},
};

/// How a backfill or a replay shares the service with live notes.
#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Pace")]
pub struct PaceArgs {
    /// The most notes to publish in a second, so that live notes stay prompt; 0 for no limit
    #[arg(long, value_name = "N", default_value_t = 10_000)]
    rate: u32,
    /// End only once the running service has brought the statuses up to date
    #[arg(long)]
    wait: bool,
}

impl PaceArgs {
    pub fn rate(&self) -> Rate {
        Rate(NonZeroU32::new(self.rate))
    }

    /// Gives the aggregators' bookmarks once the statuses are up to date, or none if not asked to wait.
    pub fn wait_if_asked(
        &self,
        deployment: &Deployment,
        stop: &AtomicBool,
    ) -> anyhow::Result<Option<Bookmarks>> {
        if !self.wait {
            return Ok(None);
        }
        let mut meter = None;
        let counted = pipeline::wait_until_counted(deployment, |waiting| match waiting {
            Waiting::For(left) => {
                let (meter, total) =
                    meter.get_or_insert_with(|| (Meter::new("counting", Some(left), stop), left));
                let done = total.saturating_sub(left);
                meter.show(done, done)
            }
            Waiting::InVain(reason) => {
                meter = None;
                notice!("Waiting, but {reason}. Ctrl-C ends the wait.");
                ControlFlow::Continue(())
            }
        })?;
        drop(meter);
        anyhow::ensure!(
            counted.is_some(),
            "interrupted; the labels are published, and the statuses will follow"
        );
        notice!("The statuses are up to date.");
        Ok(counted)
    }
}
