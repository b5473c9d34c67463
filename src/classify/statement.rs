//! Walks a note's clauses, following its topic, and collects what is said about smoking.

use std::{cell::LazyCell, ops::Range};

use super::{
    claim::{Claim, Cued, claim},
    clause::{
        Clause, HABITS, Link, NOT_SMOKING, PRODUCTS, SECTIONS, clauses, concepts_of, foreign_words,
    },
    mention::smoking_mention,
    negation::OpenList,
    section::set_aside_section,
    subject::{Subject, advice},
    thread::Thread,
};
use crate::{
    domain::OtherProduct,
    lexicon::Lexicon,
    text::{self, Concept::*, Concepts, Term},
};

/// A note says whether it is a child's within this many bytes.
const OPENING_BYTES: usize = 400;

/// A clause about smoking.
pub struct Statement<'a> {
    pub clause: Clause<'a>,
    /// All terms of the note before the clause.
    pub before: &'a [Term],
    pub mention: Option<usize>,
    pub claim: Claim,
    pub cue: Term,
    /// Statements with one number follow each other on the same topic.
    pub thread: usize,
    /// Copied from an older record.
    pub stale: bool,
    /// Marked as news, which outranks what came before.
    pub is_update: bool,
    pub is_correction: bool,
}

impl Statement<'_> {
    /// The sentence's byte range, without its bullet or line end.
    pub fn sentence_span(&self) -> Range<usize> {
        let mut words =
            self.clause.sentence.iter().filter(|term| !term.is(LineBreak | Gap | Dash | Cell));
        let last = words.next_back().unwrap_or(&self.cue);
        words.next().unwrap_or(last).start..last.end
    }

    pub fn shares_sentence(&self, other: &Self) -> bool {
        std::ptr::eq(self.clause.sentence, other.clause.sentence)
    }
}

#[derive(Default)]
pub struct Findings<'a> {
    pub statements: Vec<Statement<'a>>,
    pub other_products: Vec<OtherProduct>,
}

/// `on_topic`: the text answers a question about smoking, as a form field does.
pub fn find<'a>(lexicon: &Lexicon, text: &str, terms: &'a [Term], on_topic: bool) -> Findings<'a> {
    let is_childs = LazyCell::new(|| {
        let opening = lexicon.terms(text, 0..text.floor_char_boundary(OPENING_BYTES));
        (concepts_of(terms) | concepts_of(&opening)).has(Child)
    });
    let mut walk = Walk {
        lexicon,
        text,
        is_childs: &|| *is_childs,
        subject: Subject::default(),
        thread: Thread::new(on_topic),
        correcting: false,
        findings: Findings::default(),
    };
    for sentence in text::sentences(terms) {
        walk.sentence(&terms[..sentence.end], sentence.start);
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
            options.iter().any(|option| {
                option.claim == claim && option.clause.terms.len() - option.clause.value <= 2
            })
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
    is_childs: &'b dyn Fn() -> bool,
    subject: Subject<'a>,
    thread: Thread,
    /// The next statement replaces those before it.
    correcting: bool,
    findings: Findings<'a>,
}

