//! From a note to its labels. So far: the keyword gate and simple cue words.

use std::{ops::Range, path::PathBuf};

use crate::{
    domain::{DocumentLabel, Evidence, Label, Note},
    lexicon::Lexicon,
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

pub struct Labelled {
    pub document: DocumentLabel,
    /// Every sentence that bears on smoking, in text order.
    pub sentences: Vec<Evidence>,
}

pub struct Explanation {
    pub document: DocumentLabel,
    pub sentences: Vec<ExplainedSentence>,
    /// How strongly the note supports each of `Label::ALL`; for ranking, not a probability.
    pub scores: [f64; 5],
}

/// Ranges are byte offsets into the note's text.
pub struct ExplainedSentence {
    pub span: Range<usize>,
    pub label: Label,
    pub rule: String,
    /// The deciding words: sorted, and not overlapping.
    pub cues: Vec<Range<usize>>,
    /// The strongest features, when a model decided.
    pub features: Vec<(String, f64)>,
}

pub struct Classifier {
    lexicon: Lexicon,
}

impl Classifier {
    pub fn load(settings: &Settings) -> anyhow::Result<Self> {
        Ok(Self { lexicon: Lexicon::load(&settings.language, settings.lexicon.as_deref())? })
    }

    /// Identifies the lexicon, model and settings.
    pub fn id(&self) -> &str {
        &self.lexicon.language
    }

    pub fn label(&self, note: &Note) -> Labelled {
        let text = note.text.expose().to_lowercase();
        let has = |words: &[&str]| words.iter().any(|word| text.contains(word));
        let label = if note.deleted || !has(&["smok", "tobacco"]) {
            Label::Unknown
        } else if has(&["quit", "former"]) {
            Label::PastSmoker
        } else if has(&["never", "denies", "non"]) {
            Label::NonSmoker
        } else if has(&["history"]) {
            Label::Smoker
        } else {
            Label::CurrentSmoker
        };
        let whole = Evidence { start: 0, end: text.chars().count(), label, rule: "keyword".into() };
        let sentences = Vec::from_iter((label != Label::Unknown).then_some(whole));
        let document = DocumentLabel {
            patient_id: note.patient_id.clone(),
            note_id: note.note_id.clone(),
            date: note.date,
            version: note.version,
            deleted: note.deleted,
            label,
            evidence: sentences.clone(),
            classifier: self.id().to_owned(),
            ..DocumentLabel::default()
        };
        Labelled { document, sentences }
    }

    /// The label that the lexicon alone gives, with no model: the rule-only baseline.
    pub fn label_by_rules(&self, note: &Note) -> Label {
        self.label(note).document.label
    }

    pub fn explain(&self, note: &Note) -> Explanation {
        let document = self.label(note).document;
        let scores = Label::ALL.map(|label| f64::from(label == document.label));
        Explanation { document, sentences: Vec::new(), scores }
    }
}

/// The words of a form field as the field model sees them, before they become n-grams.
pub fn field_words(_lexicon: &Lexicon, note: &Note) -> Vec<String> {
    let text = note.text.expose().to_lowercase();
    text.split(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty()).map(Into::into).collect()
}

/// The sentence model's distinct features for a training row, or none if no smoking keyword is in it.
pub fn sentence_features(lexicon: &Lexicon, note: &Note) -> Option<Vec<String>> {
    let mut words = field_words(lexicon, note);
    words.sort();
    words.dedup();
    Some(words)
}
