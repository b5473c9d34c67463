//! What each trained part sees of a note, for fitting it.

use std::ops::Range;

use super::{
    Classifier, dating::Times, decision, excerpt::Excerpt, field, paper_features, reading::Cascade,
    site,
};
use crate::{
    domain::{Label, Note},
    lexicon::Lexicon,
    model::{Scores, Support},
    network::{Inputs, Probabilities},
    rules,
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

/// A term that a network scores.
pub struct ScoredTerm {
    /// In bytes.
    pub span: Range<usize>,
    /// The cascade's label for its sentence, or for a time that of the note.
    pub by_rules: Label,
}

impl Classifier {
    /// Whether a shipped model reads notes like this one, so that training adds to it.
    pub fn has_shipped_model_for(&self, note: &Note) -> bool {
        if note.field.is_some() { self.model.field.is_some() } else { self.network.is_some() }
    }

    /// The note's sentences, and whether a quit in it would count as current.
    pub fn candidates(&self, note: &Note) -> (Vec<Candidate>, bool) {
        let excerpt = self.excerpt(note);
        let mut features = Vec::new();
        let assessment = self.assess(note, &excerpt, |it| features.push(it));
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
        let excerpt = self.excerpt(note);
        let assessment = self.assess(note, &excerpt, drop);
        let label = self.publisher(note).publish(note, &assessment).document.label;
        (label, (!assessment.sentences.is_empty()).then(|| assessment.support()))
    }

    /// `number` gives each feature's number.
    pub fn network_inputs(
        &self,
        note: &Note,
        number: impl FnMut(&str) -> Option<u32>,
    ) -> (Inputs, Vec<ScoredTerm>) {
        let excerpt = self.excerpt_with_hints(note, self.lexicon.hints(note.text.expose()));
        let reading = self.cascade().read(note, &excerpt);
        let sentences = reading.sentences();
        let mentions = sentences.iter().flat_map(|sentence| {
            sentence
                .mentions
                .iter()
                .map(|&at| ScoredTerm { span: reading.terms[at].span(), by_rules: sentence.label })
        });
        (
            decision::network_inputs(&self.lexicon, note, &reading, &sentences, number),
            mentions.collect(),
        )
    }

    /// The same for the network that finds the time of the quit.
    pub fn quit_time_inputs(
        &self,
        note: &Note,
        number: impl FnMut(&str) -> Option<u32>,
    ) -> (Inputs, Vec<ScoredTerm>) {
        let excerpt = self.excerpt_with_hints(note, self.lexicon.hints(note.text.expose()));
        let reading = self.cascade().read(note, &excerpt);
        let by_rules = rules::last_quit(&reading.statements, reading.clock, |_| None);
        let times = Times::new(&self.lexicon, note, &reading, &reading.sentences(), by_rules);
        let scored =
            times.candidates().map(|it| ScoredTerm { span: it.span(), by_rules: reading.label() });
        (times.network_inputs(number), scored.collect())
    }
}

/// The words of a form field as the field model sees them, before they become n-grams.
pub fn field_words(lexicon: &Lexicon, note: &Note) -> Vec<String> {
    let excerpt = Excerpt::plain(lexicon, note);
    field::words_of(lexicon, note, &Cascade::rules_only(lexicon).read(note, &excerpt))
}

/// The tense model's distinct features for a training row; none if no keyword in it may be the patient's smoking.
pub fn sentence_features(lexicon: &Lexicon, note: &Note) -> Option<Vec<String>> {
    let excerpt = Excerpt::plain(lexicon, note);
    let reading = Cascade::rules_only(lexicon).read(note, &excerpt);
    let own = reading.statements.iter().filter(|it| it.is_own_smoking() || it.is_unread());
    let features =
        paper_features::features(lexicon, note.text.expose(), own.flat_map(|it| it.clause.terms));
    (!features.is_empty()).then_some(features)
}
