use std::{collections::HashSet, process::ExitCode};

use anyhow::Result;
use encoding_rs::Encoding;

use super::args::ClusterArgs;
use crate::{
    cli::args::{DayArgs, Rejected, StatusOutputArgs, encoding},
    formats::{DateFormat, Layout, ReadOptions},
    jobs::Doubts,
    kafka::statuses,
    pipeline::{Deployment, charts},
};

#[derive(clap::Args)]
#[command(
    after_help = "With --as-of, --index-dates or --birth-dates, works the statuses out from the ledger topic."
)]
pub struct Args {
    #[command(flatten)]
    days: DayArgs,
    /// How to read dates such as 01/02/2024 in those files
    #[arg(long, value_name = "FORMAT", ignore_case = true)]
    date_format: Option<DateFormat>,
    /// The encoding of those files [default: UTF-8, or as a byte-order mark says]
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    encoding: Option<&'static Encoding>,
    #[command(flatten)]
    output: StatusOutputArgs,
    #[command(flatten)]
    cluster: ClusterArgs,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let layout = Layout { date_format: args.date_format, ..Layout::default() };
    let options = ReadOptions { layout, encoding: args.encoding, ..ReadOptions::default() };
    let mut rejected = Rejected::default();
    let (query, index) = args.days.read(&options, &mut rejected)?;
    let (cluster, doubts) = (args.cluster.cluster()?, Doubts::new(&query, index.as_ref()));
    let mut writer = args.output.writer()?;
    match index {
        None if query.is_plain() => {
            statuses::current(&cluster, |status| Ok(writer.write(&status)?))?
        }
        None => {
            charts::each(
                &Deployment::open(cluster)?,
                |_| true,
                |id, chart| {
                    doubts.look_at(&id, &chart);
                    Ok(writer.write(&query.status(&id, &chart))?)
                },
            )?;
            doubts.warn(None, &mut rejected);
        }
        Some(mut index) => {
            let (deployment, mut needs_survivors) = (Deployment::open(cluster)?, true);
            while std::mem::take(&mut needs_survivors) {
                let wanted: HashSet<_> = index.wanted().cloned().collect();
                charts::each(
                    &deployment,
                    |id| wanted.contains(id),
                    |id, chart| {
                        doubts.look_at(&id, &chart);
                        needs_survivors |= index.offer(&query, &id, &chart);
                        Ok(())
                    },
                )?;
            }
            doubts.warn(Some(&index), &mut rejected);
            index.into_statuses().iter().try_for_each(|status| writer.write(status))?;
        }
    }
    writer.finish(&mut rejected)?;
    Ok(rejected.finish())
}
