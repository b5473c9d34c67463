//! Walks a note's clauses, following topic and subject, and collects what is said about smoking.

mod aside;
mod list;
mod mention;
mod products;
mod section;
mod subject;
mod topic;

use std::{cell::OnceCell, collections::BTreeSet};

use list::OpenList;
use mention::Sense;
use subject::Subject;
use topic::Topic;

use super::{
    Finding, Reason, Statement, claim,
    clause::{Clause, HABITS, Link, PRODUCTS, SECTIONS, clauses},
};
use crate::{
    domain::OtherProduct,
    lexicon::Lexicon,
    text::{self, Concept::*, Concepts, Term, Terms},
};

/// All in text order.
#[derive(Default)]
pub struct Findings<'a> {
    pub statements: Vec<Statement<'a>>,
    /// Keywords that are not about tobacco smoking at all.
    pub dismissed: Vec<Finding>,
    pub other_products: BTreeSet<OtherProduct>,
}

/// `on_topic`: the text answers a question about smoking, as a form field does.
pub fn find<'a>(lexicon: &Lexicon, text: &str, terms: &'a [Term], on_topic: bool) -> Findings<'a> {
    let mut walk = Walk {
        lexicon,
        text,
        terms,
        is_childs: OnceCell::new(),
        subject: Subject::default(),
        topic: Topic::new(on_topic),
        correcting: false,
        findings: Findings::default(),
    };
    for sentence in text::sentences(terms).filter(|sentence| !terms[sentence.start].is(LineBreak)) {
        walk.sentence(sentence.start, &terms[sentence]);
    }
    walk.findings
}

struct Walk<'a, 'b> {
    lexicon: &'b Lexicon,
    text: &'b str,
    terms: &'a [Term],
    is_childs: OnceCell<bool>,
    subject: Subject<'a>,
    topic: Topic,
    /// The next statement replaces those before it.
    correcting: bool,
    findings: Findings<'a>,
}

impl<'a> Walk<'a, '_> {
    /// `start` is where `sentence` lies in the note's terms.
    fn sentence(&mut self, start: usize, sentence: &'a [Term]) {
        let concepts = sentence.concepts();
        self.subject.begin_sentence();
        if !concepts.has(Smoking | PRODUCTS | Relative | LookAlike) && !self.topic.is_open() {
            return;
        }
        let clauses = clauses(sentence);
        let first_topic = clauses.iter().find(|it| it.has(HABITS | SECTIONS.without(Section)));
        let alone = Sense { sentence: concepts, on_topic: false };
        self.correcting &= self.topic.is_adjacent();
        self.topic.begin_sentence(first_topic.is_some_and(|it| alone.mention(it).is_some()));
        let (mut list, mut is_stale) = (OpenList::default(), false);
        for (index, clause) in clauses.iter().enumerate() {
            self.correcting |= clause.has(Correction) && self.topic.is_adjacent();
            is_stale &= clause.link != Link::Contrast && !clause.has(Update | Correction);
            is_stale |= clause.has(Stale);
            let sense = Sense { on_topic: self.topic.is_adjacent(), ..alone };
            let dismissed = (0..clause.terms.len()).filter_map(|at| sense.dismissal(clause, at));
            self.findings.dismissed.extend(dismissed);
            let mention = sense.mention(clause);
            if let Some((finding, veto)) = self.clause(&clauses[index..], mention, concepts, &list)
            {
                self.topic.renew(Some(finding.claim()), veto);
                self.findings.statements.push(Statement {
                    clause: *clause,
                    before: &self.terms[..start + clause.offset],
                    mention,
                    finding,
                    veto,
                    topic: self.topic.number,
                    is_stale,
                    is_update: sentence.head(3).has(Update) || clause.has(Update),
                    is_correction: std::mem::take(&mut self.correcting),
                });
            }
            list.pass(clause);
        }
        if concepts.has(Gap) {
            self.topic.close();
        }
    }

    /// Reads `clauses[0]` for its finding and any veto. The rest of the sentence may finish its list.
    fn clause(
        &mut self,
        clauses: &[Clause<'a>],
        mention: Option<usize>,
        sentence: Concepts,
        list: &OpenList<'a>,
    ) -> Option<(Finding, Option<Finding>)> {
        let clause = &clauses[0];
        let product = clause.terms.iter().position(|term| term.is(PRODUCTS));
        let other = self.subject.pass(clause, mention.or(product));
        if let Some(at) = product.filter(|_| other.is_none())
            && products::is_in_use(clause, sentence, self.read(clauses, at, list))
            && self.by_section(clause, at).is_none()
        {
            self.findings.other_products.extend(products::named_in(clause));
        }
        let Some(at) = mention else {
            let reach = self.lexicon.negation_reach;
            let finding = self.topic.is_open().then(|| claim::read(clause, None, reach))?;
            let inherited = self.topic.veto.filter(|_| !self.subject.is_surely_patient());
            return Some((self.topic.carry_on(clause, finding)?, other.or(inherited)));
        };
        let finding = self.read(clauses, at, list);
        let veto = other
            .or_else(|| aside::advice(clause, at, finding.claim()))
            .or_else(|| self.mothers(clause, sentence))
            .or_else(|| self.by_section(clause, at));
        Some((finding, veto))
    }

    fn read(&self, clauses: &[Clause<'a>], mention: usize, list: &OpenList<'a>) -> Finding {
        let clause = &clauses[0];
        match list.covering(clauses, mention).filter(|_| !clause.has(Intent | Quit | Override)) {
            Some(cue) if aside::is_advice(cue, clause, mention) => Reason::AvoidanceAdvice.at(cue),
            Some(cue) if cue.is(Unknown) => Reason::NotKnown.at(cue),
            Some(cue) if clause.has(Since) => Reason::NoneSince.at(cue),
            Some(cue) => Reason::DeniedInList.at(cue),
            None => claim::read(clause, Some(mention), self.lexicon.negation_reach)
                .unwrap_or(Reason::InPassing.at(&clause.terms[mention])),
        }
    }

    /// Smoking in pregnancy, in a child's note, is the mother's.
    fn mothers(&self, clause: &Clause, sentence: Concepts) -> Option<Finding> {
        if !sentence.has(Pregnancy) || self.subject.seen.has(Patient) {
            return None;
        }
        let is_childs = self
            .is_childs
            .get_or_init(|| self.terms.has(Child) || self.lexicon.opening(self.text).has(Child));
        let cue = clause.sentence.iter().find(|term| *is_childs && term.is(Pregnancy));
        cue.map(|cue| Reason::MothersPregnancy.at(cue))
    }

    /// The heading that sets the mention aside, unless the clause shows that it is the patient's all the same.
    fn by_section(&self, clause: &Clause, mention: usize) -> Option<Finding> {
        let heading =
            section::set_aside_section(self.lexicon, self.text, clause.terms[mention].start)?;
        let is_own_slot = mention < clause.value && clause.offset == 0;
        let is_personal =
            self.subject.seen.has(Pronoun | Possessive) || clause.terms.any(Term::is_dose);
        let is_own = self.subject.seen.has(Patient)
            || (heading.is(FamilySection) && is_own_slot)
            || (heading.is(AdviceSection) && is_personal);
        (!is_own).then(|| Reason::OtherSection.at(&heading))
    }
}
