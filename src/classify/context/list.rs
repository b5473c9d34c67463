//! A cue that reaches over commas to the bare items of a list: "denies fever, alcohol, tobacco".

use crate::{
    classify::clause::{Clause, HABITS, Link, NOT_SMOKING},
    text::{Concept::*, Concepts, Term, Terms},
};

/// An item that opens with one of these is a statement of its own.
const OWN_VERB: Concepts =
    Concepts::of(&[Yes, Quit, Intent, Relapse, Tense, Pronoun, Patient, Who]);
/// So is one with these, unless it is one of several alternatives or they describe another noun.
const OWN_ADJECTIVE: Concepts = Concepts::of(&[Affirm, Now, Former]);
const MOST_ITEMS_AHEAD: usize = 4;

#[derive(Default)]
pub struct OpenList<'a> {
    cue: Option<&'a Term>,
}

impl<'a> OpenList<'a> {
    /// The negation, doubt or advice that covers `clauses[0].terms[mention]` from another clause.
    pub fn covering(&self, clauses: &[Clause<'a>], mention: usize) -> Option<&'a Term> {
        let clause = &clauses[0];
        let (before, term, after) =
            (&clause.terms[..mention], &clause.terms[mention], &clause.terms[mention + 1..]);
        let rest = || {
            clauses[1..].iter().take(MOST_ITEMS_AHEAD).take_while(|next| next.link == Link::List)
        };
        let is_alternative = clause.has(Or)
            || rest().any(|next| next.has(Or) && !next.has(Negation | Tense | Pronoun));
        let is_reported = self.cue.is_some_and(|cue| cue.is(Reports));
        let stands_alone = clause.is_slot()
            || clause.terms.any(Term::is_quantity)
            || term.is(Now | Former | Quit | Negation)
            || before.has(OWN_VERB)
            || (before.has(OWN_ADJECTIVE) && !clause.has(Or))
            || ((term.is(Assertive) || before.has(History)) && !is_alternative)
            || (after.has(Yes | Now | Former | Quit | Relapse | PerTime)
                && !after.has(Or)
                && !is_reported);
        if stands_alone {
            return None;
        }
        let answer_ahead = || {
            let is_item = |next: &&Clause| {
                !next.has(Negation | Affirm | Now) || shared_answer(next).is_some()
            };
            rest()
                .take_while(is_item)
                .find_map(shared_answer)
                .filter(|_| after.is_empty() && !term.is(Assertive))
        };
        self.cue.filter(|_| clause.link == Link::List).or_else(answer_ahead)
    }

    pub fn pass(&mut self, clause: &Clause<'a>) {
        let body = clause.body();
        let opener = body
            .iter()
            .rposition(|term| term.is(Negation | Unknown | Advice) && !term.is(Narrow | HABITS));
        self.cue = match opener {
            Some(at) => {
                // A negation with nothing after it, or straight after its own topic, is an answer.
                let topic = if at == 0 {
                    clause.label().has(HABITS)
                } else {
                    body[at].is(No) && body[at - 1].is(HABITS)
                };
                (at + 1 < body.len() && !topic).then(|| &body[at])
            }
            None => {
                let has_own_noun = body.get(1).is_some_and(Term::is_foreign);
                let is_statement =
                    body.is_at(0, OWN_VERB) || (body.is_at(0, OWN_ADJECTIVE) && !has_own_noun);
                self.cue.filter(|_| clause.link == Link::List && !clause.is_slot() && !is_statement)
            }
        };
    }
}

/// The end of "tobacco, alcohol and drugs are denied".
fn shared_answer<'a>(clause: &Clause<'a>) -> Option<&'a Term> {
    let (answer, item) = clause.terms.split_last().filter(|(last, _)| last.is(No | Unknown))?;
    let is_passive = answer.is(Reports) && item.tail(3).has(Tense);
    let is_linked =
        item.ends_in(Tense | Colon) || answer.is(Unknown) || !answer.is(Negation | Number);
    let is_alone = item.is_empty() && clause.before(0).tail(2).has(NOT_SMOKING);
    (is_passive || is_alone || (is_linked && item.is_at(0, NOT_SMOKING))).then_some(answer)
}
