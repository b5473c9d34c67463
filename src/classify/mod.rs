//! From a note to its labels: keyword gate, context and negation, the SVM, then the document rule.

mod claim;
mod clause;
mod explanation;
mod features;
mod field;
mod mention;
mod negation;
mod pack_years;
mod quit_time;
mod reading;
mod resolve;
mod section;
mod statement;
mod subject;
mod thread;

use std::path::PathBuf;

use anyhow::{Context, ensure};
use claim::Claim;
pub use explanation::{ExplainedSentence, Explanation};
use reading::Reading;
use sha2::{Digest, Sha256};

use crate::{
    domain::{DocumentLabel, Evidence, Label, Note},
    lexicon::{Lexicon, Rule},
    model::{Model, ngrams},
    text::{CodePoints, Term},
};

/// Keeps a document label small, however many sentences the note has.
const MOST_EVIDENCE: usize = 3;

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

pub struct Classifier {
    lexicon: Lexicon,
    model: Model,
    quit_months: u32,
    id: String,
}

impl Classifier {
    pub fn load(settings: &Settings) -> anyhow::Result<Self> {
        let lexicon = Lexicon::load(&settings.language, settings.lexicon.as_deref())?;
        let model = Model::load(&settings.language, settings.model.as_deref())?;
        let quit_months = settings.quit_months.unwrap_or(lexicon.quit_months);
        let hash = Sha256::new()
            .chain_update(env!("CARGO_PKG_VERSION"))
            .chain_update(lexicon.fingerprint())
            .chain_update(model.fingerprint())
            .chain_update(quit_months.to_be_bytes())
            .finalize();
        let id = format!(
            "{}-{:08x}",
            lexicon.language,
            u32::from_be_bytes([hash[0], hash[1], hash[2], hash[3]])
        );
        let classifier = Self { lexicon, model, quit_months, id };
        classifier
            .lexicon
            .rules()
            .iter()
            .filter(|rule| rule.from_site)
            .try_for_each(|rule| classifier.check_example(rule))?;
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
        let check = || {
            let phrases = self.lexicon.terms(&rule.example, 0..rule.example.len());
            let is_used = phrases
                .iter()
                .any(|term| self.lexicon.rules_of(term).any(|used| used.id == rule.id));
            ensure!(
                is_used,
                "none of its phrases is in its example, or a longer phrase hides it there"
            );
            let note = Note::of_text(&rule.example);
            let terms = reading::terms(&self.lexicon, &note);
            let label =
                Reading::new(&self.lexicon, self.model.sentence.as_ref(), &note, &terms, 0).label();
            ensure!(
                rule.label.is_none_or(|expected| expected == label),
                "its example is labelled {label}, which is not its `label`"
            );
            Ok(())
        };
        check().with_context(|| rule.origin())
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
        let terms = reading::terms(&self.lexicon, note);
        let label = Reading::new(&self.lexicon, None, note, &terms, self.quit_months).label();
        field_fallback(note, label)
    }

