//! Sentence labels with their reasons.

use std::{collections::BTreeMap, ops::Range};

use serde::Serialize;

use super::{
    Assessment, Classifier,
    document::within_quit_months,
    paper_features::open_features,
    site,
    verdict::{self, Scorer},
};
use crate::{
    domain::{DocumentLabel, Label, Note},
    rules::{Basis, Claim, Finding},
};

const TOP_FEATURES: usize = 5;

/// Its features are words of the note, so it is as private as the note.
#[derive(Serialize)]
pub struct Explanation {
    pub document: DocumentLabel,
    /// Each sentence with a keyword, also where that is not about smoking.
    pub sentences: Vec<ExplainedSentence>,
    /// How strongly the note supports each of `Label::ALL`; for ranking, not a probability.
    pub scores: [f64; 5],
}

/// Ranges are byte offsets into the note's text.
#[derive(Serialize)]
pub struct ExplainedSentence {
    pub span: Range<usize>,
    pub label: Label,
    pub rule: String,
    /// The deciding words: sorted, and not overlapping.
    pub cues: Vec<Range<usize>>,
    pub findings: Vec<ExplainedFinding>,
    /// The network's probability for each label, where any quit is past.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub network: BTreeMap<Label, f32>,
    /// The strongest features, when a model decided.
    pub features: Vec<(String, f64)>,
}

/// A scope rule or veto that applied.
#[derive(Serialize)]
pub struct ExplainedFinding {
    pub id: &'static str,
    pub meaning: &'static str,
    pub cue: Range<usize>,
}

impl Classifier {
    pub fn explain(&self, note: &Note) -> Explanation {
        let (excerpt, mut features) = (self.excerpt(note), Vec::new());
        let assessment = &self.assess(note, &excerpt, |it| features.push(it));
        let document = self.publisher(note).publish(note, assessment).document;
        let explain = |(at, (sentence, features))| {
            let found = |it: &Finding| ExplainedFinding {
                id: it.reason.id(),
                meaning: it.reason.meaning(),
                cue: it.cue.span(),
            };
            let verdict: &verdict::Verdict = &assessment.verdicts[at];
            ExplainedSentence {
                span: assessment.span(note, at),
                label: within_quit_months(verdict.label(), &document),
                rule: assessment.decider(&self.lexicon, at).to_owned(),
                cues: cues(assessment, at),
                findings: assessment.reading.findings(sentence).map(found).collect(),
                network: verdict
                    .network
                    .iter()
                    .flat_map(|it| Label::ALL.into_iter().zip(it.0))
                    .collect(),
                features: self.top_features(note, assessment, at, features),
            }
        };
        let sentences =
            assessment.sentences.iter().zip(features).enumerate().map(explain).collect();
        let mut scores = Label::ALL.map(|label| verdict::margin(&assessment.verdicts, label));
        scores.swap(assessment.label().index(), document.label.index());
        Explanation { document, sentences, scores }
    }

    /// `scored`: the features that gave the sentence at `at` its scores.
    fn top_features(
        &self,
        note: &Note,
        assessment: &Assessment,
        at: usize,
        scored: Vec<String>,
    ) -> Vec<(String, f64)> {
        let (text, reading) = (note.text.expose(), &assessment.reading);
        let (sentence, verdict) = (&assessment.sentences[at], &assessment.verdicts[at]);
        let is_rules_label =
            sentence.label == verdict.label() && sentence.basis != Some(Basis::Tense);
        let (model, features) = match verdict.scorer {
            _ if verdict.label() != verdict.shipped_label => {
                (self.model.added(note), site::features(&self.lexicon, text, reading, sentence))
            }
            Scorer::Field => (self.model.field.as_ref(), scored),
            _ if is_rules_label => return Vec::new(),
            Scorer::Decision => (self.model.decision.as_ref(), scored),
            Scorer::Cascade => {
                let open = open_features(&self.lexicon, text, reading.statements_of(sentence));
                (self.model.sentence.as_ref(), open)
            }
        };
        model.map_or(Vec::new(), |it| it.top_features(&features, verdict.label(), TOP_FEATURES))
    }
}

/// Mentions, cues, amounts and dates.
fn cues(assessment: &Assessment, at: usize) -> Vec<Range<usize>> {
    let (reading, sentence) = (&assessment.reading, &assessment.sentences[at]);
    let own = reading.statements_of(sentence).iter().filter(|it| it.claim() != Claim::Aside);
    let figures = own.flat_map(|it| it.clause.terms).filter(|it| it.is_quantity() || it.is_time());
    let mentions = sentence.mentions.iter().map(|&at| &reading.terms[at]);
    let marked = mentions.chain(figures).chain(reading.findings(sentence).map(|it| &it.cue));
    // A heading that sets the sentence aside lies outside it.
    let start = reading.terms[sentence.terms.start].start;
    let mut cues: Vec<_> = marked.map(|it| it.span()).filter(|cue| cue.start >= start).collect();
    cues.sort_by_key(|cue| cue.start);
    cues.dedup_by(|next, kept| next.start < kept.end);
    cues
}
