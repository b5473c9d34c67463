//! The sections whose smoking is not the patient's.

use crate::{
    classify::clause::SECTIONS,
    lexicon::Lexicon,
    text::{self, Concept::*, Term, Terms},
};

/// Bounds the work on long lists.
const MOST_HEADINGS_TRIED: usize = 16;

/// The heading of the family, birth or advice section that holds `position`, if any.
pub fn set_aside_section(lexicon: &Lexicon, text: &str, position: usize) -> Option<Term> {
    for heading in text::headings_before(text, position).take(MOST_HEADINGS_TRIED) {
        let terms = lexicon.terms(text, heading.span);
        let concepts = terms.concepts();
        let named = terms.iter().rfind(|term| term.is(SECTIONS));
        let is_title = (terms.foreign_words() == 0 && !concepts.has(Negation))
            || (heading.marked && terms.ends_in(SECTIONS));
        match named {
            // "Family and social history" is also about the patient.
            Some(name) if is_title => {
                return Some(*name).filter(|_| {
                    !concepts.has(Section) || !name.is(Section) && terms.foreign_words() > 0
                });
            }
            _ if heading.marked && !concepts.has(Relative) => return None,
            _ => {}
        }
    }
    None
}
