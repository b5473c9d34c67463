use std::path::PathBuf;

use crate::classify::{Classifier, Settings};

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Classifier")]
pub struct ClassifierArgs {
    /// Language of the notes: en, sv, or one that --lexicon defines
    #[arg(long, default_value = "en")]
    pub language: String,
    /// A quit counts as past after this many months [default: 12 for en, 0 for sv]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=1200))]
    pub quit_months: Option<u32>,
    /// Directory of a site's own rules, applied on top of the shipped ones
    #[arg(long, value_name = "DIR")]
    pub lexicon: Option<PathBuf>,
    /// Model file written by `train`, which adds to the shipped model
    #[arg(long, value_name = "PATH")]
    pub model: Option<PathBuf>,
}

impl ClassifierArgs {
    pub fn load(&self) -> anyhow::Result<Classifier> {
        let classifier = Classifier::load(&Settings {
            language: self.language.clone(),
            quit_months: self.quit_months,
            lexicon: self.lexicon.clone(),
            model: self.model.clone(),
        })?;
        if self.model.is_some() && classifier.has_other_lexicon() {
            tracing::warn!(
                "the model was trained with another lexicon; give the --lexicon that it was \
                 trained with, or train it again"
            );
        }
        Ok(classifier)
    }
}
