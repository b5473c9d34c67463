//! From decided sentences to the records that are published.

use std::slice;

use super::{Assessment, dating::Times, verdict, whole_note::WholeNote};
use crate::{
    domain::{DocumentLabel, Evidence, Label, Note, SentenceLabel},
    lexicon::Lexicon,
    model::{Calibration, Support},
    rules,
    text::{Amount, CodePoints, Term, Terms, Value, When},
};

/// Keeps a document label small, however many sentences the note has.
const MOST_EVIDENCE: usize = 3;

pub struct Labelled {
    pub document: DocumentLabel,
    /// Every sentence that bears on smoking, in text order.
    pub sentences: Vec<Evidence>,
}

impl Labelled {
    pub(super) fn unknown(note: &Note, classifier: &str, confidence: Option<f64>) -> Self {
        let document = DocumentLabel {
            patient_id: note.patient_id.clone(),
            note_id: note.note_id.clone(),
            date: note.date,
            version: note.version,
            deleted: note.deleted,
            confidence,
            classifier: classifier.to_owned(),
            ..DocumentLabel::default()
        };
        Self { document, sentences: Vec::new() }
    }

    pub fn sentence_labels(&self) -> impl Iterator<Item = SentenceLabel> {
        self.sentences.iter().map(|evidence| SentenceLabel {
            patient_id: self.document.patient_id.clone(),
            note_id: self.document.note_id.clone(),
            evidence: evidence.clone(),
        })
    }
}

/// What a decided note is published with.
pub struct Publisher<'a> {
    pub lexicon: &'a Lexicon,
    pub classifier: &'a str,
    pub calibration: Option<&'a Calibration>,
    pub quit_months: u32,
    pub has_networks: bool,
}

impl Publisher<'_> {
    pub fn confidence(&self, support: Support) -> Option<f64> {
        self.calibration.map(|calibration| calibration.confidence(support))
    }

    pub fn publish(&self, note: &Note, assessment: &Assessment) -> Labelled {
        let Assessment { reading, sentences, verdicts } = assessment;
        let confidence = self.confidence(assessment.support());
        let mut labelled = Labelled::unknown(note, self.classifier, confidence);
        let (label, document) = (assessment.label(), &mut labelled.document);
        if label.has_smoked() {
            self.add_figures(document, note, assessment);
        }
        let mut offsets = CodePoints::new(note.text.expose());
        for at in (0..sentences.len()).filter(|&at| assessment.bears_on_smoking(at)) {
            let span = assessment.span(note, at);
            let support = verdict::support(slice::from_ref(&verdicts[at]), sentences[at].label);
            labelled.sentences.push(Evidence {
                start: offsets.at(span.start),
                end: offsets.at(span.end),
                label: within_quit_months(verdicts[at].label(), document),
                rule: assessment.decider(self.lexicon, at).to_owned(),
                confidence: self.confidence(support),
            });
        }
        document.label = within_quit_months(label, document);
        document.never =
            label == Label::NonSmoker && reading.statements.iter().any(rules::denies_for_life);
        let is_deciding = |it: &&Evidence| it.label == document.label && label != Label::Unknown;
        let evidence = labelled.sentences.iter().filter(is_deciding).take(MOST_EVIDENCE);
        document.evidence = evidence.cloned().collect();
        document.other_products = reading.other_products.iter().copied().collect();
        labelled
    }

    fn add_figures(&self, document: &mut DocumentLabel, note: &Note, assessment: &Assessment) {
        let (label, mut clock) = (assessment.label(), assessment.reading.clock);
        let (mut terms, mut statements) =
            (assessment.reading.terms, assessment.patients_statements());
        let confirmed;
        if statements.iter().all(|it| it.veto.is_some()) {
            confirmed = assessment.terms_with_mentions_confirmed();
            terms = &confirmed;
            statements = rules::find(self.lexicon, note.text.expose(), terms, false).statements;
        }
        let whole = WholeNote::new(self.lexicon, note);
        let gives_an_age =
            |it: &Term| matches!(it.value, Value::Ages(..) | Value::Time(When::AtAge(_)));
        if terms.any(gives_an_age) {
            clock.age = whole.patients_age().or(clock.age);
        }
        let last_quit = || {
            let by_rules = rules::last_quit(&statements, clock, |event| whole.date_of(event));
            let is_by_event = by_rules != rules::last_quit(&statements, clock, |_| None);
            let Assessment { reading, sentences, .. } = assessment;
            match self.has_networks && note.field.is_none() && !is_by_event {
                true => Times::new(self.lexicon, note, reading, sentences, by_rules).of_quit(clock),
                false => by_rules,
            }
        };
        let quit = (label == Label::PastSmoker).then(last_quit).flatten();
        // A quit that may lie on either side of the limit is not recent.
        let months = quit.and_then(|when| clock.months_since(when));
        document.recently_quit = months.is_some_and(|months| months < self.quit_months as f32);
        document.quit_date = quit.and_then(|when| clock.quit_date(when));
        let end = if label == Label::CurrentSmoker {
            Some(When::Ago(Amount::exactly(0.0)))
        } else {
            quit
        };
        let amount = rules::pack_years(&statements, clock, end);
        document.pack_years = amount.map(|amount| amount.figure);
        document.pack_years_at_least = amount.is_some_and(|amount| amount.at_least);
    }
}

/// A quit within `--quit-months` is still current.
pub fn within_quit_months(label: Label, document: &DocumentLabel) -> Label {
    if label == Label::PastSmoker && document.recently_quit { Label::CurrentSmoker } else { label }
}
