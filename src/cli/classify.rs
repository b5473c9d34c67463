use std::{
    io::{self, Write},
    process::ExitCode,
};

use chrono::NaiveDate;

use super::args::{ClassifierArgs, InputArgs, OmopArgs, ThreadsArgs, day, today};
use crate::{
    domain::{DocumentLabel, SentenceLabel},
    formats::{
        QuotingFormat,
        omop::{self, NOTE_NLP_COLUMNS},
        write::OutputFormat,
    },
    jobs::Job,
};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    threads: ThreadsArgs,
    /// What to write to standard output
    #[arg(long, default_value = "jsonl", ignore_case = true, help_heading = "Output")]
    format: LabelFormat,
    /// Write a label for each sentence that bears on smoking, not for each note
    #[arg(long, help_heading = "Output")]
    sentences: bool,
    /// Add the deciding sentences to each record; the output then holds note text
    #[arg(long, help_heading = "Output")]
    quotes: bool,
    #[command(flatten)]
    omop: OmopArgs,
    /// The nlp_date of each row [default: today]
    #[arg(long, value_name = "DATE", value_parser = day, help_heading = "OMOP")]
    omop_date: Option<NaiveDate>,
    #[command(flatten)]
    classifier: ClassifierArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum LabelFormat {
    /// One JSON object to a line
    #[value(alias = "json", alias = "ndjson")]
    Jsonl,
    /// A table that is safe to open in a spreadsheet
    Csv,
    /// Rows for the NOTE_NLP table of OMOP CDM 5.4, as CSV
    OmopNoteNlp,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let classifier = args.classifier.load()?;
    let mut input = args.input.open()?;
    let job = input.job(&classifier, args.threads);
    match args.format {
        LabelFormat::Jsonl => write_records(job, OutputFormat::Jsonl, &args)?,
        LabelFormat::Csv => write_records(job, OutputFormat::Csv, &args)?,
        LabelFormat::OmopNoteNlp => write_note_nlp(job, &args)?,
    }
    Ok(input.finish())
}

fn write_records(mut job: Job, format: OutputFormat, args: &Args) -> io::Result<()> {
    let (format, mut out) =
        (QuotingFormat { format, has_quotes: args.quotes }, io::stdout().lock());
    match args.sentences {
        true => format.write_header::<SentenceLabel>(&mut out)?,
        false => format.write_header::<DocumentLabel>(&mut out)?,
    }
    // Each batch ends in a line end, so standard output passes it on at once.
    job.write_labels((format, args.sentences), &mut out)
}

fn write_note_nlp(mut job: Job, args: &Args) -> io::Result<()> {
    let (concepts, day) = (args.omop.concepts(), args.omop_date.unwrap_or_else(today));
    let mut out = io::stdout().lock();
    let mut table = omop::Table::begin(&mut out, NOTE_NLP_COLUMNS, args.omop.omop_first_id)?;
    job.label(
        |note, it| {
            omop::note_nlp(
                (&it.document, &it.sentences),
                args.quotes.then_some(&note.text),
                &concepts,
                day,
            )
        },
        |batch, listener| {
            let mut lines = Vec::new();
            for (rows, place) in batch {
                match rows {
                    Ok(rows) => table.write(&mut lines, rows)?,
                    Err(why) => listener.reject(&place, &why),
                }
            }
            out.write_all(&lines)
        },
    )
}
