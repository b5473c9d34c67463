//! A cue that reaches over commas to the bare items of a list: "denies fever, alcohol, tobacco".

use crate::{
    rules::clause::{Clause, HABITS, Link},
    text::{Concept::*, Concepts, Term, Terms},
};

/// An item that opens with one of these is a statement of its own.
const OWN_VERB: Concepts =
    Concepts::of(&[Yes, Quit, Intent, Relapse, Tense, Pronoun, Patient, Who]);
const MOST_ITEMS_AHEAD: usize = 4;

#[derive(Default)]
pub struct OpenList<'a> {
    cue: Option<&'a Term>,
}

impl<'a> OpenList<'a> {
    /// The negation, doubt or advice that covers `clauses[0].terms[mention]` from another clause.
    pub fn covering(&self, clauses: &[Clause<'a>], mention: usize) -> Option<&'a Term> {
        let clause = &clauses[0];
        let (before, term) = (&clause.terms[..mention], &clause.terms[mention]);
        let mut rest =
            clauses[1..].iter().take(MOST_ITEMS_AHEAD).take_while(|next| next.link == Link::List);
        let is_alternative = clause.has(Or) || rest.clone().any(|next| next.has(Or));
        let has_own_verb = before.has(OWN_VERB) || term.is(Now | Former | Quit | Negation);
        let has_own_detail = clause.is_slot() || clause.terms.any(Term::is_quantity);
        let is_affirmed = term.is(Assertive) || clause.has(Affirm | Now | Former | History | Yes);
        if has_own_verb || has_own_detail || (is_affirmed && !is_alternative) {
            return None;
        }
        self.cue.filter(|_| clause.link == Link::List).or_else(|| rest.find_map(shared_answer))
    }

    pub fn pass(&mut self, clause: &Clause<'a>) {
        let body = clause.body();
        let is_opener = |it: &Term| it.is(Negation | Unknown | Advice) && !it.is(Narrow | HABITS);
        self.cue = match body.iter().rposition(is_opener) {
            Some(at) => {
                let follows_its_topic = match at {
                    0 => clause.label().has(HABITS),
                    _ => body[at].is(No) && body[at - 1].is(HABITS),
                };
                let is_answer = at + 1 == body.len() || follows_its_topic;
                (!is_answer).then(|| &body[at])
            }
            None => {
                let is_item =
                    clause.link == Link::List && !clause.is_slot() && !body.is_at(0, OWN_VERB);
                self.cue.filter(|_| is_item)
            }
        };
    }
}

/// The end of "tobacco, alcohol and drugs are denied".
fn shared_answer<'a>(clause: &Clause<'a>) -> Option<&'a Term> {
    let (answer, item) = clause.terms.split_last()?;
    let is_passive = answer.is(No) && answer.is(Reports) && item.tail(3).has(Tense);
    is_passive.then_some(answer)
}
