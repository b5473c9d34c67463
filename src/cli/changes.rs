use std::{path::PathBuf, process::ExitCode};

use anyhow::{Result, ensure};

use super::{
    args::{ClassifierArgs, InputArgs, ThreadsArgs},
    change_list::ChangeListArgs,
};
use crate::{cohort::LabelledRow, ledger::Backlog};

#[derive(clap::Args)]
#[command(
    after_help = "--model, --lexicon and --quit-months give the new classifier. The old one \
    is the shipped one, but for the --old options."
)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    threads: ThreadsArgs,
    #[command(flatten)]
    classifier: ClassifierArgs,
    /// The model in use until now
    #[arg(long, value_name = "PATH", help_heading = "Classifier")]
    old_model: Option<PathBuf>,
    /// The site's rules in use until now
    #[arg(long, value_name = "DIR", help_heading = "Classifier")]
    old_lexicon: Option<PathBuf>,
    /// The --quit-months in use until now
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=1200))]
    #[arg(help_heading = "Classifier")]
    old_quit_months: Option<u32>,
    #[command(flatten)]
    list: ChangeListArgs,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let old = ClassifierArgs {
        language: args.classifier.language.clone(),
        quit_months: args.old_quit_months,
        lexicon: args.old_lexicon,
        model: args.old_model,
    };
    let (old, new) = (old.load()?, args.classifier.load()?);
    ensure!(
        old.id() != new.id(),
        "the two classifiers are the same; give the new one with --model or --lexicon, and the one \
         in use with --old-model or --old-lexicon"
    );
    let mut input = args.input.open()?;
    let list = args.list.read(&args.input.options(), &mut input.rejected)?;
    let mut before = Backlog::default();
    let after = input.job(&new, args.threads).count_with(
        |_, row| LabelledRow::new(&old, &row.note),
        |row, number| {
            row.count(number, |id, event| before.add(id, event));
            Ok(())
        },
    )?;
    // Merges and erasures are the same on both sides, and so are the patients.
    let pairs = before.into_charts().into_iter().zip(after.into_charts());
    list.print(pairs.filter_map(|((id, old), (_, new))| {
        list.between(&id, [Some(&old.open(&id)), Some(&new.open(&id))])
    }))?;
    Ok(input.finish())
}
