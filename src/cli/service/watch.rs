use std::{
    io::{self, Write},
    process::ExitCode,
    sync::atomic::Ordering,
    time::Duration,
};

use super::{
    args::{ClusterArgs, ViewArgs},
    signals, status_line,
};
use crate::{
    cli::readable,
    kafka::{Follower, statuses},
};

#[derive(clap::Args)]
pub struct Args {
    /// First print the statuses that are already on the topic
    #[arg(long)]
    from_beginning: bool,
    #[command(flatten)]
    view: ViewArgs,
    #[command(flatten)]
    cluster: ClusterArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let cluster = args.cluster.cluster()?;
    let topic = &cluster.topics.patient_status;
    let follower = Follower::new(&cluster, topic, args.from_beginning)?;
    let stop = signals::stop_flag()?;
    notice!("Watching {topic}. Ctrl-C ends.");
    let (mut out, is_readable) = (io::stdout().lock(), args.view.is_readable());
    while !stop.load(Ordering::Relaxed) {
        let Some(message) = follower.poll(Duration::from_millis(100))? else { continue };
        let parsed = statuses::parse(&message).inspect_err(|stray| tracing::warn!("{stray}"));
        let Ok(Some(status)) = parsed else { continue };
        if is_readable {
            let patient = readable::id(status.patient_id.expose());
            writeln!(out, "{patient:<12} {}", status_line::status(None, &status))?;
        } else {
            writeln!(out, "{}", serde_json::to_string(&status)?)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