impl<'a> Walk<'a, '_> {
    /// Reads the sentence that runs from `start` to the end of `terms`.
    fn sentence(&mut self, terms: &'a [Term], start: usize) {
        let sentence = &terms[start..];
        let concepts = concepts_of(sentence);
        if sentence[0].is(LineBreak) {
            return;
        }
        self.subject.begin_sentence();
        if !concepts.has(Smoking | PRODUCTS | Relative) && !self.thread.is_open() {
            return;
        }
        let clauses = clauses(sentence);
        // "Quit in 2005 after years of smoking": the topic may be named late.
        let first_topic =
            clauses.iter().find(|clause| clause.has(HABITS | SECTIONS.without(Section)));
        let is_ahead =
            first_topic.is_some_and(|clause| smoking_mention(clause, concepts, false).is_some());
        self.correcting &= self.thread.is_adjacent();
        self.thread.begin_sentence(is_ahead);
        let (mut list, mut stale) = (OpenList::default(), false);
        let opens_with_news = sentence.iter().take(3).any(|term| term.is(Update));
        for (index, clause) in clauses.iter().enumerate() {
            self.correcting |= clause.has(Correction) && self.thread.is_adjacent();
            stale = clause.has(Stale)
                || (stale && clause.link != Link::Contrast && !clause.has(Update | Correction));
            let marked_after = clauses.get(index + 1).is_some_and(|next| {
                next.has(Stale) && !next.has(Smoking) && next.link == Link::List
            });
            if let Some((mention, (claim, cue))) = self.clause(&clauses[index..], concepts, &list) {
                let thread = self.thread.number();
                self.findings.statements.push(Statement {
                    clause: *clause,
                    before: &terms[..start + clause.offset],
                    mention,
                    claim,
                    cue,
                    thread,
                    stale: stale || marked_after,
                    is_update: opens_with_news || clause.has(Update),
                    is_correction: std::mem::take(&mut self.correcting),
                });
            }
            list.pass(clause);
        }
        if concepts.has(Gap) {
            self.thread.close();
        }
    }

    /// Reads `clauses[0]`; the rest of the sentence may finish its list.
    fn clause(
        &mut self,
        clauses: &[Clause<'a>],
        sentence: Concepts,
        list: &OpenList<'a>,
    ) -> Option<(Option<usize>, (Claim, Term))> {
        let clause = &clauses[0];
        let mention = smoking_mention(clause, sentence, self.thread.is_adjacent());
        let product = clause.terms.iter().position(|term| term.is(PRODUCTS));
        let aside = self.subject.pass(clause, mention.or(product)).copied();
        let subject_given = self.subject.has_seen(Pronoun | Patient | Relative);
        let read = |at: usize| match list.covering(clauses, at) {
            Some(cue) if cue.is(Advice) && !(cue.is(Negation) && subject_given) => {
                claim(clause, Some(at), self.lexicon.negation_reach)
                    .filter(|(claim, _)| *claim == Claim::ShouldQuit)
                    .or(Some((Claim::Aside, cue)))
            }
            Some(cue) if cue.is(Unknown) => Some((Claim::Unanswered, cue)),
            Some(cue) if !clause.has(Intent | Quit | Override) => {
                Some((if clause.has(Since) { Claim::Stopped } else { Claim::Denies }, cue))
            }
            _ => claim(clause, Some(at), self.lexicon.negation_reach),
        };
        if let Some(at) = product.filter(|_| aside.is_none()) {
            self.note_products(clause, sentence, at, read(at));
        }
        let Some(at) = mention else {
            return self.continuation(clause, aside).map(|cued| (None, cued));
        };
        let cued = read(at);
        let aside = aside
            .or_else(|| {
                cued.and_then(|(claim, _)| advice(clause, at, claim, subject_given)).copied()
            })
            .or_else(|| self.mothers(clause, sentence, cued))
            .or_else(|| self.by_section(clause, at));
        let cued = aside.map(|cue| (Claim::Aside, cue)).or(cued.map(|(claim, cue)| (claim, *cue)));
        self.thread.mention(cued.map(|(claim, _)| claim), aside);
        cued.map(|cued| (mention, cued))
    }

    /// A clause with no word for smoking, which may carry on about it.
    fn continuation(&mut self, clause: &Clause<'a>, aside: Option<Term>) -> Option<(Claim, Term)> {
        if !self.thread.is_open() {
            return None;
        }
        let label = concepts_of(clause.label());
        let other_habit = clause.terms.iter().position(|term| term.is(NOT_SMOKING | Exposure));
        let cued = claim(clause, None, self.lexicon.negation_reach);
        // "Quit with the patch" names the other thing only in passing.
        let in_passing = |at: usize| {
            cued.is_some_and(|(_, cue)| {
                cue.start < clause.terms[at].start
                    && (cue.is(Switch)
                        || (cue.is(Quit | Intent)
                            && clause.terms[..at]
                                .iter()
                                .any(|term| term.is(Companion | After | Since | For))))
            })
        };
        if other_habit.is_some_and(|at| !in_passing(at))
            || (label.has(SECTIONS) && !label.has(Detail))
        {
            self.thread.turn_away(clause.has(Negation | No) && clause.value == 0);
            return None;
        }
        if foreign_words(clause.label()) > 0 && !label.has(Detail | Update) && !clause.is_question()
        {
            self.thread.stray(1);
            return None;
        }
        let Some((claim, cue)) = self.thread.accept(clause, cued) else {
            self.thread.stray(foreign_words(clause.terms));
            return None;
        };
        let aside = aside.or(self.thread.aside().filter(|why| {
            // "Not in the house, only on the porch".
            let smokes_elsewhere = why.is(Place) && claim == Claim::Smokes;
            !self.subject.is_surely_patient() && !smokes_elsewhere
        }));
        self.thread.carry_on(Some(claim), aside);
        Some(aside.map_or((claim, *cue), |cue| (Claim::Aside, cue)))
    }

    /// Smoking in pregnancy, in a child's note, is the mother's.
    fn mothers(&self, clause: &Clause, sentence: Concepts, cued: Option<Cued>) -> Option<Term> {
        if !sentence.has(Pregnancy) || self.subject.has_seen(Patient) {
            return None;
        }
        let impersonal =
            cued.is_some_and(|(claim, _)| claim == Claim::Denies) && !sentence.has(Pronoun);
        (impersonal || (self.is_childs)())
            .then(|| clause.sentence.iter().find(|term| term.is(Pregnancy)).copied())
            .flatten()
    }

    fn by_section(&self, clause: &Clause, mention: usize) -> Option<Term> {
        if self.subject.has_seen(Patient) {
            return None;
        }
        let heading = set_aside_section(self.lexicon, self.text, clause.terms[mention].start)?;
        let is_own_slot = mention < clause.value
            && clause.offset == 0
            && !heading.is(AdviceSection | BirthSection);
        let is_personal = heading.is(AdviceSection)
            && (self.subject.has_seen(Pronoun | Possessive)
                || clause.terms.iter().any(|term| term.is(Smoking) && term.is_quantity()));
        // "Family history: unremarkable" names nobody whom a bare "smokes" could be about.
        let is_orphan = heading.is(FamilySection)
            && !self.subject.has_met_relative()
            && (clause.terms[mention].is(Now) || clause.terms[0].is(Reports));
        (!is_own_slot && !is_personal && !is_orphan).then_some(heading)
    }

    fn note_products(
        &mut self,
        clause: &Clause,
        sentence: Concepts,
        at: usize,
        cued: Option<Cued>,
    ) {
        let uses = match cued {
            Some((Claim::Smokes | Claim::Relapsed | Claim::ShouldQuit, _)) => true,
            Some((Claim::Untensed, _)) => {
                !clause.has(History | Advice) && !sentence.has(Quit | Former)
            }
            Some((Claim::Stopped, cue)) => cue.is(Switch),
            Some((Claim::Named, _)) => {
                clause.has(Smoking | Tense | Pronoun | Patient) && !sentence.has(Quit | Former)
            }
            _ => false,
        };
        if !uses || self.by_section(clause, at).is_some() {
            return;
        }
        for (concept, product) in [
            (Vaping, OtherProduct::Vaping),
            (Cannabis, OtherProduct::Cannabis),
            (Smokeless, OtherProduct::SmokelessTobacco),
        ] {
            if clause.has(concept) && !self.findings.other_products.contains(&product) {
                self.findings.other_products.push(product);
            }
        }
    }
}
