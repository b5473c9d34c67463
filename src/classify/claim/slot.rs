//! A `label: value` slot. The value answers the label, and outranks its words: "Current status: former".

use super::{Claim::*, Cued, words::Words};
use crate::{
    classify::clause::Clause,
    lexicon::Reach,
    text::{Concept::*, Term, Terms},
};

/// `mention` is in the label, or is none for a slot that adds to the topic before it.
pub fn claim<'a>(clause: &Clause<'a>, mention: Option<usize>, reach: Reach) -> Option<Cued<'a>> {
    let (label, value) = (clause.label(), clause.body());
    let mention = mention.filter(|&at| at < label.len());
    let is_dated = value.any(Term::is_time);
    // "Last cigarette: May" is a quit or not by its date.
    if is_dated && label.any(|term| term.is(Quit) && term.is(Intent)) {
        return Words { terms: clause.terms, mention, reach }.claim();
    }
    let topic = &clause.terms[mention.unwrap_or(0)];
    let in_value = value.iter().position(|term| term.is(Smoking) && !term.is_quantity());
    let asked = Words { terms: label, mention, reach }.claim();
    let answer = Words { terms: value, mention: in_value, reach }.claim();
    let quit_claim = |cue: &'a Term| (if cue.is(Detail) { UsedTo } else { Stopped }, cue);
    let label_stands =
        !value.is_empty() && !clause.is_question() && (topic.is(Assertive | Affirm) || is_dated);
    Some(match (asked, answer) {
        // "Non-smoker: no"
        (Some((Denies, _)), Some((Denies, no))) if in_value.is_none() && !no.is(Lifetime) => {
            (Smokes, no)
        }
        // "Tobacco-free: no"
        (Some((Stopped, cue)), Some((Denies, no))) if cue.is(Smoking) && !cue.is(Intent) => {
            (Smokes, no)
        }
        // "Ready to quit: no"
        (Some((ShouldQuit, cue)), Some((Denies | Untensed | Smokes, _))) if mention.is_none() => {
            (ShouldQuit, cue)
        }
        // "Former smoker: no"
        (Some((Stopped | UsedTo | ShouldQuit | Relapsed, _)), Some((Denies, no)))
            if !no.is(Lifetime | Smoking) =>
        {
            (Unanswered, no)
        }
        (Some((Stopped, cue)), Some((UsedTo | Untensed, _))) => quit_claim(cue),
        (Some((Stopped, cue)), None) if is_dated => quit_claim(cue),
        // "Former smoker: yes"
        (
            Some(asked @ (Smokes | UsedTo | Denies | ShouldQuit | Relapsed, _)),
            Some((Untensed | Named, _)),
        ) => asked,
        // "Ever smoked: yes"
        (_, Some((Untensed, yes)))
            if yes.is(Yes) && label.has(History | Lifetime) && !value.any(Term::is_quantity) =>
        {
            (Unplaced, yes)
        }
        (_, Some((Untensed, yes))) if value.len() == 1 && yes.is(Yes | PerTime) => (Smokes, yes),
        (_, Some((Named, term))) => (Untensed, term),
        (_, Some(answer)) => answer,
        // "Tobacco abuse: patch offered"
        (Some(asked), None) if label_stands && asked.0 != Named => asked,
        // "Any cigarettes? A few."
        (_, None)
            if mention.is_some()
                && clause.is_question()
                && value.len() == 1
                && value[0].number().is_some() =>
        {
            (Smokes, &value[0])
        }
        (_, None) => (Unanswered, topic),
    })
}
