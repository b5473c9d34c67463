use std::{
    io::{self, BufWriter, Write},
    process::ExitCode,
};

use super::args::InputArgs;
use crate::cohort::Retractions;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (mut input, mut out) = (args.input.open()?, BufWriter::new(io::stdout().lock()));
    let mut retractions = Retractions::default();
    while let Some((notes, _)) = input.next_plain(&mut retractions) {
        for note in notes {
            serde_json::to_writer(&mut out, &note)?;
            writeln!(out)?;
        }
    }
    out.flush()?;
    Ok(input.finish())
}
