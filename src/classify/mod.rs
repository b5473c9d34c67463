//! From a note to its labels. The cascade and the network each read it, and an SVM decides between them.

mod assessment;
mod dating;
mod decision;
mod details;
mod document;
mod excerpt;
mod explanation;
mod field;
mod figures;
mod load;
mod occasions;
mod paper_features;
mod prior;
mod reading;
mod site;
mod training_views;
mod unnamed_quit;
mod verdict;
mod whole_note;

use std::sync::Arc;

use assessment::Assessment;
pub use document::Labelled;
use document::Publisher;
use excerpt::Excerpt;
pub use explanation::{ExplainedFinding, ExplainedSentence, Explanation};
pub use load::{LoadError, Settings};
use reading::{Cascade, Reading, Sentence};
use site::LearntKeywords;
pub use training_views::{Candidate, ScoredTerm, field_words, sentence_features};
use verdict::{Scorer, Verdict};

use crate::{
    domain::{Label, Note},
    lexicon::Lexicon,
    model::{Linear, Model, ngrams},
    network::{Network, Probabilities},
    rules::{Basis, Claim},
};

pub struct Classifier {
    lexicon: Arc<Lexicon>,
    model: Model,
    /// None for a language, or a lexicon, that it was not trained on.
    network: Option<&'static Network>,
    learnt_keywords: LearntKeywords,
    tense_is_sites: bool,
    quit_months: u32,
    id: String,
}

impl Classifier {
    /// Identifies the code, lexicon, models and settings.
    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn quit_months(&self) -> u32 {
        self.quit_months
    }

    pub fn lexicon(&self) -> &Lexicon {
        &self.lexicon
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    pub fn label(&self, note: &Note) -> Labelled {
        self.label_by(self.publisher(note), note)
    }

    /// Also reads the details that a patient's history needs.
    pub fn label_in_detail(&self, note: &Note) -> Labelled {
        let mut labelled =
            self.label_by(Publisher { wants_details: true, ..self.publisher(note) }, note);
        if !note.deleted {
            details::add_context(&self.lexicon, note, &mut labelled);
        }
        labelled
    }

    fn label_by(&self, publisher: Publisher, note: &Note) -> Labelled {
        let excerpt = self.excerpt(note);
        // Most notes have no keyword, and end here.
        if excerpt.terms.is_empty() {
            let confidence = publisher.confidence(verdict::support(&[], Label::Unknown));
            return Labelled::unknown(note, &self.id, confidence);
        }
        publisher.publish(note, &self.assess(note, &excerpt, drop))
    }

    /// The label that the lexicon alone gives, with no model: the rule-only baseline.
    pub fn label_by_rules(&self, note: &Note) -> Label {
        let excerpt = self.excerpt_with_hints(note, Vec::new());
        let reading = Cascade::rules_only(&self.lexicon).read(note, &excerpt);
        let sentences = reading.sentences();
        let verdicts = sentences.iter().map(|it| Verdict::of_cascade(it.label)).collect();
        let assessment = Assessment { reading, sentences, verdicts };
        let publisher = Publisher { has_networks: false, ..self.publisher(note) };
        match publisher.publish(note, &assessment).document.label {
            // Fields have no such class: a history with no end is taken as current.
            Label::Smoker if note.field.is_some() => Label::CurrentSmoker,
            label => label,
        }
    }

    fn excerpt(&self, note: &Note) -> Excerpt {
        let hints = self.network.map(|_| self.lexicon.hints(note.text.expose()));
        self.excerpt_with_hints(note, hints.unwrap_or_default())
    }

    /// The hints are read only in a note of which the rules can tell nothing.
    fn excerpt_with_hints(&self, note: &Note, hints: Vec<usize>) -> Excerpt {
        if note.deleted {
            return Excerpt::default();
        }
        let learnt = self.learnt_keywords.find(note.text.expose());
        let excerpt = Excerpt::new(&self.lexicon, note, learnt, Vec::new());
        let is_told = || self.cascade().read(note, &excerpt).label() != Label::Unknown;
        if hints.is_empty() || note.field.is_some() || is_told() {
            return excerpt;
        }
        Excerpt::new(&self.lexicon, note, excerpt.learnt, hints)
    }

    fn publisher(&self, note: &Note) -> Publisher<'_> {
        Publisher {
            lexicon: &self.lexicon,
            classifier: &self.id,
            calibration: self.model.calibration(note).filter(|_| !note.deleted),
            quit_months: self.quit_months,
            has_networks: self.network.is_some(),
            wants_details: false,
        }
    }

