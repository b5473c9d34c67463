use std::{
    env,
    io::{self, IsTerminal, Write},
    path::PathBuf,
    process::ExitCode,
};

use anyhow::Result;
use chrono::NaiveDate;
use rustix::fs::{FileType, fstat};

use super::{
    args::{
        ClassifierArgs, ClusterArgs, InputArgs, OutputArgs, Rejected, ThreadsArgs, buffered_stdout,
        day, read_people, show_on_terminal,
    },
    counting,
    doubts::Doubts,
};
use crate::{
    cohort::{Query, Screening, ScreeningSummary, screen},
    domain::PatientId,
    formats::{Needs, Quote},
    ledger::Chart,
    pipeline::{Deployment, charts},
    review::{self, Shelver},
};

#[derive(clap::Args)]
#[command(after_help = "With no FILE, screens the service's patients, from its ledger topic. \
    The result is a list for review, not a clinical decision.")]
pub struct Args {
    /// The day on which ages and the time since quitting are counted; later notes are left out
    #[arg(long, value_name = "DATE", value_parser = day)]
    as_of: NaiveDate,
    /// A file with patient_id and birth_date columns, an OMOP PERSON table, or FHIR Patients; it may give deaths too
    #[arg(long, value_name = "FILE")]
    birth_dates: Option<PathBuf>,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    threads: ThreadsArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    classifier: ClassifierArgs,
    #[command(flatten)]
    cluster: ClusterArgs,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (mut rejected, as_of) = (Rejected::default(), Some(args.as_of));
    let people =
        read_people(args.birth_dates.as_deref(), as_of, &args.input.options(), &mut rejected)?;
    let query = Query { as_of, keeps_undated: true, people };
    let unquoted = |_: &Screening| Ok(Vec::new());
    if args.input.files.is_empty() {
        anyhow::ensure!(
            !args.output.quotes,
            "the service keeps no note text to quote; give the notes as FILE, or leave out --quotes"
        );
        // Looked for at each step, since waiting would hang on a pipe that is only inherited.
        refuse_piped_notes()?;
        let cluster = args.cluster.cluster();
        refuse_piped_notes()?;
        let deployment = Deployment::open(cluster?)?;
        write_list(&args, &query, unquoted, |visit| {
            charts::each(&deployment, |_| true, |id, chart| visit(&id, &chart))
        })?;
        refuse_piped_notes()?;
        if stdin_is_a_pipe() {
            notice!(
                "warning: this list is of the service's patients, and standard input was not read; \
                 give - as the FILE to screen piped notes"
            );
        }
        return Ok(rejected.finish());
    }
    let classifier = args.classifier.load()?;
    let mut notes = args.input.open_with(Needs::Note, Shelver::columns())?;
    notes.rejected = rejected;
    if args.output.quotes {
        let kept = counting::collect(&mut notes, &classifier, args.threads, &env::temp_dir())?;
        let quote =
            |it: &Screening| review::quotes(&kept, &classifier, &it.patient_id, &it.note_ids);
        let mut charts = Vec::from_iter(kept.charts());
        charts.sort_unstable_by_key(|(id, _)| *id);
        write_list(&args, &query, quote, |visit| {
            charts.into_iter().try_for_each(|(id, it)| visit(id, it))
        })?;
    } else {
        let charts = counting::count(&mut notes, &classifier, args.threads)?.into_charts();
        write_list(&args, &query, unquoted, |visit| {
            charts.iter().try_for_each(|(id, it)| visit(id, it))
        })?;
    }
    Ok(notes.finish())
}

fn refuse_piped_notes() -> Result<()> {
    let has_data = rustix::io::ioctl_fionread(io::stdin()).is_ok_and(|bytes| bytes > 0);
    anyhow::ensure!(
        !has_data || io::stdin().is_terminal(),
        "standard input holds data, but with no FILE `screen` reads the service's topics; give - as \
         the FILE to screen piped notes, or add </dev/null to screen the topic"
    );
    Ok(())
}

/// Its notes may yet come, from a slow query.
fn stdin_is_a_pipe() -> bool {
    fstat(io::stdin()).is_ok_and(|it| FileType::from_raw_mode(it.st_mode) == FileType::Fifo)
}

fn write_list(
    args: &Args,
    query: &Query,
    quote: impl Fn(&Screening) -> io::Result<Vec<Quote>>,
    each_chart: impl FnOnce(&mut dyn FnMut(&PatientId, &Chart) -> Result<()>) -> Result<()>,
) -> Result<()> {
    let mut out = buffered_stdout();
    let (mut summary, doubts) = (ScreeningSummary::default(), Doubts::new(query, None));
    args.output.format().write_header::<Screening>(&mut out)?;
    each_chart(&mut |id, chart| {
        doubts.look_at(id, chart);
        // A retired patient is listed once, as the survivor.
        if chart.survivor().is_some() {
            return Ok(());
        }
        let screening = screen(&query.status(id, chart), query.person(id), args.as_of);
        summary.add(&screening);
        Ok(args.output.format().write(&mut out, &screening, || quote(&screening))?)
    })?;
    out.flush()?;
    show_on_terminal(&summary);
    doubts.warn(None);
    Ok(())
}
