use std::{path::PathBuf, process::ExitCode};

use rustix::{fs::Mode, process::umask};

use super::{
    args::{ClusterArgs, LabellingArgs, MonitorArgs, TopicArgs},
    signals,
};
use crate::pipeline::{Service, Settings};

#[derive(clap::Args)]
pub struct Args {
    /// Where this instance keeps its copy of the ledger; safe to lose
    #[arg(long, value_name = "DIR", default_value = "smokestream-state")]
    state_dir: PathBuf,
    /// Which half of the service to run
    #[arg(long, default_value = "all", ignore_case = true)]
    role: Role,
    /// Must differ between running instances [default: from the host's name and --state-dir]
    #[arg(long, value_name = "NAME")]
    instance_id: Option<String>,
    /// Stop once more than this many messages in a row on one partition are not valid notes
    #[arg(long, value_name = "N", default_value_t = Settings::DEAD_LETTER_BUDGET)]
    dead_letter_budget: u64,
    /// Go on from the oldest record that is left, where unread input has expired
    #[arg(long)]
    skip_expired: bool,
    /// Move the deployment from the notes topic that it has read so far to --notes-topic
    #[arg(long)]
    switch_notes_topic: bool,
    /// Also publish each status as FHIR Observations, to PREFIX.observations
    #[arg(long)]
    fhir_observations: bool,
    #[command(flatten)]
    cluster: ClusterArgs,
    #[command(flatten)]
    topics: TopicArgs,
    #[command(flatten)]
    labelling: LabellingArgs,
    #[command(flatten)]
    monitor: MonitorArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Role {
    /// Both roles
    All,
    /// Notes to labels; needs no state directory
    Labeller,
    /// Labels to patient statuses
    Aggregator,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    // sled takes no file mode, and its files hold patient ids.
    umask(Mode::RWXG | Mode::RWXO);
    let labelling = (args.role != Role::Aggregator).then(|| args.labelling.load()).transpose()?;
    let state_dir = (args.role != Role::Labeller).then_some(args.state_dir.as_path());
    let monitor = args.monitor.serve()?;
    let cluster = args.cluster.cluster()?;
    let settings = Settings {
        instance_id: args.instance_id,
        dead_letter_budget: args.dead_letter_budget,
        skip_expired: args.skip_expired,
        switch_notes_topic: args.switch_notes_topic,
        observations: args.fhir_observations,
        stop: signals::stop_flag()?,
    };
    let deployment = args.topics.provision(cluster, settings.observations)?;
    Service::start(deployment, settings, monitor, labelling, state_dir)?.wait()?;
    tracing::info!("stopped");
    Ok(ExitCode::SUCCESS)
}
