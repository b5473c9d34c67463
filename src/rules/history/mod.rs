//! Weighs a note's statements against each other, so that each gets a label in context.

mod freshness;

pub use freshness::holding;

use super::{Claim, Clock, Statement};
use crate::{
    domain::Label,
    text::{Concept::*, Term, Terms},
};

/// What decided a statement's label.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    /// The finding of the statement with this index.
    Statement(usize),
    /// No rule settles the tense.
    Tense,
}

/// Each statement's label, where any quit is past. `tenses` has one for each open statement.
pub fn weigh(
    statements: &[Statement],
    tenses: &[Option<Label>],
    clock: Clock,
) -> Vec<(Label, Basis)> {
    let holds = holding(statements, clock);
    let present = freshness::present(statements, &holds, clock);
    // With smoking in the present, no quit, denial or doubt changes another statement.
    let smokes_now = present.contains(&true);
    let with_claim = |claim: Claim| {
        let holds = &holds;
        (0..statements.len())
            .filter(move |&at| !smokes_now && holds[at] && statements[at].claim() == claim)
    };
    let lasted = |&at: &usize| !statements[at].clause.has(Temporary);
    let weighing = Weighing {
        statements,
        ending: with_claim(Claim::Stopped)
            .rfind(lasted)
            .or_else(|| with_claim(Claim::UsedTo).next()),
        denial: with_claim(Claim::Denies).max_by_key(|&at| denies_for_life(&statements[at])),
        doubt: with_claim(Claim::Unplaced).next_back(),
        is_answered: statements.iter().any(|statement| {
            !matches!(statement.claim(), Claim::Named | Claim::Passing | Claim::Aside)
        }),
    };
    let label = |at: usize| match present[at] {
        true => (Label::CurrentSmoker, Basis::Statement(at)),
        false => weighing.label(at, holds[at], tenses[at].unwrap_or(Label::Smoker)),
    };
    (0..statements.len()).map(label).collect()
}

pub fn denies_for_life(statement: &Statement) -> bool {
    // "Never smoked a pipe" leaves cigarettes open.
    let only_other_form = statement.clause.has(OtherForm) && !statement.clause.has(Cigarette);
    let is_lifelong = statement.cue().is(Lifetime) || statement.clause.has(Lifetime);
    statement.claim() == Claim::Denies && is_lifelong && !only_other_form
}

/// The statements that can overrule others, by index.
struct Weighing<'a> {
    statements: &'a [Statement<'a>],
    ending: Option<usize>,
    denial: Option<usize>,
    doubt: Option<usize>,
    /// Something more is said than the bare keyword, which is then only a heading.
    is_answered: bool,
}

impl Weighing<'_> {
    fn label(&self, at: usize, holds: bool, tense: Label) -> (Label, Basis) {
        let statement = &self.statements[at];
        let own = |label| (label, Basis::Statement(at));
        let ended = self.ending.map(|at| (Label::PastSmoker, Basis::Statement(at)));
        let never = self.denial.is_some_and(|at| denies_for_life(&self.statements[at]));
        // A lifelong denial unsays a mere word, but not the patient's own figures.
        let is_unsaid = never && !(holds && statement.clause.terms.any(Term::is_dose));
        let overruled = ended.or(self.denied(is_unsaid));
        match statement.claim() {
            Claim::Aside | Claim::Unanswered | Claim::Passing => own(Label::Unknown),
            Claim::Denies => own(Label::NonSmoker),
            Claim::Smokes | Claim::Relapsed => overruled.unwrap_or(own(Label::PastSmoker)),
            Claim::Stopped | Claim::UsedTo if never && !holds => own(Label::Unknown),
            Claim::Stopped | Claim::UsedTo => own(Label::PastSmoker),
            Claim::ShouldQuit => ended.or(self.denied(true)).unwrap_or(own(Label::CurrentSmoker)),
            Claim::Unplaced if statement.mention.is_none() => own(Label::Unknown),
            Claim::Unplaced => overruled.unwrap_or(own(Label::Smoker)),
            Claim::Named if self.is_answered => own(Label::Unknown),
            Claim::Untensed | Claim::Named if !tense.has_smoked() => (tense, Basis::Tense),
            Claim::Untensed | Claim::Named => {
                let contradicts_denial = tense == Label::CurrentSmoker
                    && holds
                    && !never
                    && !freshness::spans_years(statement);
                let denied = self.denied(is_unsaid).filter(|_| !contradicts_denial);
                let doubt = self.doubt.filter(|&doubt| doubt > at);
                let doubted = doubt.map(|doubt| (Label::Smoker, Basis::Statement(doubt)));
                ended.or(denied).or(doubted).unwrap_or((tense, Basis::Tense))
            }
        }
    }

    /// Smoking in one place and a denial in another is smoking in the past, unless the denial `unsays` it.
    fn denied(&self, unsays: bool) -> Option<(Label, Basis)> {
        let at = self.denial?;
        let is_void = unsays || self.statements[at].is_correction;
        Some((if is_void { Label::Unknown } else { Label::PastSmoker }, Basis::Statement(at)))
    }
}
