use std::{
    io::{self, Write},
    process::ExitCode,
};

use indicatif::HumanCount;

use super::args::ClusterArgs;
use crate::{
    cli::{exit::PROBLEMS_FOUND, steps},
    pipeline::{Deployment, verify},
};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    cluster: ClusterArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let deployment = Deployment::open(args.cluster.cluster()?)?;
    let progress = steps::show("verifying partitions".to_owned());
    let report = verify::run(&deployment, progress, |difference| {
        // A closed pipe ends other commands with success, which here would hide the difference.
        _ = writeln!(io::stdout(), "{}", serde_json::to_string(&difference)?);
        Ok(())
    })?;
    let patients = HumanCount(report.patients);
    if report.differences == 0 {
        notice!("All {patients} patients have the status that the ledger gives.");
        return Ok(ExitCode::SUCCESS);
    }
    notice!(
        "error: {} of {patients} patients differ from the ledger; \
         stop the service, and run `smokestream repair`",
        HumanCount(report.differences)
    );
    Ok(ExitCode::from(PROBLEMS_FOUND))
}
