use std::{
    io::{self, Write},
    mem,
    process::ExitCode,
};

use super::args::{ClassifierArgs, InputArgs, OutputArgs, ThreadsArgs};
use crate::{
    cohort::Retractions,
    domain::{DocumentLabel, Evidence, Note, SentenceLabel},
    formats::{Place, Quote, Row},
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

#[derive(Default)]
struct Batch {
    lines: Vec<u8>,
    /// Notes that may retract earlier ones, each with where its own lines end.
    with_handles: Vec<(usize, Note, Place)>,
}

/// Cuts sentences out of a note by their code points, in the order of the text.
struct Quoter<'a> {
    rest: &'a str,
    passed: usize,
}

impl Quoter<'_> {
    fn quote(&mut self, evidence: &Evidence) -> Quote {
        let byte = |text: &str, chars| text.char_indices().nth(chars).map_or(text.len(), |it| it.0);
        self.rest = &self.rest[byte(self.rest, evidence.start - self.passed)..];
        self.passed = evidence.start;
        Quote {
            note_id: None,
            text: self.rest[..byte(self.rest, evidence.end - evidence.start)].into(),
        }
    }
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let classifier = args.classifier.load()?;
    let mut input = args.input.open()?;
    let format = args.output.format();
    let mut out = io::stdout().lock();
    if args.sentences {
        format.write_header::<SentenceLabel>(&mut out)?;
    } else {
        format.write_header::<DocumentLabel>(&mut out)?;
    }
    let write = |lines: &mut Vec<u8>, note: &Note| {
        let labelled = classifier.label(note);
        let mut quoter = Quoter { rest: note.text.expose(), passed: 0 };
        let written = if args.sentences {
            labelled.sentence_labels().try_for_each(|label| {
                format.write(lines, &label, || Ok(vec![quoter.quote(&label.evidence)]))
            })
        } else {
            let evidence = labelled.document.evidence.iter();
            format.write(lines, &labelled.document, || {
                Ok(evidence.map(|it| quoter.quote(it)).collect())
            })
        };
        written.expect("memory takes any label");
    };
    let mut retractions = Retractions::default();
    input.fold_batches(
        args.threads.count(),
        |Batch { lines, with_handles }, Row { note, place, .. }| {
            if !note.is_only_an_event() {
                write(lines, &note);
            }
            if !note.handles.is_empty() {
                with_handles.push((lines.len(), Note { text: "".into(), ..note }, place));
            }
        },
        |Batch { lines, with_handles }, rejected| {
            let (mut all, mut copied) = (Vec::new(), 0);
            for (end, note, place) in with_handles {
                let (retracted, notice) = retractions.caused_by(&note);
                notice
                    .into_iter()
                    .for_each(|notice| rejected.report(format_args!("{place}: {notice}")));
                all.extend(&lines[mem::replace(&mut copied, end)..end]);
                retracted.iter().for_each(|note| write(&mut all, note));
            }
            // Each batch ends in a line end, so standard output passes it on at once.
            Ok(out.write_all(&all).and_then(|()| out.write_all(&lines[copied..]))?)
        },
    )?;
    Ok(input.finish())
}
