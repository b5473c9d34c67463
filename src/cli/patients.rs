use std::process::ExitCode;

use super::{
    args::{ClassifierArgs, DayArgs, InputArgs, StatusOutputArgs, ThreadsArgs},
    counting,
    doubts::Doubts,
};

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
    let charts = counting::count(&mut input, &classifier, args.threads)?.into_charts();
    let (mut writer, doubts) = (args.output.writer()?, Doubts::new(&query, index.as_ref()));
    if let Some(mut index) = index {
        // Retired patients first, so that their rows are waiting when the survivor's chart comes.
        let (retired, others): (Vec<_>, Vec<_>) =
            charts.iter().partition(|(_, chart)| chart.survivor().is_some());
        for (id, chart) in retired.into_iter().chain(others) {
            doubts.look_at(id, chart);
            index.offer(&query, id, chart);
        }
        doubts.warn(Some(&index));
        index.into_statuses().iter().try_for_each(|status| writer.write(status))?;
    } else {
        writer.write_all(charts, args.threads.count(), |(id, mut chart)| {
            doubts.look_at(&id, &chart);
            if query.is_plain() { chart.publish(&id) } else { Some(query.status(&id, &chart)) }
        })?;
        doubts.warn(None);
    }
    writer.finish()?;
    Ok(input.finish())
}
