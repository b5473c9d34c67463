use std::{
    env,
    io::{self, BufWriter, StdoutLock, Write},
    path::PathBuf,
    process::ExitCode,
};

use anyhow::Result;
use chrono::NaiveDate;

use super::args::{
    ClassifierArgs, InputArgs, Rejected, ThreadsArgs, buffered_stdout, day, read_people,
    show_on_terminal,
};
use crate::{
    cohort::{Query, Screening, ScreeningSummary},
    domain::PatientId,
    formats::{Needs, Quote, QuotingFormat, write::OutputFormat},
    jobs::{self, Doubts},
    ledger::Chart,
    review::{self, Collection},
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
    /// What to write to standard output
    #[arg(long, default_value = "jsonl", ignore_case = true, help_heading = "Output")]
    format: OutputFormat,
    /// Add the deciding sentences to each record; the output then holds note text
    #[arg(long, help_heading = "Output")]
    quotes: bool,
    #[command(flatten)]
    classifier: ClassifierArgs,
    #[cfg(feature = "service")]
    #[command(flatten)]
    cluster: super::service::ClusterArgs,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let (mut rejected, as_of) = (Rejected::default(), Some(args.as_of));
    let people =
        read_people(args.birth_dates.as_deref(), as_of, &args.input.options(), &mut rejected)?;
    let query = Query { as_of, keeps_undated: true, people };
    let mut list = List {
        out: buffered_stdout(),
        format: QuotingFormat { format: args.format, has_quotes: args.quotes },
        has_header: false,
        summary: ScreeningSummary::default(),
        doubts: Doubts::new(&query, None),
    };
    let unquoted = |_: &Screening| Ok(Vec::new());
    #[cfg(feature = "service")]
    if args.input.files.is_empty() {
        anyhow::ensure!(
            !args.quotes,
            "the service keeps no note text to quote; give the notes as FILE, or leave out --quotes"
        );
        super::service::each_chart(&args.cluster, |id, chart| Ok(list.add(id, chart, unquoted)?))?;
        list.finish(&mut rejected)?;
        return Ok(rejected.finish());
    }
    let classifier = args.classifier.load()?;
    let mut notes = args.input.open_with(Needs::Note, Collection::columns())?;
    notes.rejected = rejected;
    let mut job = notes.job(&classifier, args.threads);
    if args.quotes {
        let kept = Collection::read_in(job, &env::temp_dir())?;
        let quote =
            |it: &Screening| review::quotes(&kept, &classifier, &it.patient_id, &it.note_ids);
        let mut charts = Vec::from_iter(kept.charts());
        charts.sort_unstable_by_key(|(id, _)| *id);
        charts.into_iter().try_for_each(|(id, chart)| list.add(id, chart, quote))?;
    } else {
        job.count()?
            .into_charts()
            .into_iter()
            .try_for_each(|(id, it)| list.add(&id, &it.open(&id), unquoted))?;
    }
    list.finish(&mut notes.rejected)?;
    Ok(notes.finish())
}

struct List<'a> {
    out: BufWriter<StdoutLock<'static>>,
    format: QuotingFormat,
    /// It waits for the first patient, so that a command that fails sooner writes nothing.
    has_header: bool,
    summary: ScreeningSummary,
    doubts: Doubts<'a>,
}

impl List<'_> {
    fn add(
        &mut self,
        patient: &PatientId,
        chart: &Chart,
        quote: impl Fn(&Screening) -> io::Result<Vec<Quote>>,
    ) -> io::Result<()> {
        let Some(screening) = jobs::screening(patient, chart, &self.doubts) else { return Ok(()) };
        self.begin()?;
        self.summary.add(&screening);
        self.format.write(&mut self.out, &screening, || quote(&screening))
    }

    fn begin(&mut self) -> io::Result<()> {
        match std::mem::replace(&mut self.has_header, true) {
            true => Ok(()),
            false => self.format.write_header::<Screening>(&mut self.out),
        }
    }

    fn finish(mut self, rejected: &mut Rejected) -> io::Result<()> {
        self.begin()?;
        self.out.flush()?;
        show_on_terminal(&self.summary);
        self.doubts.warn(None, rejected);
        Ok(())
    }
}
