//! From a note to its labels: keyword gate, context and negation, the SVM, then the document rule.

mod claim;
mod clause;
mod context;
mod document;
mod explanation;
mod features;
mod field;
mod history;
mod reading;
mod statement;

use std::path::PathBuf;

use anyhow::{Context, ensure};
pub use document::Labelled;
pub use explanation::{ExplainedSentence, Explanation};
use reading::{Reader, Reading};
use sha2::{Digest, Sha256};

use crate::{
    domain::{Label, Note},
    lexicon::{Lexicon, Rule},
    model::Model,
};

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

pub struct Classifier {
    lexicon: Lexicon,
    model: Model,
    /// The sentence model is a site's own, and may know words that no lexicon does.
    has_site_vocabulary: bool,
    quit_months: u32,
    id: String,
}

impl Classifier {
    pub fn load(settings: &Settings) -> anyhow::Result<Self> {
        let lexicon = Lexicon::load(&settings.language, settings.lexicon.as_deref())?;
        let model = Model::load(&settings.language, settings.model.as_deref())?;
        let has_site_vocabulary = settings.model.is_some()
            && model.sentence != Model::load(&settings.language, None)?.sentence;
        let quit_months = settings.quit_months.unwrap_or(lexicon.quit_months);
        let hash = Sha256::new()
            .chain_update(env!("CARGO_PKG_VERSION"))
            .chain_update(lexicon.fingerprint())
            .chain_update(model.fingerprint())
            .chain_update(quit_months.to_be_bytes())
            .finalize();
        let id = format!(
            "{}-{:02x}{:02x}{:02x}{:02x}",
            lexicon.language, hash[0], hash[1], hash[2], hash[3]
        );
        let classifier = Self { lexicon, model, has_site_vocabulary, quit_months, id };
        for rule in classifier.lexicon.rules().iter().filter(|rule| rule.from_site) {
            classifier.check_example(rule).with_context(|| rule.origin())?;
        }
        Ok(classifier)
    }

    /// Identifies the lexicon, model and settings.
    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn lexicon(&self) -> &Lexicon {
        &self.lexicon
    }

    /// Fails unless the rule's example uses the rule and gets the rule's label.
    pub fn check_example(&self, rule: &Rule) -> anyhow::Result<()> {
        let phrases = self.lexicon.terms(&rule.example, 0..rule.example.len());
        let is_used = phrases
            .iter()
            .flat_map(|term| self.lexicon.rules_of(term))
            .any(|used| used.id == rule.id);
        ensure!(
            is_used,
            "none of its phrases is in its example, or a longer phrase hides it there"
        );
        let label = Reader { quit_months: 0, ..self.reader() }.label(&Note::of_text(&rule.example));
        ensure!(
            rule.label.is_none_or(|expected| expected == label),
            "its example is labelled {label}, which is not its `label`"
        );
        Ok(())
    }

    pub fn label(&self, note: &Note) -> Labelled {
        self.assess(note, false).0
    }

    pub fn explain(&self, note: &Note) -> Explanation {
        let (labelled, sentences, scores) = self.assess(note, true);
        Explanation { document: labelled.document, sentences, scores }
    }

    /// The label that the lexicon alone gives, with no model: the rule-only baseline.
    pub fn label_by_rules(&self, note: &Note) -> Label {
        match (Reader { model: None, ..self.reader() }).label(note) {
            // Fields have no such class: a history with no end is taken as current.
            Label::Smoker if note.field.is_some() => Label::CurrentSmoker,
            label => label,
        }
    }

    fn reader(&self) -> Reader<'_> {
        Reader {
            lexicon: &self.lexicon,
            model: self.model.sentence.as_ref(),
            has_site_vocabulary: self.has_site_vocabulary,
            quit_months: self.quit_months,
        }
    }

    /// Cues and features, which only people read, come only `in_detail`.
    fn assess(&self, note: &Note, in_detail: bool) -> (Labelled, Vec<ExplainedSentence>, [f64; 5]) {
        let mut labelled = Labelled::unknown(note, &self.id);
        let terms = if note.deleted { Vec::new() } else { reading::terms(&self.lexicon, note) };
        if terms.is_empty() {
            return (labelled, Vec::new(), explanation::certain(Label::Unknown));
        }
        let field_model = self.model.field.as_ref().filter(|_| note.field.is_some());
        let reader =
            if field_model.is_some() { Reader::rules_only(&self.lexicon) } else { self.reader() };
        let reading: Reading = reader.read(note, &terms);
        let is_recent_quit = reading.is_recent_quit(self.quit_months);
        let (sentences, scores) = match field_model {
            Some(model) => {
                let words = field::words_of(&self.lexicon, note, &terms, &reading);
                explanation::field(model, &words, note, &reading, is_recent_quit, in_detail)
            }
            None => explanation::sentences(reader, note.text.expose(), &reading, in_detail),
        };
        labelled.fill(note, reading, &sentences, is_recent_quit);
        (labelled, sentences, scores)
    }
}

/// The words of a form field as the field model sees them, before they become n-grams.
pub fn field_words(lexicon: &Lexicon, note: &Note) -> Vec<String> {
    let terms = reading::terms(lexicon, note);
    field::words_of(lexicon, note, &terms, &Reader::rules_only(lexicon).read(note, &terms))
}

/// The sentence model's distinct features for a training row; none if no keyword in it may be the patient's smoking.
pub fn sentence_features(lexicon: &Lexicon, note: &Note) -> Option<Vec<String>> {
    let terms = reading::terms(lexicon, note);
    let reading = Reader::rules_only(lexicon).read(note, &terms);
    let own = reading
        .statements
        .iter()
        .filter(|statement| statement.is_own_smoking() || statement.is_unread());
    let features = features::features(
        lexicon,
        note.text.expose(),
        own.flat_map(|statement| statement.clause.terms),
    );
    (!features.is_empty()).then_some(features)
}
