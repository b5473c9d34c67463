//! The parts of a note that are read.

use std::ops::Range;

use crate::{
    domain::{Field, Note},
    lexicon::Lexicon,
    rules::NOT_SMOKING,
    text::{self, Concept::*, Term, Terms},
};

#[derive(Default)]
pub struct Excerpt {
    /// Of the passages around the note's keywords, or of all of a form field.
    pub terms: Vec<Term>,
    /// The byte offsets of the further keywords that a site's model knows.
    pub learnt: Vec<usize>,
    /// The byte offsets of the hints that the network is to judge.
    pub hints: Vec<usize>,
}

impl Excerpt {
    /// Around the lexicon's keywords alone.
    pub fn plain(lexicon: &Lexicon, note: &Note) -> Self {
        Self::new(lexicon, note, Vec::new(), Vec::new())
    }

    pub fn new(lexicon: &Lexicon, note: &Note, learnt: Vec<usize>, hints: Vec<usize>) -> Self {
        let text = note.text.expose();
        let read = |passage: Range<usize>| {
            let mut terms = text::refine(text, lexicon.terms(text, passage.clone()));
            terms.push(Term::mark(Gap, passage.end..passage.end));
            terms
        };
        let Some(field) = note.field else {
            let mut keywords = lexicon.keywords(text);
            keywords.extend(learnt.iter().chain(&hints));
            keywords.sort_unstable();
            let mut passages = text::passages(text, &keywords).into_iter().map(read);
            let mut terms = passages.next().unwrap_or_default();
            terms.extend(passages.flatten());
            return Self { terms, learnt, hints };
        };
        let mut terms = read(0..text.len());
        if let Some(slash) = tobacco_half(&terms).filter(|_| field == Field::TobaccoAlcohol) {
            terms[slash].concepts = Gap.into();
        }
        Self { terms, learnt, hints }
    }
}

/// In a box for both habits, what stands before a slash answers for tobacco: "no/moderate".
fn tobacco_half(terms: &[Term]) -> Option<usize> {
    const LONGEST_HALF: usize = 4;
    let slash =
        terms.head(LONGEST_HALF + 1).iter().position(|term| term.is(And) && term.is(Per))?;
    (slash > 0 && !terms.has(Smoking) && !terms[..slash].has(NOT_SMOKING)).then_some(slash)
}
