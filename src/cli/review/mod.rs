mod api;
mod server;

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
    sync::Arc,
};

use anyhow::Result;
use chrono::NaiveDate;

use self::api::Session;
use super::{
    args::{ClassifierArgs, InputArgs, ThreadsArgs, day, read_people, today},
    readable::counted,
};
use crate::{
    cohort::Query,
    formats::Needs,
    review::{Collection, Desk, Drawing, Work},
};

const SAMPLE_NOTES: &str = include_str!("../../../docs/examples/notes.jsonl");
const SAMPLE_PEOPLE: &str = include_str!("../../../docs/examples/people.csv");
const SAMPLE_DAY: Option<NaiveDate> = NaiveDate::from_ymd_opt(2025, 7, 1);

#[derive(clap::Args)]
#[command(after_help = "With no FILE, opens on sample charts. The page shows note text, and only \
    this computer can reach it.")]
pub struct Args {
    /// The file that keeps your decisions; it holds no note text [default: review.jsonl]
    #[arg(long, value_name = "FILE")]
    work: Option<PathBuf>,
    /// Adds the screening list: a file with patient_id and birth_date, an OMOP PERSON table, or FHIR Patients
    #[arg(long, value_name = "FILE")]
    birth_dates: Option<PathBuf>,
    /// The day of the patients' histories and the screening list [default with birth dates: today]
    #[arg(long, value_name = "DATE", value_parser = day)]
    as_of: Option<NaiveDate>,
    /// Chooses the random sample [default: 1]
    #[arg(long, value_name = "N")]
    seed: Option<u32>,
    /// Notes in the random sample [default: 300, but at most half of those with each label]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(6..=5000))]
    sample_size: Option<u16>,
    /// The page's port on 127.0.0.1 [default: any that is free]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    threads: ThreadsArgs,
    #[command(flatten)]
    classifier: ClassifierArgs,
}

pub fn run(mut args: Args) -> Result<ExitCode> {
    let classifier = args.classifier.load()?;
    let samples = args.input.files.is_empty().then(|| use_samples(&mut args)).transpose()?;
    let mut input = args.input.open_with(Needs::Note, Collection::columns())?;
    let as_of = args.as_of.or_else(|| args.birth_dates.as_ref().map(|_| today()));
    let people = read_people(
        args.birth_dates.as_deref(),
        as_of,
        &args.input.options(),
        &mut input.rejected,
    )?;
    let work = Work::open(args.work.as_deref().unwrap_or(Path::new("review.jsonl")))?;

    let session = Arc::new(Session::loading(input.reader.progress(), samples.is_some()));
    let (address, serving) = server::start(args.port, Arc::clone(&session))?;
    notice!("Open this address in a browser, and share it with nobody. Ctrl-C stops.");
    writeln!(io::stdout(), "{address}")?;

    // Beside the work, since the folder for temporary files may be in memory.
    let (path, query) = (work.path.clone(), Query { as_of, keeps_undated: true, people });
    let notes =
        Collection::read_in(input.job(&classifier, args.threads), path.parent().unwrap_or(&path))?;
    let rejected = input.rejected.count;
    input.finish();
    drop(samples);
    let is_born = |(patient, _)| query.person(patient).born.is_some();
    if query.people.is_some() && !notes.charts().any(is_born) {
        notice!("warning: no id in --birth-dates matches a patient; check for lost leading zeros");
    }
    let drawing =
        Drawing { seed: args.seed.unwrap_or(1).into(), size: args.sample_size.map(Into::into) };
    let desk = Desk::open(notes, work, (classifier, query), drawing)?;
    let (overview, lapsed) = (desk.overview(), desk.lapsed());
    if overview.decisions > 0 && (args.seed.is_some() || args.sample_size.is_some()) {
        notice!(
            "The work file keeps its sample, of seed {}; a new --work file draws another.",
            desk.seed()
        );
    }
    if lapsed > 0 {
        notice!(
            "warning: decisions that no longer apply, since their note has changed or gone: {lapsed}"
        );
    }
    session.open(desk, rejected);
    notice!(
        "Ready: {} of {}. Each decision is saved in {}.",
        counted(overview.notes as u64, "note"),
        counted(overview.patients as u64, "patient"),
        path.display()
    );
    serving.join().expect("a handler's panic ends only its request")?;
    Ok(ExitCode::SUCCESS)
}

/// Points `args` at the sample charts, in a folder that lasts as long as the result.
fn use_samples(args: &mut Args) -> Result<tempfile::TempDir> {
    let folder = tempfile::tempdir()?;
    let [notes, people] = ["notes.jsonl", "people.csv"].map(|name| folder.path().join(name));
    fs::write(&notes, SAMPLE_NOTES)?;
    fs::write(&people, SAMPLE_PEOPLE)?;
    args.input = InputArgs { files: vec![notes], ..InputArgs::default() };
    (args.birth_dates, args.as_of) = (Some(people), args.as_of.or(SAMPLE_DAY));
    args.work.get_or_insert("sample-review.jsonl".into());
    Ok(folder)
}
