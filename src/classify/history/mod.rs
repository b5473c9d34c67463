//! Weighs a note's statements against each other, so that each gets a label in context.

mod clock;
mod pack_years;
mod quit_time;
mod standing;

pub use clock::Clock;
pub use pack_years::{PackYears, pack_years};

use super::{claim::Claim, clause::Link, statement::Statement};
use crate::{
    domain::Label,
    text::{Concept::*, Term, Terms, When},
};

/// What decided a statement's label.
#[derive(Clone, Copy)]
pub enum Basis {
    /// The cue of the statement with this index.
    Cue(usize),
    Model,
}

/// What the note as a whole says.
pub struct History {
    /// One for each statement.
    pub labels: Vec<(Label, Basis)>,
    /// When the smoking ended, if it did and the note says when.
    pub quit: Option<When>,
    /// The note denies smoking for life.
    pub never: bool,
}

/// `tenses`: the model's label for each statement that leaves its tense open.
pub fn resolve(statements: &[Statement], tenses: &[Option<Label>], clock: Clock) -> History {
    let stands = standing::standing(statements, clock);
    let present = standing::present(statements, tenses, &stands, clock);
    let smokes_now = present.contains(&true);
    // With smoking in the present, no quit, denial or doubt changes another statement.
    let with_claim = |claim: Claim| {
        let stands = &stands;
        (0..statements.len())
            .filter(move |&at| !smokes_now && stands[at] && statements[at].claim == claim)
    };
    // "Previously quit for a year" does not end smoking that reads as present.
    let reads_as_present = tenses.contains(&Some(Label::CurrentSmoker));
    let lasted = |&at: &usize| !reads_as_present || !standing::was_brief(&statements[at]);
    let ending =
        with_claim(Claim::Stopped).rfind(lasted).or_else(|| with_claim(Claim::UsedTo).next());
    let denial = with_claim(Claim::Denies)
        .max_by_key(|&at| (is_lifelong(&statements[at]), statements[at].clause.has(Now)));
    let quit = ending.and_then(|_| quit_time::last_quit(statements, &stands, clock));
    let weighing = Weighing {
        statements,
        ending,
        denial,
        doubt: with_claim(Claim::Unplaced).next_back(),
        never: denial.is_some_and(|at| is_lifelong(&statements[at])),
        after_quit: if clock.is_recent(quit) { Label::CurrentSmoker } else { Label::PastSmoker },
        is_answered: statements.iter().any(|statement| {
            !matches!(statement.claim, Claim::Named | Claim::Passing | Claim::Aside)
        }),
    };
    let label = |at: usize| match (present[at], tenses[at]) {
        (true, Some(_)) => (Label::CurrentSmoker, Basis::Model),
        (true, None) => (Label::CurrentSmoker, Basis::Cue(at)),
        (false, tense) => weighing.label(at, stands[at], tense.unwrap_or(Label::Smoker)),
    };
    History { labels: (0..statements.len()).map(label).collect(), quit, never: weighing.never }
}

fn is_lifelong(statement: &Statement) -> bool {
    // "Never smoked a pipe" leaves cigarettes open.
    let only_other_form = statement.clause.has(OtherForm) && !statement.clause.has(Cigarette);
    (statement.cue.is(Lifetime) || statement.clause.has(Lifetime)) && !only_other_form
}

/// Nothing affirms it but that cigarettes are named, which cannot outweigh a denial.
fn is_circumstantial(statement: &Statement) -> bool {
    let clause = &statement.clause;
    let is_affirmed = clause.has(Assertive | Affirm | Yes | History | OtherForm | Start | Since)
        || clause.terms.any(|term| term.is_rate() || term.is_dose());
    !is_affirmed
        && !clause.is_slot()
        && clause.link != Link::Contrast
        && statement.mention.is_some()
}

