//! Puts a classifier together from its settings.

use std::{path::PathBuf, sync::Arc};

use sha2::{Digest, Sha256};

use super::{Classifier, site::LearntKeywords};
use crate::{
    domain::{Label, Note},
    lexicon::{Lexicon, LexiconError, Rule},
    model::{Model, ModelError},
    network::{self, Network},
};

/// A digest of the network and of the source that turns a note into labels. `build.rs` works it out.
const CODE: &str = env!("READER_DIGEST");

/// What selects a classifier.
#[derive(Clone, Debug)]
pub struct Settings {
    pub language: String,
    /// Defaults by language.
    pub quit_months: Option<u32>,
    pub lexicon: Option<PathBuf>,
    pub model: Option<PathBuf>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { language: "en".to_owned(), quit_months: None, lexicon: None, model: None }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error(transparent)]
    Lexicon(#[from] LexiconError),
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error("{rule}: none of its phrases is in its example, or a longer phrase hides it there")]
    ExampleUnused { rule: String },
    #[error("{rule}: its example is labelled {found}, which is not its `label`")]
    ExampleMislabelled { rule: String, found: Label },
    #[error("the model has more keywords than can be searched for; train it again")]
    TooManyKeywords,
}

impl Classifier {
    pub fn load(settings: &Settings) -> Result<Self, LoadError> {
        let lexicon = Lexicon::load(&settings.language, settings.lexicon.as_deref())?;
        let shipped = Model::shipped(&settings.language)?;
        let mut classifier = Self::new(lexicon, shipped, settings.quit_months)?;
        if let Some(path) = &settings.model {
            classifier = classifier.with_site(Model::read_for(&settings.language, path)?)?;
        }
        for rule in classifier.lexicon.rules().iter().filter(|rule| rule.from_site) {
            classifier.check_example(rule)?;
        }
        Ok(classifier)
    }

    /// The network is used if `model` can weigh it and `lexicon` builds on the shipped one.
    pub fn new(
        lexicon: Lexicon,
        mut model: Model,
        quit_months: Option<u32>,
    ) -> Result<Self, LoadError> {
        if lexicon.is_standalone {
            (model.decision, model.sentence_confidence) = (None, None);
        }
        let network = model.decision.as_ref().map(|_| &*network::SHIPPED);
        let quit_months = quit_months.unwrap_or(lexicon.quit_months);
        Self::assemble(Arc::new(lexicon), model, network, false, quit_months)
    }

    /// This classifier with a site's model on top.
    pub fn with_site(&self, site: Model) -> Result<Self, LoadError> {
        let tense_is_sites = site.sentence.is_some() && site.sentence != self.model.sentence;
        let model = site.over(&self.model);
        Self::assemble(self.lexicon.clone(), model, self.network, tense_is_sites, self.quit_months)
    }

    fn assemble(
        lexicon: Arc<Lexicon>,
        model: Model,
        network: Option<&'static Network>,
        tense_is_sites: bool,
        quit_months: u32,
    ) -> Result<Self, LoadError> {
        let hash = Sha256::new()
            .chain_update(CODE)
            .chain_update(lexicon.fingerprint())
            .chain_update(model.fingerprint())
            .chain_update(quit_months.to_be_bytes())
            .finalize();
        let [a, b, c, d, ..]: [u8; 32] = hash.into();
        let id = format!("{}-{a:02x}{b:02x}{c:02x}{d:02x}", lexicon.language);
        let learnt_keywords =
            LearntKeywords::new(&model.keywords).map_err(|_| LoadError::TooManyKeywords)?;
        Ok(Self { lexicon, model, network, learnt_keywords, tense_is_sites, quit_months, id })
    }

    /// Whether the model records another lexicon than the one in use.
    pub fn has_other_lexicon(&self) -> bool {
        self.model.lexicon.as_ref().is_some_and(|fitted| fitted != self.lexicon.fingerprint())
    }

    /// Fails unless the rule's example uses the rule, and the cascade or the whole classifier gives it the rule's label.
    pub fn check_example(&self, rule: &Rule) -> Result<(), LoadError> {
        let phrases = self.lexicon.terms(&rule.example, 0..rule.example.len());
        if !phrases
            .iter()
            .flat_map(|term| self.lexicon.rules_of(term))
            .any(|used| used.id == rule.id)
        {
            return Err(LoadError::ExampleUnused { rule: rule.origin() });
        }
        let note = Note::of_text(&rule.example);
        let excerpt = self.excerpt(&note);
        let assessment = self.assess(&note, &excerpt, drop);
        let found = assessment.label();
        match rule.label.is_none_or(|label| [found, assessment.reading.label()].contains(&label)) {
            true => Ok(()),
            false => Err(LoadError::ExampleMislabelled { rule: rule.origin(), found }),
        }
    }
}