    fn assess(&self, note: &Note, in_detail: bool) -> (Labelled, Vec<ExplainedSentence>, [f64; 5]) {
        let mut document = DocumentLabel {
            patient_id: note.patient_id.clone(),
            note_id: note.note_id.clone(),
            date: note.date,
            version: note.version,
            deleted: note.deleted,
            classifier: self.id.clone(),
            ..DocumentLabel::default()
        };
        let terms = if note.deleted { Vec::new() } else { reading::terms(&self.lexicon, note) };
        if terms.is_empty() {
            return (
                Labelled { document, sentences: Vec::new() },
                Vec::new(),
                explanation::certain(Label::Unknown),
            );
        }
        let model = self.model.sentence.as_ref().filter(|_| note.field.is_none());
        let reading = Reading::new(
            &self.lexicon,
            model,
            note,
            &terms,
            if note.field.is_some() { 0 } else { self.quit_months },
        );
        let (explained, scores) = match note.field {
            Some(_) => self.field_sentence(note, &terms, &reading, in_detail),
            None => explanation::sentences(
                &self.lexicon,
                model,
                note.text.expose(),
                &reading,
                in_detail,
            ),
        };
        document.label =
            crate::domain::document_rule(explained.iter().map(|sentence| sentence.label));
        document.never = document.label == Label::NonSmoker && reading.resolution.never;
        if document.label.has_smoked() {
            let has_quit =
                document.label == Label::PastSmoker || reading.is_recent_quit(self.quit_months);
            document.recently_quit = has_quit && document.label == Label::CurrentSmoker;
            document.quit_date =
                reading.resolution.quit.filter(|_| has_quit).and_then(|when| when.date(note.date));
            document.pack_years = reading.pack_years(document.label);
        }
        let mut offsets = CodePoints::new(note.text.expose());
        let sentences: Vec<Evidence> = explained
            .iter()
            .map(|sentence| Evidence {
                start: offsets.at(sentence.span.start),
                end: offsets.at(sentence.span.end),
                label: sentence.label,
                rule: sentence.rule.clone(),
            })
            .collect();
        let deciding = sentences.iter().filter(|sentence| {
            sentence.label == document.label && sentence.label != Label::Unknown
        });
        document.evidence = deciding.take(MOST_EVIDENCE).cloned().collect();
        document.other_products = reading.other_products;
        (Labelled { document, sentences }, explained, scores)
    }

    /// A field is one sentence, labelled by the field model and then by `--quit-months`.
    fn field_sentence(
        &self,
        note: &Note,
        terms: &[Term],
        reading: &Reading,
        in_detail: bool,
    ) -> (Vec<ExplainedSentence>, [f64; 5]) {
        let Some(model) = &self.model.field else {
            return explanation::sentences(
                &self.lexicon,
                None,
                note.text.expose(),
                reading,
                in_detail,
            );
        };
        let features = ngrams(&field::words_of(&self.lexicon, note, terms, reading));
        let scores = model.scores(&features);
        let label = match scores.best() {
            Label::PastSmoker if reading.is_recent_quit(self.quit_months) => Label::CurrentSmoker,
            label => label,
        };
        let sentence = ExplainedSentence {
            span: 0..note.text.expose().len(),
            label,
            rule: "model.field".to_owned(),
            cues: if in_detail { explanation::cues(&reading.statements) } else { Vec::new() },
            features: if in_detail {
                model.top_features(&features, scores.best(), explanation::TOP_FEATURES)
            } else {
                Vec::new()
            },
        };
        (Vec::from_iter((label != Label::Unknown || in_detail).then_some(sentence)), scores.0)
    }
}

/// Fields have no `smoker` class: a history with no end is taken as current.
fn field_fallback(note: &Note, label: Label) -> Label {
    if note.field.is_some() && label == Label::Smoker { Label::CurrentSmoker } else { label }
}

/// The words of a form field as the field model sees them, before they become n-grams.
pub fn field_words(lexicon: &Lexicon, note: &Note) -> Vec<String> {
    let terms = reading::terms(lexicon, note);
    field::words_of(lexicon, note, &terms, &Reading::new(lexicon, None, note, &terms, 0))
}

/// The sentence model's distinct features for a training row, or none if it is not about the patient's smoking.
pub fn sentence_features(lexicon: &Lexicon, note: &Note) -> Option<Vec<String>> {
    let terms = reading::terms(lexicon, note);
    let reading = Reading::new(lexicon, None, note, &terms, 0);
    let own = reading
        .statements
        .iter()
        .filter(|statement| !matches!(statement.claim, Claim::Aside | Claim::Denies));
    Some(features::features(
        lexicon,
        note.text.expose(),
        own.flat_map(|statement| statement.clause.terms),
    ))
    .filter(|features| !features.is_empty())
}
