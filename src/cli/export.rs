use std::process::ExitCode;

use super::args::{ClusterArgs, StatusOutputArgs};
use crate::kafka::statuses;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    output: StatusOutputArgs,
    #[command(flatten)]
    cluster: ClusterArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let cluster = args.cluster.cluster()?;
    let mut writer = args.output.writer()?;
    statuses::current(&cluster, |status| Ok(writer.write(&status)?))?;
    writer.finish()?;
    Ok(ExitCode::SUCCESS)
}
