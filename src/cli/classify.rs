use std::{
    io::{self, Write},
    process::ExitCode,
};

use super::args::{ClassifierArgs, InputArgs, OutputArgs, ThreadsArgs};
use crate::{
    classify::Labelled,
    domain::{DocumentLabel, SentenceLabel},
    formats::write::OutputFormat,
};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    threads: ThreadsArgs,
    #[command(flatten)]
    output: OutputArgs,
    /// Write a label for each sentence that bears on smoking, not for each note
    #[arg(long, help_heading = "Output")]
    sentences: bool,
    #[command(flatten)]
    classifier: ClassifierArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let classifier = args.classifier.load()?;
    let mut input = args.input.open()?;
    let format = args.output.format;
    let mut out = io::stdout().lock();
    if args.sentences {
        format.write_header::<SentenceLabel>(&mut out)?;
    } else {
        format.write_header::<DocumentLabel>(&mut out)?;
    }
    // Each batch ends in a line end, so standard output passes it on at once.
    input.fold_batches(
        args.threads.count(),
        |lines: &mut Vec<u8>, row| {
            let labelled = classifier.label(&row.note);
            let written = if args.sentences {
                write_sentences(lines, format, labelled)
            } else {
                format.write(lines, &labelled.document)
            };
            written.expect("memory takes any label");
        },
        |lines| Ok(out.write_all(&lines)?),
    )?;
    Ok(input.finish())
}

fn write_sentences(out: &mut Vec<u8>, format: OutputFormat, labelled: Labelled) -> io::Result<()> {
    let DocumentLabel { patient_id, note_id, .. } = labelled.document;
    labelled.sentences.into_iter().try_for_each(|evidence| {
        let (patient_id, note_id) = (patient_id.clone(), note_id.clone());
        format.write(out, &SentenceLabel { patient_id, note_id, evidence })
    })
}
