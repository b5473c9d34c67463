use std::path::PathBuf;

use super::{InputArgs, LabelledArgs};
use crate::{learn::cases::Sheet, lexicon::Lexicon};

/// The rows to train on, and what turns their text into features.
#[derive(clap::Args, Clone, Debug)]
pub struct TrainingArgs {
    #[command(flatten)]
    pub labelled: LabelledArgs,
    /// The column that says how often each training text occurred [default: rows are counted]
    #[arg(long, value_name = "COLUMN", help_heading = "Labels")]
    frequency: Option<String>,
    /// Language of the texts: en, sv, or one that --lexicon defines
    #[arg(long, default_value = "en", help_heading = "Classifier")]
    pub language: String,
    /// Directory of a site's own rules; give the same one wherever the model is used
    #[arg(long, value_name = "DIR", help_heading = "Classifier")]
    pub lexicon: Option<PathBuf>,
    #[command(flatten)]
    pub input: InputArgs,
}

impl TrainingArgs {
    pub fn sheet(&self) -> Sheet {
        Sheet { count: self.frequency.clone(), ..self.labelled.sheet() }
    }

    pub fn load_lexicon(&self) -> anyhow::Result<Lexicon> {
        Lexicon::load(&self.language, self.lexicon.as_deref())
    }
}
