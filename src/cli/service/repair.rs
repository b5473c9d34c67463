use std::process::ExitCode;

use indicatif::HumanCount;

use super::args::ClusterArgs;
use crate::{
    cli::steps,
    pipeline::{Deployment, repair},
};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    cluster: ClusterArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let deployment = Deployment::open(args.cluster.cluster()?)?;
    let report = repair::run(&deployment, steps::show("verifying partitions".to_owned()))?;
    if report.republished + report.removed == 0 {
        notice!("There is nothing to repair.");
    } else {
        notice!("Statuses published again: {}", HumanCount(report.republished));
        notice!("Stray records removed: {}", HumanCount(report.removed));
    }
    Ok(ExitCode::SUCCESS)
}
