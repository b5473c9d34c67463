//! Prepares a short form field for its model.

use super::{paper_features::words, reading::Reading};
use crate::{
    domain::{Field, Note},
    lexicon::Lexicon,
    rules::{Claim, NOT_SMOKING, clauses},
    text::{self, Concept::*, Term},
};

/// Longer values are cut; the rules still read them whole.
const MOST_WORDS: usize = 200;

/// The field's words, with each clause on alcohol, snus or a relative reduced to one word,
/// so that its "sometimes" or "stopped" is not taken for the patient's smoking. Three more words give
/// the kind of field and what the rules read in it, for the model to weigh like any other.
pub fn words_of(lexicon: &Lexicon, note: &Note, by_rules: &Reading) -> Vec<String> {
    let (text, terms) = (note.text.expose(), by_rules.terms);
    let kind =
        if note.field == Some(Field::TobaccoAlcohol) { "tobacco_alcohol" } else { "smoking" };
    let strongest = by_rules.statements.iter().map(|statement| statement.claim()).min();
    let mut all = vec![
        format!("<claim:{}>", claim_name(strongest)),
        format!("<rules:{}>", by_rules.label()),
        format!("<{kind}>"),
    ];
    let mut statements = by_rules.statements.iter().peekable();
    for clause in text::sentences(terms).flat_map(|sentence| clauses(&terms[sentence])) {
        let statement =
            statements.next_if(|statement| std::ptr::eq(statement.clause.terms, clause.terms));
        match statement.map(|statement| statement.claim()) {
            Some(Claim::Aside) => all.push("<someone else>".to_owned()),
            None if clause.has(NOT_SMOKING) => {
                let habit = clause.terms.iter().find(|term| term.is(NOT_SMOKING));
                all.extend(habit.map(|term| lexicon.spelling(text, term)));
            }
            _ => {
                let kept =
                    clause.terms.iter().filter(|term| !term.is(Colon | And)).take(MOST_WORDS);
                // A bare number stays itself, since forms are often coded.
                let word = |term: &Term| match term.number() {
                    Some(_) => text[term.span()].to_lowercase(),
                    None => words(lexicon, text, term),
                };
                all.extend(kept.map(word));
            }
        }
        if all.len() > MOST_WORDS {
            break;
        }
    }
    all
}

/// Model files hold these names, so they must not change.
fn claim_name(claim: Option<Claim>) -> &'static str {
    match claim {
        Some(Claim::Smokes | Claim::Relapsed) => "smokes",
        Some(Claim::Stopped | Claim::UsedTo) => "ended",
        Some(Claim::Denies) => "denies",
        Some(Claim::ShouldQuit) => "should quit",
        Some(Claim::Untensed | Claim::Named | Claim::Unplaced) => "open",
        Some(Claim::Unanswered) => "unanswered",
        Some(Claim::Passing) => "passing",
        Some(Claim::Aside) => "aside",
        None => "none",
    }
}
