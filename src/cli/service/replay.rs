use std::{
    io::{self, IsTerminal},
    process::ExitCode,
    time::{SystemTime, UNIX_EPOCH},
};

use anyhow::{Result, ensure};
use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime};
use indicatif::HumanCount;

use super::{
    args::{ClusterArgs, LabellingArgs, PaceArgs},
    meter::Meter,
    signals,
};
use crate::{
    cli::{args::Rejected, change_list::ChangeListArgs, readable::counted},
    formats::ReadOptions,
    ledger::Trial,
    pipeline::{
        Deployment, Target, charts,
        replay::{Replay, Report},
    },
};

#[derive(clap::Args)]
pub struct Args {
    /// Start at the messages sent at this time: 2024-03-01, 2024-03-01T08:00:00+01:00, or an age
    /// such as 36h; UTC unless it says otherwise [default: the oldest message]
    #[arg(long, value_name = "TIME", value_parser = milliseconds)]
    from: Option<i64>,
    /// List the patients who would change, and publish nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    pace: PaceArgs,
    #[command(flatten)]
    cluster: ClusterArgs,
    #[command(flatten)]
    labelling: LabellingArgs,
    #[command(flatten)]
    list: ChangeListArgs,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let labelling = args.labelling.load()?;
    let options =
        ReadOptions { layout: labelling.decoder.layout().clone(), ..ReadOptions::default() };
    let mut rejected = Rejected::default();
    let list = args.dry_run.then(|| args.list.read(&options, &mut rejected)).transpose()?;
    let deployment = Deployment::open(args.cluster.cluster()?)?;
    let replay = Replay::plan(&deployment, args.from)?;
    if !args.dry_run && replay.differs_from_the_service(&labelling) {
        confirm_other_settings()?;
    }
    let mut trial = args.dry_run.then(|| charts::all(&deployment).map(Trial::on)).transpose()?;
    let stop = signals::stop_flag()?;

    let (mut meter, mut done) = (Meter::new("replay", Some(replay.offsets()), &stop), 0);
    let target = trial.as_mut().map_or(Target::Service(args.pace.rate()), Target::Trial);
    let report = replay.run(&labelling, target, |offsets| {
        done += offsets;
        meter.show(done, done)
    })?;
    drop(meter);
    ensure!(
        report.finished,
        "interrupted after {}; replaying again is safe",
        counted(report.notes, "note")
    );
    labelling.decoder.doubts().for_each(|doubt| notice!("warning: {doubt}"));
    if let Some((list, mut trial)) = list.zip(trial) {
        list.print(trial.outcome().filter_map(|(id, charts)| list.between(id, charts)))?;
        list.say(&summary(&report, "would change"))?;
    } else {
        println!("{}", summary(&report, "changed"));
        args.pace.wait_if_asked(&deployment, &stop)?;
    }
    Ok(rejected.finish())
}

fn confirm_other_settings() -> Result<()> {
    notice!(
        "warning: these settings differ from the service's, in the classifier, --map, --date-format, \
         --id-system or --allow-future-dates; old notes will be labelled one way, and new notes the other"
    );
    if io::stdin().is_terminal() && io::stderr().is_terminal() {
        notice!("Replay all the same? [y/N]");
        let answer = io::stdin().lines().next().transpose()?.unwrap_or_default();
        ensure!(answer.trim().to_lowercase().starts_with('y'), "nothing was changed");
    }
    Ok(())
}

fn summary(report: &Report, verb: &str) -> String {
    let changes = || report.compared.iter().rev().filter(|((old, new), _)| old != new);
    let changed = HumanCount(changes().map(|(_, count)| count).sum());
    let mut lines = vec![format!("{changed} of {} {verb} label.", counted(report.notes, "note"))];
    for ((old, new), count) in changes() {
        lines.push(format!("  {old:<14} -> {new:<14} {:>11}", HumanCount(*count).to_string()));
    }
    if let uncompared @ 1.. = report.notes - report.compared.values().sum::<u64>() {
        let count = HumanCount(uncompared);
        lines.push(format!(
            "{count} had no label to compare: superseded, deleted or not counted before."
        ));
    }
    if report.invalid > 0 {
        lines.push(format!("Passed over as not valid: {}.", counted(report.invalid, "message")));
    }
    lines.join("\n")
}

fn milliseconds(typed: &str) -> Result<i64, &'static str> {
    let stamp = typed.trim().replacen(' ', "T", 1);
    let in_utc = (stamp.parse::<NaiveDateTime>())
        .or_else(|_| NaiveDateTime::parse_from_str(&stamp, "%Y-%m-%dT%H:%M"))
        .or_else(|_| stamp.parse::<NaiveDate>().map(|day| day.and_time(NaiveTime::MIN)))
        .or_else(|_| DateTime::parse_from_rfc3339(&stamp).map(|time| time.naive_utc()));
    let from_age = || {
        let time = SystemTime::now().checked_sub(humantime::parse_duration(typed).ok()?)?;
        Some(time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as i64)
    };
    // Kafka gives negative times other meanings.
    (in_utc.ok().map(|time| time.and_utc().timestamp_millis().max(0)).or_else(from_age))
        .ok_or("write a time as 2024-03-01 or 2024-03-01T08:00:00Z, or an age as 36h")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_time_as_people_write_it() {
        for typed in ["1970-01-02", "1970-01-02 00:00", "1970-01-02T01:00:00+01:00"] {
            assert_eq!(milliseconds(typed), Ok(86_400_000), "{typed}");
        }
        assert_eq!(milliseconds("1900-01-01"), Ok(0));
        assert!(milliseconds("2 days").unwrap() < milliseconds("36h").unwrap());
        assert!(milliseconds("01/02/2024").is_err());
    }
}
