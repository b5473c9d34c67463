//! Vaping, cannabis and smokeless tobacco, which are reported but are not smoking.

use crate::{
    domain::OtherProduct,
    rules::{Claim, Finding, clause::Clause},
    text::{Concept::*, Concepts},
};

/// `finding`: the clause read with the product as its mention.
pub fn is_in_use(clause: &Clause, sentence: Concepts, finding: Finding) -> bool {
    let may_be_over = sentence.has(Quit | Former);
    match finding.claim() {
        Claim::Smokes | Claim::Relapsed | Claim::ShouldQuit => true,
        Claim::Stopped => finding.cue.is(Switch),
        Claim::Untensed => !may_be_over && !clause.has(History | Advice),
        Claim::Named => !may_be_over && clause.has(Smoking | Tense | Pronoun | Patient),
        _ => false,
    }
}

pub fn named_in(clause: &Clause) -> impl Iterator<Item = OtherProduct> {
    let products = [
        (Vaping, OtherProduct::Vaping),
        (Cannabis, OtherProduct::Cannabis),
        (Smokeless, OtherProduct::SmokelessTobacco),
    ];
    products.into_iter().filter(|(concept, _)| clause.has(*concept)).map(|(_, product)| product)
}
