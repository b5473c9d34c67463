//! Sentence labels with their reasons.

use std::ops::Range;

use super::{
    claim::Claim,
    history::Basis,
    reading::{Reader, Reading, open_features},
    statement::Statement,
};
use crate::{
    domain::{DocumentLabel, Label, Note},
    lexicon::Lexicon,
    model::{Linear, ngrams},
    text::{Concept::*, Concepts},
};

const TOP_FEATURES: usize = 5;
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

/// Each sentence takes the highest label of its statements.
pub fn sentences(
    reader: Reader,
    text: &str,
    reading: &Reading,
    in_detail: bool,
) -> (Vec<ExplainedSentence>, [f64; 5]) {
    let document = reading.label();
    let (mut explained, mut model_scores, mut by_rule) = (Vec::new(), None, false);
    let mut labels = reading.history.labels.iter().enumerate();
    for statements in reading.statements.chunk_by(Statement::shares_sentence) {
        let rank = |&(at, &(label, basis)): &(usize, &(Label, Basis))| {
            (label, matches!(basis, Basis::Cue(cue) if cue == at))
        };
        let Some((_, &(label, basis))) = labels.by_ref().take(statements.len()).max_by_key(rank)
        else {
            continue;
        };
        if label == Label::Unknown && statements.iter().all(|statement| statement.mention.is_none())
        {
            continue;
        }
        let rule = match basis {
            Basis::Cue(at) => rule_id(reader.lexicon, &reading.statements[at]),
            Basis::Model => "model.sentence",
        };
        let mut sentence = ExplainedSentence {
            span: statements[0].sentence_span(),
            label,
            rule: rule.to_owned(),
            cues: Vec::new(),
            features: Vec::new(),
        };
        if in_detail {
            sentence.cues = cues(statements);
        }
        match (basis, reader.model) {
            (Basis::Model, Some(model)) if in_detail => {
                let features = open_features(reader.lexicon, text, statements);
                sentence.features = model.top_features(&features, label, TOP_FEATURES);
                model_scores =
                    model_scores.or((label == document).then(|| model.scores(&features).0));
            }
            _ => by_rule |= label == document,
        }
        explained.push(sentence);
    }
    let scores =
        model_scores.filter(|_| !by_rule).map(|scores| scores.map(|score| score.max(-CERTAIN)));
    (explained, scores.unwrap_or(certain(document)))
}

/// A form field is one sentence, labelled by the field model and then by `--quit-months`.
pub fn field(
    model: &Linear,
    words: &[String],
    note: &Note,
    reading: &Reading,
    is_recent_quit: bool,
    in_detail: bool,
) -> (Vec<ExplainedSentence>, [f64; 5]) {
    let features = ngrams(words);
    let scores = model.scores(&features);
    let label = match scores.best() {
        Label::PastSmoker if is_recent_quit => Label::CurrentSmoker,
        label => label,
    };
    let mut sentence = ExplainedSentence {
        span: 0..note.text.expose().len(),
        label,
        rule: "model.field".to_owned(),
        cues: Vec::new(),
        features: Vec::new(),
    };
    if in_detail {
        sentence.cues = cues(&reading.statements);
        sentence.features = model.top_features(&features, scores.best(), TOP_FEATURES);
    }
    (Vec::from_iter((in_detail || label != Label::Unknown).then_some(sentence)), scores.0)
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
        Claim::Untensed | Claim::Named | Claim::Passing => Smoking.into(),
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
fn cues(statements: &[Statement]) -> Vec<Range<usize>> {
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
