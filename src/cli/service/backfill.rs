use std::{process::ExitCode, time::Instant};

use anyhow::{Result, ensure};
use indicatif::HumanCount;

use super::{
    args::{ClusterArgs, PaceArgs, TopicArgs},
    meter::Meter,
    signals,
};
use crate::{
    cli::{
        args::{ClassifierArgs, InputArgs},
        change_list::ChangeListArgs,
        readable::counted,
    },
    formats::Fingerprint,
    jobs,
    ledger::Trial,
    pipeline::{Backfill, Deployment, Target, charts},
};

#[derive(clap::Args)]
pub struct Args {
    /// Start from the first note, even if these files were loaded in part or in full
    #[arg(long)]
    again: bool,
    /// List the patients who would change, and publish nothing
    #[arg(long)]
    dry_run: bool,
    /// Also relabel the unversioned notes that version 0.1.0 took from the topic, whose current text these files must hold
    #[arg(long)]
    relabel_old: bool,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    pace: PaceArgs,
    #[command(flatten)]
    cluster: ClusterArgs,
    #[command(flatten)]
    topics: TopicArgs,
    #[command(flatten)]
    classifier: ClassifierArgs,
    #[command(flatten)]
    list: ChangeListArgs,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let classifier = args.classifier.load()?;
    let mut input = args.input.open()?;
    let settings = format!("{} {}", classifier.id(), args.relabel_old);
    let job = Fingerprint::new(&args.input.files, &args.input.options(), &settings);
    let options = args.input.options();
    let list = args.dry_run.then(|| args.list.read(&options, &mut input.rejected)).transpose()?;
    let deployment = match args.dry_run {
        true => Deployment::open(args.cluster.cluster()?)?,
        false => args.topics.provision(args.cluster.cluster()?, false)?,
    };
    let mut trial = args.dry_run.then(|| charts::all(&deployment).map(Trial::on)).transpose()?;
    let target = trial.as_mut().map_or(Target::Service(args.pace.rate()), Target::Trial);
    let mut backfill = Backfill::open(&deployment, &classifier, job, target, args.again)?;
    backfill.vouches_for_text = args.relabel_old;
    let stop = signals::stop_flag()?;

    let (started, earlier) = (Instant::now(), backfill.notes_done());
    let is_loaded = backfill.is_finished();
    if is_loaded {
        notice!(
            "These files are already loaded, with {}; --again loads them once more.",
            counted(earlier, "note")
        );
    } else {
        if earlier > 0 {
            notice!("Resuming after {}.", counted(earlier, "note"));
        }
        let read = input.reader.progress();
        let mut meter = Meter::new("backfill", read.total_bytes(), &stop);
        let notes = input.by_ref().map(|row| row.note);
        backfill.load(notes, |done| meter.show(read.bytes_read(), done - earlier))?;
        drop(meter);
        ensure!(
            backfill.is_finished(),
            "interrupted after {}; run the same command to go on",
            counted(backfill.notes_done(), "note")
        );
        let notes = counted(backfill.notes_done() - earlier, "note");
        let verb = if args.dry_run { "Tried" } else { "Loaded" };
        notice!("{verb} {notes} in {:.1} s.", started.elapsed().as_secs_f64());
        for (label, count) in backfill.labels.iter().rev() {
            notice!("  {label:<14} {:>11}", HumanCount(*count).to_string());
        }
        jobs::warn_if_undated(&input.reader, &mut input.rejected);
    }
    if args.dry_run {
        drop(backfill);
        list.zip(trial).map_or(Ok(()), |(list, mut trial)| {
            list.print(trial.outcome().filter_map(|(id, charts)| list.between(id, charts)))
        })?;
    } else if let Some(bookmarks) = args.pace.wait_if_asked(&deployment, &stop)? {
        notice!("Rows that lost to a live message: {}", HumanCount(backfill.rows_lost(&bookmarks)));
    } else {
        notice!("With --wait, the same command says how many rows lost to a live message.");
    }
    Ok(if is_loaded { ExitCode::SUCCESS } else { input.finish() })
}
