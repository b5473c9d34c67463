//! Vaping, cannabis and smokeless tobacco, which are reported but are not smoking.

use crate::{
    classify::{
        claim::{Claim, Cued},
        clause::Clause,
    },
    domain::OtherProduct,
    text::{Concept::*, Concepts},
};

/// `cued`: the clause's claim, read with the product as its mention.
pub fn is_in_use(clause: &Clause, sentence: Concepts, cued: Option<Cued>) -> bool {
    let may_be_over = sentence.has(Quit | Former);
    match cued {
        Some((Claim::Smokes | Claim::Relapsed | Claim::ShouldQuit, _)) => true,
        Some((Claim::Stopped, cue)) => cue.is(Switch),
        Some((Claim::Untensed, _)) => !may_be_over && !clause.has(History | Advice),
        Some((Claim::Named, _)) => !may_be_over && clause.has(Smoking | Tense | Pronoun | Patient),
        _ => false,
    }
}

pub fn add(clause: &Clause, products: &mut Vec<OtherProduct>) {
    for (concept, product) in [
        (Vaping, OtherProduct::Vaping),
        (Cannabis, OtherProduct::Cannabis),
        (Smokeless, OtherProduct::SmokelessTobacco),
    ] {
        if clause.has(concept) && !products.contains(&product) {
            products.push(product);
        }
    }
}
