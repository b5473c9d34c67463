//! The sections whose smoking is not the patient's.

use crate::{
    lexicon::Lexicon,
    rules::clause::SECTIONS,
    text::{self, Concept::*, Term, Terms},
};

/// Bounds the work on long lists.
const MOST_HEADINGS_TRIED: usize = 16;

/// The heading of the family, birth or advice section that holds `position`, if any.
pub fn set_aside_section(lexicon: &Lexicon, text: &str, position: usize) -> Option<Term> {
    for heading in text::headings_before(text, position).take(MOST_HEADINGS_TRIED) {
        let terms = lexicon.terms(text, heading.span);
        let is_title = (terms.foreign_words() == 0 && !terms.has(Negation))
            || (heading.marked && terms.ends_in(SECTIONS));
        // "Family and social history" is also about the patient.
        let is_patients =
            |name: &Term| name.is(Section) || (terms.has(Section) && terms.foreign_words() == 0);
        match terms.iter().rfind(|term| term.is(SECTIONS)) {
            Some(name) if is_title => return Some(*name).filter(|name| !is_patients(name)),
            _ if heading.marked && !terms.has(Relative) => return None,
            _ => {}
        }
    }
    None
}
