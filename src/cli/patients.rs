use std::process::ExitCode;

use super::args::{ClassifierArgs, DayArgs, InputArgs, StatusOutputArgs, ThreadsArgs};
use crate::jobs;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    threads: ThreadsArgs,
    #[command(flatten)]
    days: DayArgs,
    #[command(flatten)]
    output: StatusOutputArgs,
    #[command(flatten)]
    classifier: ClassifierArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let classifier = args.classifier.load()?;
    let mut input = args.input.open()?;
    let (query, index) = args.days.read(&args.input.options(), &mut input.rejected)?;
    let charts = input.job(&classifier, args.threads).count()?.into_charts();
    let mut writer = args.output.writer()?;
    if let Some(index) = index {
        let statuses = jobs::at_index_dates(charts, &query, index, &mut input.rejected);
        statuses.iter().try_for_each(|status| writer.write(status))?;
    } else {
        let (format, setting) =
            (writer.format, (&query, args.threads.count(), &mut input.rejected as _));
        let render = |statuses: Vec<_>| (format.render(&statuses), statuses);
        jobs::in_batches(charts, setting, render, |(lines, it)| {
            writer.write_rendered(&it, &lines?)
        })?;
    }
    writer.finish(&mut input.rejected)?;
    Ok(input.finish())
}
