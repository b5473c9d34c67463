//! The sentences of a note that bear on smoking.

use chrono::NaiveDate;

use super::{Cells, Concepts, NotAnInteger, is_integer, row};
use crate::{
    domain::{DocumentLabel, Evidence, Label, NoteText},
    formats::{Quoter, write::inert},
};

pub const NOTE_NLP_COLUMNS: &[&str] = &[
    "note_nlp_id",
    "note_id",
    "section_concept_id",
    "snippet",
    "offset",
    "lexical_variant",
    "note_nlp_concept_id",
    "note_nlp_source_concept_id",
    "nlp_system",
    "nlp_date",
    "nlp_datetime",
    "term_exists",
    "term_temporal",
    "term_modifiers",
];

const LONGEST_CELL_CHARS: usize = 250;

/// `text` is given only if the rows may quote it. Otherwise a rule's id is the `lexical_variant`.
pub fn note_nlp(
    (document, sentences): (&DocumentLabel, &[Evidence]),
    text: Option<&NoteText>,
    concepts: &Concepts,
    day: NaiveDate,
) -> Result<Vec<Cells>, NotAnInteger> {
    if !sentences.is_empty() && !is_integer(&document.note_id) {
        return Err(NotAnInteger::Note);
    }
    let mut quoter = text.map(Quoter::new);
    let mention = |sentence: &Evidence| {
        let quote = quoter.as_mut().map(|quoter| fitted(quoter.quote(sentence)));
        let temporal = match sentence.label {
            Label::CurrentSmoker if !document.recently_quit => "present",
            Label::CurrentSmoker | Label::PastSmoker => "past",
            _ => "",
        };
        row(
            NOTE_NLP_COLUMNS,
            [
                ("note_id", document.note_id.clone()),
                ("snippet", quote.clone().unwrap_or_default()),
                ("offset", sentence.start.to_string()),
                ("lexical_variant", quote.unwrap_or_else(|| fitted(&sentence.rule))),
                ("note_nlp_concept_id", concepts.id("mention")),
                ("nlp_system", fitted(&format!("smokestream {}", document.classifier))),
                ("nlp_date", day.to_string()),
                ("term_exists", if sentence.label.has_smoked() { "Y" } else { "N" }.to_owned()),
                ("term_temporal", temporal.to_owned()),
                ("term_modifiers", modifiers(sentence, document)),
            ],
        )
    };
    Ok(sentences.iter().map(mention).collect())
}

/// The note's figures go with its first deciding sentence.
fn modifiers(sentence: &Evidence, document: &DocumentLabel) -> String {
    let figures = Some(document).filter(|it| it.evidence.first() == Some(sentence));
    let pairs = [
        ("label", Some(sentence.label.to_string())),
        ("confidence", sentence.confidence.map(|it| it.to_string())),
        ("end", Some(sentence.end.to_string())),
        ("never", figures.filter(|it| it.never).map(|_| "true".to_owned())),
        ("pack_years", figures.and_then(|it| it.pack_years).map(|it| it.to_string())),
        (
            "pack_years_at_least",
            figures.filter(|it| it.pack_years_at_least).map(|_| "true".to_owned()),
        ),
        ("quit_date", figures.and_then(|it| it.quit_date).map(|it| it.to_string())),
    ];
    let given = pairs.into_iter().filter_map(|(name, value)| Some(format!("{name}={}", value?)));
    Vec::from_iter(given).join(";")
}

/// On one line, and short enough even with the apostrophes that keep it text in a spreadsheet.
fn fitted(text: &str) -> String {
    let words =
        text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|it| !it.is_empty());
    inert(&Vec::from_iter(words).join(" ")).chars().take(LONGEST_CELL_CHARS).collect()
}
