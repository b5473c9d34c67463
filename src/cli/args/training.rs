use std::path::PathBuf;

use super::{InputArgs, LabelledArgs};
use crate::{
    classify::{Classifier, Settings},
    learn::cases::Sheet,
};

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
    language: String,
    /// Directory of a site's own rules; give the same one wherever the model is used
    #[arg(long, value_name = "DIR", help_heading = "Classifier")]
    lexicon: Option<PathBuf>,
    #[command(flatten)]
    pub input: InputArgs,
}

impl TrainingArgs {
    pub fn sheet(&self) -> anyhow::Result<Option<Sheet>> {
        let sheet = self.labelled.sheet(self.frequency.is_some())?;
        Ok(sheet.map(|sheet| Sheet { count: self.frequency.clone(), ..sheet }))
    }

    /// The classifier with no site's model.
    pub fn load(&self, quit_months: Option<u32>) -> anyhow::Result<Classifier> {
        let (language, lexicon) = (self.language.clone(), self.lexicon.clone());
        Ok(Classifier::load(&Settings { language, quit_months, lexicon, model: None })?)
    }
}
