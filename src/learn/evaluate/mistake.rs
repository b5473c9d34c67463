//! A wrong prediction, with the sentences behind it.

use std::ops::Range;

use serde::Serialize;

use crate::{
    classify::{ExplainedSentence, Explanation},
    cohort::Eligibility,
    domain::{Label, NoteText},
    learn::score::amounts::{Amount, Bounds},
};

#[derive(Serialize)]
pub struct WrongScreening {
    pub gold: Eligibility,
    pub predicted: Eligibility,
}

/// A row or a patient with a wrong label, amount or screening result.
#[derive(Serialize)]
pub struct Mistake {
    pub place: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub note_id: String,
    /// Only where patients are scored.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub patient_id: String,
    pub gold: Label,
    pub predicted: Label,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    pub cost: f64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub amounts: Vec<WrongAmount>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub screening: Option<WrongScreening>,
    pub sentences: Vec<Sentence>,
    #[serde(skip)]
    pub text: NoteText,
}

#[derive(Serialize)]
pub struct WrongAmount {
    pub amount: Amount,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gold: Option<Bounds>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub predicted: Option<f64>,
}

/// A sentence that bore on a mistake.
#[derive(Serialize)]
pub struct Sentence {
    /// Its note and date, where patients are scored.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub source: String,
    pub text: NoteText,
    pub label: Label,
    pub rule: String,
    /// The ids of the scope rules and vetoes that applied.
    pub findings: Vec<&'static str>,
    /// The deciding words, as byte ranges of this sentence's text.
    #[serde(skip)]
    pub cues: Vec<Range<usize>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub features: Vec<(String, f64)>,
}

impl Sentence {
    pub fn all_in(text: &NoteText, explanation: Explanation) -> Vec<Self> {
        let quote = |sentence: ExplainedSentence| {
            // A cue, such as a heading, may lie outside the sentence that it decides.
            let ranges = || sentence.cues.iter().chain([&sentence.span]);
            let start = ranges().map(|range| range.start).min().unwrap_or_default();
            let end = ranges().map(|range| range.end).max().unwrap_or_default();
            Self {
                source: String::new(),
                text: text.expose()[start..end].into(),
                label: sentence.label,
                findings: sentence.findings.iter().map(|finding| finding.id).collect(),
                rule: sentence.rule,
                cues: sentence.cues.iter().map(|cue| cue.start - start..cue.end - start).collect(),
                features: sentence.features,
            }
        };
        explanation.sentences.into_iter().map(quote).collect()
    }
}