/// The statements that can overrule others, by index.
struct Weighing<'a> {
    statements: &'a [Statement<'a>],
    ending: Option<usize>,
    denial: Option<usize>,
    doubt: Option<usize>,
    never: bool,
    /// Past, or current if the quit lies within `--quit-months`.
    after_quit: Label,
    /// Something more is said than the bare keyword, which is then only a heading.
    is_answered: bool,
}

impl Weighing<'_> {
    fn label(&self, at: usize, stands: bool, tense: Label) -> (Label, Basis) {
        let statement = &self.statements[at];
        let own = |label| (label, Basis::Cue(at));
        let overruled = || self.ended().or_else(|| self.denied(self.never));
        match statement.claim {
            Claim::Aside | Claim::Unanswered | Claim::Passing => own(Label::Unknown),
            Claim::Denies => own(Label::NonSmoker),
            Claim::Smokes | Claim::Relapsed => overruled().unwrap_or(own(Label::PastSmoker)),
            // "Tried one once" does not unsay "never a smoker".
            Claim::UsedTo if self.never && statement.cue.is(Temporary) => own(Label::Unknown),
            Claim::Stopped | Claim::UsedTo if self.never && !stands => own(Label::Unknown),
            Claim::Stopped | Claim::UsedTo => own(self.after_quit),
            Claim::ShouldQuit => {
                self.ended().or_else(|| self.denied(true)).unwrap_or(own(Label::CurrentSmoker))
            }
            Claim::Unplaced if statement.mention.is_none() => own(Label::Unknown),
            Claim::Unplaced => overruled().unwrap_or(own(Label::Smoker)),
            Claim::Named if self.is_answered => own(Label::Unknown),
            Claim::Untensed | Claim::Named if !tense.has_smoked() => (tense, Basis::Model),
            Claim::Untensed if self.denial.is_some() && is_circumstantial(statement) => {
                own(Label::Unknown)
            }
            Claim::Untensed | Claim::Named => {
                // "Never cigarettes" says nothing of cigars.
                let is_other_form = self
                    .denial
                    .is_some_and(|at| !standing::covers(&self.statements[at], statement));
                // A figure alone, as in a guideline's threshold, does not unsay "never".
                let has_figures = stands
                    && statement.clause.terms.any(Term::is_dose)
                    && statement.clause.has(Assertive | Pronoun | Patient);
                let denied = || {
                    self.denied(self.never && !has_figures).filter(|_| {
                        !is_other_form && self.yields_to_denial(statement, stands, tense)
                    })
                };
                let doubted = self
                    .doubt
                    .filter(|&doubt| doubt > at)
                    .map(|doubt| (Label::Smoker, Basis::Cue(doubt)));
                self.ended().or_else(denied).or(doubted).unwrap_or((tense, Basis::Model))
            }
        }
    }

    fn ended(&self) -> Option<(Label, Basis)> {
        Some((self.after_quit, Basis::Cue(self.ending?)))
    }

    /// Smoking in one place and a denial in another is smoking in the past, unless the denial `voids` it.
    fn denied(&self, voids: bool) -> Option<(Label, Basis)> {
        let at = self.denial?;
        let is_void = voids || self.statements[at].is_correction;
        Some((if is_void { Label::Unknown } else { Label::PastSmoker }, Basis::Cue(at)))
    }

    /// A history fits with a denial. Smoking that reads as present contradicts it, and wins.
    fn yields_to_denial(&self, statement: &Statement, stands: bool, tense: Label) -> bool {
        let clause = &statement.clause;
        let is_only_a_code =
            !clause.has(Assertive | Cigarette | OtherForm) && !clause.terms.any(Term::is_rate);
        let is_denied_for_now = self.denial.is_some_and(|at| self.statements[at].clause.has(Now));
        tense != Label::CurrentSmoker
            || !stands
            || standing::spans_years(statement)
            || is_denied_for_now
            || (self.never && is_only_a_code)
    }
}
