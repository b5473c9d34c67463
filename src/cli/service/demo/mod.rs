//! The real pipeline on a broker inside this process.

mod files;
mod story;

use std::process::ExitCode;

use crate::{
    cli::args::{ClassifierArgs, InputArgs},
    pipeline::Sandbox,
};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    classifier: ClassifierArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let classifier = args.classifier.load()?;
    let input = (!args.input.files.is_empty()).then(|| args.input.open()).transpose()?;
    let mut sandbox = Sandbox::start(classifier, super::signals::stop_flag()?)?;
    let shown = match input {
        Some(input) => files::show(&mut sandbox, input),
        None => story::tell(&mut sandbox).map(|()| ExitCode::SUCCESS),
    };
    // If the service failed, its error says more than the show's.
    sandbox.finish().and(shown)
}
