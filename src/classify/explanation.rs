//! Sentence labels with their reasons.

use std::ops::Range;

use super::{
    claim::Claim,
    reading::{Reading, open_features},
    resolve::Basis,
    statement::Statement,
};
use crate::{
    domain::{DocumentLabel, Label},
    lexicon::Lexicon,
    model::Linear,
    text::{Concept::*, Concepts},
};

pub const TOP_FEATURES: usize = 5;
/// Above any model's margin, so that a rule's decision ranks as surer.
const CERTAIN: f64 = 10.0;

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

pub fn certain(label: Label) -> [f64; 5] {
    Label::ALL.map(|other| if other == label { CERTAIN } else { -CERTAIN })
}

/// Each sentence takes the highest label of its statements. Cues and features come only `in_detail`.
pub fn sentences(
    lexicon: &Lexicon,
    model: Option<&Linear>,
    text: &str,
    reading: &Reading,
    in_detail: bool,
) -> (Vec<ExplainedSentence>, [f64; 5]) {
    let document = reading.label();
    let (mut explained, mut model_scores, mut by_rule) = (Vec::new(), None, false);
    let mut labels = reading.resolution.labels.iter().enumerate();
    for statements in reading.statements.chunk_by(Statement::shares_sentence) {
        let is_own_cue = |at: usize, basis: &Basis| matches!(basis, Basis::Cue(cue) if *cue == at);
        let decisive = labels
            .by_ref()
            .take(statements.len())
            .max_by_key(|(at, (label, basis))| (*label, is_own_cue(*at, basis)));
        let Some((_, &(label, basis))) = decisive.filter(|(_, (label, _))| {
            *label != Label::Unknown
                || statements.iter().any(|statement| statement.mention.is_some())
        }) else {
            continue;
        };
        let mut sentence = ExplainedSentence {
            span: statements[0].sentence_span(),
            label,
            rule: String::new(),
            cues: Vec::new(),
            features: Vec::new(),
        };
        match basis {
            Basis::Cue(at) => {
                sentence.rule = rule_id(lexicon, &reading.statements[at]).to_owned();
                by_rule |= label == document;
            }
            Basis::Model => sentence.rule = "model.sentence".to_owned(),
        }
        if in_detail {
            sentence.cues = cues(statements);
            if let (Basis::Model, Some(model)) = (basis, model) {
                let features = open_features(lexicon, text, statements);
                sentence.features = model.top_features(&features, label, TOP_FEATURES);
                model_scores =
                    model_scores.or((label == document).then(|| model.scores(&features).0));
            }
        }
        explained.push(sentence);
    }
    let scores = model_scores
        .filter(|_| !by_rule)
        .map_or(certain(document), |scores| scores.map(|score| score.max(-CERTAIN)));
    (explained, scores)
}

fn rule_id<'a>(lexicon: &'a Lexicon, statement: &Statement) -> &'a str {
    let deciding: Concepts = match statement.claim {
        Claim::Smokes => Now | Yes | Degree | Quit | Switch,
        Claim::Relapsed => Relapse.into(),
        Claim::Stopped => Quit | Until | Switch | Negation,
        Claim::UsedTo => Former | Quit,
        Claim::Denies => Negation | No,
        Claim::ShouldQuit => Intent | Quit,
        Claim::Unplaced | Claim::Unanswered => Unknown | Yes,
        Claim::Untensed | Claim::Named => Smoking.into(),
        Claim::Aside => {
            Relative
                | Exposure
                | Place
                | Generic
                | Hypothetical
                | Advice
                | You
                | Pregnancy
                | FamilySection
                | AdviceSection
        }
    };
    // A figure can decide too, and belongs to no rule: "smoked 1970-1995", "Tobacco: 0".
    lexicon.rule_for(&statement.cue, deciding).map_or("figure", |rule| &rule.id)
}

/// Mentions, cues, amounts and dates.
pub fn cues(statements: &[Statement]) -> Vec<Range<usize>> {
    let mut cues: Vec<Range<usize>> = Vec::new();
    for statement in statements {
        let marked = statement.clause.terms.iter().enumerate().filter(|&(at, term)| {
            Some(at) == statement.mention
                || (statement.claim != Claim::Aside
                    && (term.is_quantity() || term.time().is_some()))
        });
        cues.extend(marked.map(|(_, term)| term.span()));
        // A heading that sets the sentence aside lies outside it.
        cues.extend(
            Some(statement.cue.span())
                .filter(|cue| cue.start >= statement.clause.sentence[0].start),
        );
    }
    cues.sort_by_key(|cue| cue.start);
    cues.dedup_by(|next, kept| next.start < kept.end);
    cues
}
