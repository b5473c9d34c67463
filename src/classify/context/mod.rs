//! Walks a note's clauses, following topic and subject, and collects what is said about smoking.

mod aside;
mod list;
mod mention;
mod products;
mod section;
mod subject;
mod thread;

use std::cell::OnceCell;

use list::OpenList;
use mention::smoking_mention;
use subject::Subject;
use thread::Thread;

use super::{
    claim::{Claim, Cued, claim},
    clause::{Clause, HABITS, Link, PRODUCTS, SECTIONS, clauses},
    statement::Statement,
};
use crate::{
    domain::OtherProduct,
    lexicon::Lexicon,
    text::{self, Concept::*, Concepts, Term, Terms},
};

/// A note says whether it is a child's within this many bytes.
const OPENING_BYTES: usize = 400;

#[derive(Default)]
pub struct Findings<'a> {
    pub statements: Vec<Statement<'a>>,
    pub other_products: Vec<OtherProduct>,
}

/// `on_topic`: the text answers a question about smoking, as a form field does.
pub fn find<'a>(lexicon: &Lexicon, text: &str, terms: &'a [Term], on_topic: bool) -> Findings<'a> {
    let mut walk = Walk {
        lexicon,
        text,
        terms,
        is_childs: OnceCell::new(),
        subject: Subject::default(),
        thread: Thread::new(on_topic),
        correcting: false,
        findings: Findings::default(),
    };
    for sentence in text::sentences(terms).filter(|sentence| !terms[sentence.start].is(LineBreak)) {
        walk.sentence(sentence.start, &terms[sentence]);
    }
    void_pick_lists(&mut walk.findings.statements);
    walk.findings.other_products.sort();
    walk.findings
}

/// "Never smoker / Former smoker / Current smoker" offers the answers and gives none.
fn void_pick_lists(statements: &mut [Statement]) {
    for last in 2..statements.len() {
        let options = &mut statements[last - 2..=last];
        let is_offered = |claim| {
            options.iter().any(|option| option.claim == claim && option.clause.body().len() <= 2)
        };
        if options[0].thread == options[2].thread
            && [Claim::Denies, Claim::UsedTo, Claim::Smokes].into_iter().all(is_offered)
        {
            options.iter_mut().for_each(|option| option.claim = Claim::Unanswered);
        }
    }
}

struct Walk<'a, 'b> {
    lexicon: &'b Lexicon,
    text: &'b str,
    terms: &'a [Term],
    is_childs: OnceCell<bool>,
    subject: Subject<'a>,
    thread: Thread,
    /// The next statement replaces those before it.
    correcting: bool,
    findings: Findings<'a>,
}

