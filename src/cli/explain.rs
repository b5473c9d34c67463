use std::process::ExitCode;

use super::args::ClassifierArgs;
use crate::domain::Note;

#[derive(clap::Args)]
pub struct Args {
    /// The text to label
    text: String,
    #[command(flatten)]
    classifier: ClassifierArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let explanation = args.classifier.load()?.explain(&Note::of_text(&args.text));
    println!("{}", explanation.document.label);
    Ok(ExitCode::SUCCESS)
}
