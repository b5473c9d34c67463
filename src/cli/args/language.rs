use std::path::PathBuf;

use crate::lexicon::Lexicon;

/// What turns text into features, for the commands that train.
#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Classifier")]
pub struct LanguageArgs {
    /// Language of the texts: en, sv, or one that --lexicon defines
    #[arg(long, default_value = "en")]
    pub language: String,
    /// Directory of a site's own rules; give the same one wherever the model is used
    #[arg(long, value_name = "DIR")]
    pub lexicon: Option<PathBuf>,
}

impl LanguageArgs {
    pub fn lexicon(&self) -> anyhow::Result<Lexicon> {
        Lexicon::load(&self.language, self.lexicon.as_deref())
    }
}