impl<'a> Walk<'a, '_> {
    /// `start` is where `sentence` lies in the note's terms.
    fn sentence(&mut self, start: usize, sentence: &'a [Term]) {
        let concepts = sentence.concepts();
        self.subject.begin_sentence();
        if !concepts.has(Smoking | PRODUCTS | Relative) && !self.thread.is_open() {
            return;
        }
        let clauses = clauses(sentence);
        let first_topic =
            clauses.iter().find(|clause| clause.has(HABITS | SECTIONS.without(Section)));
        self.correcting &= self.thread.is_adjacent();
        self.thread.begin_sentence(
            first_topic.is_some_and(|clause| smoking_mention(clause, concepts, false).is_some()),
        );
        let (mut list, mut is_stale) = (OpenList::default(), false);
        for (index, clause) in clauses.iter().enumerate() {
            self.correcting |= clause.has(Correction) && self.thread.is_adjacent();
            is_stale &= clause.link != Link::Contrast && !clause.has(Update | Correction);
            is_stale |= clause.has(Stale);
            if let Some((mention, claim, cue)) = self.clause(&clauses[index..], concepts, &list) {
                // "Current smoker (last reviewed 2015)".
                let is_marked_stale = |next: &Clause| {
                    next.has(Stale) && !next.has(Smoking) && next.link == Link::List
                };
                self.findings.statements.push(Statement {
                    clause: *clause,
                    before: &self.terms[..start + clause.offset],
                    mention,
                    claim,
                    cue,
                    thread: self.thread.number(),
                    is_stale: is_stale || clauses.get(index + 1).is_some_and(is_marked_stale),
                    is_update: sentence.head(3).has(Update) || clause.has(Update),
                    is_correction: std::mem::take(&mut self.correcting),
                });
            }
            list.pass(clause);
        }
        if concepts.has(Gap) {
            self.thread.close();
        }
    }

    /// Reads `clauses[0]` for its mention, claim and cue. The rest of the sentence may finish its list.
    fn clause(
        &mut self,
        clauses: &[Clause<'a>],
        sentence: Concepts,
        list: &OpenList<'a>,
    ) -> Option<(Option<usize>, Claim, Term)> {
        let clause = &clauses[0];
        let mention = smoking_mention(clause, sentence, self.thread.is_adjacent());
        let product = clause.terms.iter().position(|term| term.is(PRODUCTS));
        let other = self.subject.pass(clause, mention.or(product)).copied();
        if let Some(at) = product.filter(|_| other.is_none())
            && products::is_in_use(clause, sentence, self.claim_in_list(clauses, at, list))
            && self.by_section(clause, at).is_none()
        {
            products::add(clause, &mut self.findings.other_products);
        }
        let Some(at) = mention else {
            let cued =
                self.thread.is_open().then(|| claim(clause, None, self.lexicon.negation_reach))?;
            let (claim, cue) =
                self.thread.carry_on(clause, cued, other, self.subject.is_surely_patient())?;
            return Some((None, claim, cue));
        };
        let cued = self.claim_in_list(clauses, at, list);
        let claim = cued.map(|(claim, _)| claim);
        let aside = other
            .or_else(|| aside::advice(clause, at, claim?, self.subject.seen()).copied())
            .or_else(|| self.mothers(clause, sentence, claim))
            .or_else(|| self.by_section(clause, at));
        let (claim, cue) =
            aside.map(|cue| (Claim::Aside, cue)).or(cued.map(|(claim, cue)| (claim, *cue))).unzip();
        self.thread.mention(claim, aside);
        if claim == Some(Claim::Denies) && clause.has(Lifetime) && !clause.has(OtherForm) {
            self.thread.deny_for_life();
        }
        Some((mention, claim.unwrap_or(Claim::Passing), cue.unwrap_or(clause.terms[at])))
    }

    fn claim_in_list(
        &self,
        clauses: &[Clause<'a>],
        mention: usize,
        list: &OpenList<'a>,
    ) -> Option<Cued<'a>> {
        let clause = &clauses[0];
        let own = claim(clause, Some(mention), self.lexicon.negation_reach);
        match list.covering(clauses, mention) {
            Some(cue) if aside::is_advice(cue, clause, mention) => {
                own.filter(|(claim, _)| *claim == Claim::ShouldQuit).or(Some((Claim::Aside, cue)))
            }
            Some(cue) if cue.is(Unknown) => Some((Claim::Unanswered, cue)),
            Some(cue) if !clause.has(Intent | Quit | Override) => {
                Some((if clause.has(Since) { Claim::Stopped } else { Claim::Denies }, cue))
            }
            _ => own,
        }
    }

    /// Smoking in pregnancy, in a child's note, is the mother's.
    fn mothers(&self, clause: &Clause, sentence: Concepts, claim: Option<Claim>) -> Option<Term> {
        if !sentence.has(Pregnancy) || self.subject.seen().has(Patient) {
            return None;
        }
        let is_impersonal = claim == Some(Claim::Denies) && !sentence.has(Pronoun);
        let is_childs = || {
            let opening =
                self.lexicon.terms(self.text, 0..self.text.floor_char_boundary(OPENING_BYTES));
            self.terms.has(Child) || opening.has(Child)
        };
        let cue = clause.sentence.iter().find(|term| term.is(Pregnancy)).copied();
        cue.filter(|_| is_impersonal || *self.is_childs.get_or_init(is_childs))
    }

    /// The heading that sets the mention aside, unless the clause shows that it is the patient's all the same.
    fn by_section(&self, clause: &Clause, mention: usize) -> Option<Term> {
        if self.subject.seen().has(Patient) {
            return None;
        }
        let heading =
            section::set_aside_section(self.lexicon, self.text, clause.terms[mention].start)?;
        let is_own = if heading.is(FamilySection) {
            let is_own_slot = mention < clause.value && clause.offset == 0;
            // "Family history: unremarkable" names nobody whom a bare "smokes" could be about.
            let is_orphan = !self.subject.has_met_relative()
                && (clause.terms[mention].is(Now) || clause.terms[0].is(Reports));
            is_own_slot || is_orphan
        } else {
            heading.is(AdviceSection)
                && (self.subject.seen().has(Pronoun | Possessive)
                    || clause.terms.any(Term::is_dose))
        };
        (!is_own).then_some(heading)
    }
}
