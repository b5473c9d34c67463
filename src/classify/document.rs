//! From decided sentences to the records that are published.

use std::{ops::Range, slice};

use super::{
    Assessment, details,
    figures::{FigureReader, Figures},
    verdict,
};
use crate::{
    domain::{Details, DocumentLabel, Evidence, Label, Note, SentenceLabel},
    lexicon::Lexicon,
    model::{Calibration, Support},
    rules,
    text::CodePoints,
};

/// Keeps a document label small, however many sentences the note has.
const MOST_EVIDENCE: usize = 3;

pub struct Labelled {
    pub document: DocumentLabel,
    /// Every sentence that bears on smoking, in text order.
    pub sentences: Vec<Evidence>,
    /// The bytes of every sentence with a keyword, also where that is not about smoking.
    pub read: Vec<Range<usize>>,
    /// If they were asked for, and the note gives any.
    pub details: Option<Box<Details>>,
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
        Self { document, sentences: Vec::new(), read: Vec::new(), details: None }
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
    pub wants_details: bool,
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
        let Self { lexicon, has_networks, wants_details, .. } = *self;
        let reader = FigureReader { lexicon, has_networks, wants_habit: wants_details };
        let figures = label.has_smoked().then(|| reader.read(note, assessment));
        figures.iter().for_each(|figures| self.add_figures(document, label, figures));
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
        labelled.read.extend((0..sentences.len()).map(|at| assessment.span(note, at)));
        document.label = within_quit_months(label, document);
        document.never =
            label == Label::NonSmoker && reading.statements.iter().any(rules::denies_for_life);
        let is_deciding = |it: &&Evidence| it.label == document.label && label != Label::Unknown;
        let evidence = labelled.sentences.iter().filter(is_deciding).take(MOST_EVIDENCE);
        document.evidence = evidence.cloned().collect();
        document.other_products = reading.other_products.iter().copied().collect();
        labelled.details = (wants_details && label != Label::Unknown)
            .then(|| Box::new(details::of(lexicon, note, assessment, document, figures)));
        labelled
    }

    fn add_figures(&self, document: &mut DocumentLabel, label: Label, figures: &Figures) {
        let Figures { clock, quit, pack_years, .. } = *figures;
        let quit = quit.filter(|_| label == Label::PastSmoker);
        // A quit that may lie on either side of the limit is not recent.
        let months = quit.and_then(|when| clock.months_since(when));
        document.recently_quit = months.is_some_and(|months| months < self.quit_months as f32);
        document.quit_date = quit.and_then(|when| clock.quit_date(when));
        document.pack_years = pack_years.map(|amount| amount.figure);
        document.pack_years_at_least = pack_years.is_some_and(|amount| amount.at_least);
        document.pack_years_range = pack_years.and_then(|amount| amount.range);
    }
}

/// A quit within `--quit-months` is still current.
pub fn within_quit_months(label: Label, document: &DocumentLabel) -> Label {
    if label == Label::PastSmoker && document.recently_quit { Label::CurrentSmoker } else { label }
}
