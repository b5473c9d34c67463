//! From labelled sentences to the records that are published.

use super::{ExplainedSentence, reading::Reading};
use crate::{
    domain::{DocumentLabel, Evidence, Label, Note, document_rule},
    text::CodePoints,
};

/// Keeps a document label small, however many sentences the note has.
const MOST_EVIDENCE: usize = 3;

pub struct Labelled {
    pub document: DocumentLabel,
    /// Every sentence that bears on smoking, in text order.
    pub sentences: Vec<Evidence>,
}

impl Labelled {
    pub(super) fn unknown(note: &Note, classifier: &str) -> Self {
        let document = DocumentLabel {
            patient_id: note.patient_id.clone(),
            note_id: note.note_id.clone(),
            date: note.date,
            version: note.version,
            deleted: note.deleted,
            classifier: classifier.to_owned(),
            ..DocumentLabel::default()
        };
        Self { document, sentences: Vec::new() }
    }

    pub(super) fn fill(
        &mut self,
        note: &Note,
        reading: Reading,
        sentences: &[ExplainedSentence],
        is_recent_quit: bool,
    ) {
        let mut offsets = CodePoints::new(note.text.expose());
        self.sentences.extend(sentences.iter().map(|sentence| Evidence {
            start: offsets.at(sentence.span.start),
            end: offsets.at(sentence.span.end),
            label: sentence.label,
            rule: sentence.rule.clone(),
        }));
        let label = document_rule(sentences.iter().map(|sentence| sentence.label));
        let document = &mut self.document;
        document.label = label;
        document.never = label == Label::NonSmoker && reading.history.never;
        document.recently_quit = label == Label::CurrentSmoker && is_recent_quit;
        if label == Label::PastSmoker || document.recently_quit {
            document.quit_date = reading.history.quit.and_then(|when| when.date(note.date));
        }
        if label.has_smoked() {
            let amount = reading.pack_years(label == Label::CurrentSmoker && !is_recent_quit);
            document.pack_years = amount.map(|amount| amount.figure);
            document.pack_years_at_least = amount.is_some_and(|amount| amount.at_least);
        }
        let deciding = self
            .sentences
            .iter()
            .filter(|sentence| sentence.label == label && label != Label::Unknown);
        document.evidence = deciding.take(MOST_EVIDENCE).cloned().collect();
        document.other_products = reading.other_products;
    }
}
