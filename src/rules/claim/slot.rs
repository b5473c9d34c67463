//! A `label: value` slot. The value answers the label, and outranks its words: "Current status: former".

use super::words::Words;
use crate::{
    lexicon::Reach,
    rules::{Claim::*, Finding, Reason, clause::Clause},
    text::{Concept::*, Term, Terms},
};

/// `mention` is in the label, or is none for a slot that adds to the topic before it.
pub fn read(clause: &Clause, mention: Option<usize>, reach: Reach) -> Option<Finding> {
    let (label, value) = (clause.label(), clause.body());
    let mention = mention.filter(|&at| at < label.len());
    let is_dated = value.any(Term::is_time);
    // "Last cigarette: May" is a quit or not by its date.
    if is_dated && label.any(|term| term.is(Quit) && term.is(Intent)) {
        return Words { terms: clause.terms, mention, reach }.finding();
    }
    let topic = &clause.terms[mention.unwrap_or(0)];
    let in_value = value.iter().position(|term| term.is(Smoking) && !term.is_quantity());
    let asked = Words { terms: label, mention, reach }.finding();
    let Some(answer) = Words { terms: value, mention: in_value, reach }.finding() else {
        // "Tobacco abuse: patch offered".
        let label_is_a_statement = !value.is_empty()
            && !clause.is_question()
            && (topic.is(Assertive | Affirm) || is_dated);
        let stated = asked.filter(|asked| label_is_a_statement && asked.claim() != Named);
        return Some(stated.map_or(Reason::NoAnswer.at(topic), as_answered));
    };
    let cue = &answer.cue;
    let is_bare_no = answer.claim() == Denies && !cue.is(Lifetime | Smoking) && in_value.is_none();
    let is_yes = matches!(answer.claim(), Untensed | Named);
    let asks_if_ever = label.has(History | Lifetime) && !value.any(Term::is_quantity);
    let asks_if_asked = label.has(Unknown) && value.len() == 1 && cue.is(Yes | No);
    Some(match asked.map(|asked| (asked.claim(), asked)) {
        _ if asks_if_asked => Reason::NoAnswer.at(topic),
        // "Non-smoker: no".
        Some((Denies, _)) if is_bare_no => Reason::OppositeDenied.at(cue),
        // "Ready to quit: no".
        Some((ShouldQuit, asked)) if mention.is_none() && (is_bare_no || is_yes) => asked,
        // "Former smoker: no".
        Some((Stopped | UsedTo | ShouldQuit | Relapsed, _)) if is_bare_no => {
            Reason::NoAnswer.at(cue)
        }
        Some((Stopped, asked)) if is_yes || answer.claim() == UsedTo => as_answered(asked),
        // "Former smoker: yes".
        Some((Smokes | UsedTo | Denies | ShouldQuit | Relapsed, asked)) if is_yes => asked,
        _ if is_yes && cue.is(Yes) && asks_if_ever => Reason::EverSmoked.at(cue),
        _ if is_yes && value.len() == 1 && cue.is(Yes | PerTime) => Reason::AnsweredYes.at(cue),
        _ if answer.claim() == Named => Reason::Affirmed.at(cue),
        _ => answer,
    })
}

/// A form's quit date may be left over from a quit that did not last, so it ends nothing.
fn as_answered(asked: Finding) -> Finding {
    let is_quit_date = asked.claim() == Stopped && asked.cue.is(Detail);
    if is_quit_date { Reason::QuitDateGiven.at(&asked.cue) } else { asked }
}
