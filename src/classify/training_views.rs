//! What each trained part sees of a note, for fitting it.

use std::ops::Range;

use super::{
    Classifier, decision, field, paper_features,
    reading::{self, Cascade},
    site,
};
use crate::{
    domain::{Label, Note},
    lexicon::Lexicon,
    model::{Scores, Support},
    network::{Inputs, Probabilities},
};

/// A sentence that gets a label.
pub struct Candidate {
    /// In bytes.
    pub span: Range<usize>,
    /// Any quit is past.
    pub scores: Scores,
    pub network: Option<Probabilities>,
    /// What the deciding SVM or the field model sees.
    pub features: Vec<String>,
    /// What a site's weights see.
    pub site_features: Vec<String>,
}

/// A term that the network scores.
pub struct ScoredTerm {
    pub byte: usize,
    /// The cascade's label for its sentence.
    pub by_rules: Label,
}

impl Classifier {
    /// Whether a shipped model reads notes like this one, so that training adds to it.
    pub fn has_shipped_model_for(&self, note: &Note) -> bool {
        if note.field.is_some() { self.model.field.is_some() } else { self.network.is_some() }
    }

    /// The note's sentences, and whether a quit in it would count as current.
    pub fn candidates(&self, note: &Note) -> (Vec<Candidate>, bool) {
        let (terms, learnt) = self.terms(note);
        let mut features = Vec::new();
        let assessment = self.assess(note, &terms, &learnt, |it| features.push(it));
        let recently_quit = self.publisher(note).publish(note, &assessment).document.recently_quit;
        let decided = assessment.sentences.iter().zip(&assessment.verdicts).zip(features);
        let candidates =
            decided.enumerate().map(|(at, ((sentence, verdict), features))| Candidate {
                span: assessment.span(note, at),
                scores: verdict.scores,
                network: verdict.network,
                features,
                site_features: site::features(
                    &self.lexicon,
                    note.text.expose(),
                    &assessment.reading,
                    sentence,
                ),
            });
        (candidates.collect(), recently_quit)
    }

    /// The note's label, and what speaks for it if any sentence was read.
    pub fn label_with_support(&self, note: &Note) -> (Label, Option<Support>) {
        let (terms, learnt) = self.terms(note);
        let assessment = self.assess(note, &terms, &learnt, drop);
        let label = self.publisher(note).publish(note, &assessment).document.label;
        (label, (!assessment.sentences.is_empty()).then(|| assessment.support()))
    }

    /// `number` gives each feature's number.
    pub fn network_inputs(
        &self,
        note: &Note,
        number: impl FnMut(&str) -> Option<u32>,
    ) -> (Inputs, Vec<ScoredTerm>) {
        let terms = reading::terms(&self.lexicon, note, &[]);
        let reading = self.cascade().read(note, &terms);
        let sentences = reading.sentences(&[]);
        let mentions = sentences.iter().flat_map(|sentence| {
            sentence
                .mentions
                .iter()
                .map(|&at| ScoredTerm { byte: terms[at].start, by_rules: sentence.label })
        });
        (
            decision::network_inputs(&self.lexicon, note, &reading, &sentences, number),
            mentions.collect(),
        )
    }
}

/// The words of a form field as the field model sees them, before they become n-grams.
pub fn field_words(lexicon: &Lexicon, note: &Note) -> Vec<String> {
    let terms = reading::terms(lexicon, note, &[]);
    field::words_of(lexicon, note, &Cascade::rules_only(lexicon).read(note, &terms))
}

/// The tense model's distinct features for a training row; none if no keyword in it may be the patient's smoking.
pub fn sentence_features(lexicon: &Lexicon, note: &Note) -> Option<Vec<String>> {
    let terms = reading::terms(lexicon, note, &[]);
    let reading = Cascade::rules_only(lexicon).read(note, &terms);
    let own = reading.statements.iter().filter(|it| it.is_own_smoking() || it.is_unread());
    let features =
        paper_features::features(lexicon, note.text.expose(), own.flat_map(|it| it.clause.terms));
    (!features.is_empty()).then_some(features)
}