    fn cascade(&self) -> Cascade<'_> {
        let tense = self.model.sentence.as_ref();
        Cascade { lexicon: &self.lexicon, tense, tense_is_sites: self.tense_is_sites }
    }

    /// `show` is given each sentence's features in turn. Kept for a long note, they would take a gigabyte.
    fn assess<'a>(
        &self,
        note: &Note,
        excerpt: &'a Excerpt,
        show: impl FnMut(Vec<String>),
    ) -> Assessment<'a> {
        let field_model =
            self.model.field.as_ref().filter(|_| note.field.is_some() && !excerpt.terms.is_empty());
        let mut assessment = match field_model {
            Some(model) => self.assess_field(model, note, excerpt, show),
            None => self.assess_sentences(note, excerpt, show),
        };
        if let Some(added) = self.model.added(note) {
            let Assessment { reading, sentences, verdicts } = &mut assessment;
            for (sentence, verdict) in sentences.iter().zip(verdicts) {
                let features = site::features(&self.lexicon, note.text.expose(), reading, sentence);
                verdict.scores = verdict.scores + added.scores(&features);
            }
        }
        assessment
    }

    /// A form field is one sentence, which the SVM of Caccamisi et al. labels.
    fn assess_field<'a>(
        &self,
        model: &Linear,
        note: &Note,
        excerpt: &'a Excerpt,
        mut show: impl FnMut(Vec<String>),
    ) -> Assessment<'a> {
        let reading = Cascade::rules_only(&self.lexicon).read(note, excerpt);
        let features = ngrams(&field::words_of(&self.lexicon, note, &reading));
        let scores = model.scores(&features);
        show(features);
        let sentences = vec![reading.sentence(0..excerpt.terms.len())];
        Assessment { reading, sentences, verdicts: vec![Verdict::new(Scorer::Field, scores)] }
    }

    fn assess_sentences<'a>(
        &self,
        note: &Note,
        excerpt: &'a Excerpt,
        mut show: impl FnMut(Vec<String>),
    ) -> Assessment<'a> {
        let reading = self.cascade().read(note, excerpt);
        let sentences = reading.sentences();
        let mention_scores = self.network.map_or(Vec::new(), |network| {
            let number = |name: &str| network.feature(name);
            let inputs =
                decision::network_inputs(&self.lexicon, note, &reading, &sentences, number);
            network.probabilities(&inputs).into_iter().map(Probabilities).collect()
        });
        let (mut mention_scores, whole) = (mention_scores.iter(), reading.label());
        let model = self.model.decision.as_ref().filter(|_| self.network.is_some());
        let decide = |sentence: &Sentence| {
            let network =
                Probabilities::of_highest(mention_scores.by_ref().take(sentence.mentions.len()));
            let is_undisputed = sentence.mentions.is_empty()
                || reading.is_planned_quit(sentence)
                || reading.is_only_of_cannabis(sentence)
                || self.is_sites_ruling(&reading, sentence);
            let Some(model) = model.filter(|_| !is_undisputed) else {
                show(Vec::new());
                return Verdict::of_cascade(sentence.label);
            };
            let features =
                decision::features(&self.lexicon, note, &reading, sentence, (whole, &network));
            let scores = model.scores(&features);
            show(features);
            Verdict { network: Some(network), ..Verdict::new(Scorer::Decision, scores) }
        };
        let verdicts = sentences.iter().map(decide).collect();
        Assessment { reading, sentences, verdicts }
    }

    /// What a site's own rule or tense model says stands, since the shipped models never saw either.
    fn is_sites_ruling(&self, reading: &Reading, sentence: &Sentence) -> bool {
        let only_names_smoking =
            |claim| matches!(claim, Claim::Untensed | Claim::Named | Claim::Passing);
        match reading.deciding(sentence) {
            Some(finding) => {
                self.lexicon.is_sites(&finding.cue) && !only_names_smoking(finding.claim())
            }
            None => sentence.basis == Some(Basis::Tense) && self.tense_is_sites,
        }
    }
}
