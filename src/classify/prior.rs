//! The training text is far fuller of traps than real notes are, so the network's odds are moved back
//! where a trap is unlikely.

use super::reading::{Reading, Sentence};
use crate::{
    domain::Label,
    network::Probabilities,
    rules::{Basis, Reason},
    text::{Concept::*, Terms},
};

const ODDS_OF_PLAIN_AS_RULED: f32 = 4.0;
const ODDS_OF_UNSTATED_BEING_UNKNOWN: f32 = 3.0;

pub fn applied(network: Probabilities, reading: &Reading, sentence: &Sentence) -> Probabilities {
    let words = &reading.terms[sentence.terms.clone()];
    let naming = reading.statements_of(sentence).iter().filter(|it| it.mention.is_some());
    // Several statements may be a form's options.
    let is_plain = words.foreign_words() == 0 && !words.has(Relative) && naming.count() <= 1;
    // "Lupus smoker."
    let is_noun_after_diagnosis =
        matches!(words, [name, noun, _] if name.is_foreign() && noun.is(Assertive));
    let is_hint_or_in_passing = reading.findings(sentence).all(|it| it.reason == Reason::InPassing);
    let odds = match sentence.label {
        Label::Unknown if is_hint_or_in_passing => ODDS_OF_UNSTATED_BEING_UNKNOWN,
        Label::Unknown => 1.0,
        _ if is_noun_after_diagnosis => ODDS_OF_PLAIN_AS_RULED,
        _ if is_plain && sentence.basis != Some(Basis::Tense) => ODDS_OF_PLAIN_AS_RULED,
        _ => 1.0,
    };
    network.with_odds(sentence.label, odds)
}
