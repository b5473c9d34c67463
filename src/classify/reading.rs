//! One note, read: from the keyword gate to a label for each statement.

use std::ops::Range;

use super::{
    claim::Claim,
    clause::{Clause, NOT_SMOKING},
    context,
    features::{features, unlisted_word},
    history::{self, Clock},
    statement::Statement,
};
use crate::{
    domain::{Field, Label, Note, OtherProduct, document_rule},
    lexicon::Lexicon,
    model::Linear,
    text::{self, Amount, Concept::*, Term, Terms, When},
};

/// The terms of the passages around the note's keywords, or of all of a form field.
pub fn terms(lexicon: &Lexicon, note: &Note) -> Vec<Term> {
    let text = note.text.expose();
    let read = |passage: Range<usize>| {
        let mut terms = text::refine(text, lexicon.terms(text, passage.clone()));
        terms.push(Term::mark(Gap, passage.end..passage.end));
        terms
    };
    let Some(field) = note.field else {
        let mut passages = text::passages(text, &lexicon.keywords(text)).into_iter().map(read);
        let mut terms = passages.next().unwrap_or_default();
        terms.extend(passages.flatten());
        return terms;
    };
    let mut terms = read(0..text.len());
    if let Some(slash) = tobacco_half(&terms).filter(|_| field == Field::TobaccoAlcohol) {
        terms[slash].concepts = Gap.into();
    }
    terms
}

/// In a box for both habits, what stands before a slash answers for tobacco: "no/moderate".
fn tobacco_half(terms: &[Term]) -> Option<usize> {
    const LONGEST_HALF: usize = 4;
    let slash =
        terms.head(LONGEST_HALF + 1).iter().position(|term| term.is(And) && term.is(Per))?;
    (slash > 0 && !terms.has(Smoking) && !terms[..slash].has(NOT_SMOKING)).then_some(slash)
}

/// What a note is read with.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub lexicon: &'a Lexicon,
    /// With none, an open tense is `smoker`.
    pub model: Option<&'a Linear>,
    pub has_site_vocabulary: bool,
    pub quit_months: u32,
}

impl<'a> Reader<'a> {
    pub fn rules_only(lexicon: &'a Lexicon) -> Self {
        Self { lexicon, model: None, has_site_vocabulary: false, quit_months: 0 }
    }

    pub fn label(self, note: &Note) -> Label {
        self.read(note, &terms(self.lexicon, note)).label()
    }

    pub fn read<'t>(self, note: &Note, terms: &'t [Term]) -> Reading<'t> {
        let text = note.text.expose();
        let on_topic = match note.field {
            Some(Field::TobaccoAlcohol) => terms[..terms.len() - 1].has(Gap),
            field => field.is_some(),
        };
        let context::Findings { mut statements, other_products } =
            context::find(self.lexicon, text, terms, on_topic);
        if let Some(model) = self.model.filter(|_| self.has_site_vocabulary) {
            let is_known = |term: &Term| {
                term.is_foreign() && model.knows(&unlisted_word(self.lexicon, text, term))
            };
            let readable = statements
                .iter_mut()
                .filter(|statement| statement.is_unread() && statement.clause.terms.any(is_known));
            readable.for_each(|statement| statement.claim = Claim::Untensed);
        }
        let mut tenses = Vec::with_capacity(statements.len());
        for sentence in statements.chunk_by(Statement::shares_sentence) {
            let model = self.model.filter(|_| sentence.iter().any(Statement::is_open));
            let tense = model
                .map(|model| model.scores(&open_features(self.lexicon, text, sentence)).best());
            tenses.extend(sentence.iter().map(|statement| tense.filter(|_| statement.is_open())));
        }
        let clock = Clock::new(note.date, self.quit_months, terms, &statements);
        let history = history::resolve(&statements, &tenses, clock);
        Reading { statements, other_products, history, clock }
    }
}

pub struct Reading<'a> {
    pub statements: Vec<Statement<'a>>,
    pub other_products: Vec<OtherProduct>,
    pub history: history::History,
    clock: Clock,
}

impl Reading<'_> {
    pub fn label(&self) -> Label {
        document_rule(self.history.labels.iter().map(|(label, _)| *label))
    }

    pub fn is_recent_quit(&self, quit_months: u32) -> bool {
        Clock { quit_months, ..self.clock }.is_recent(self.history.quit)
    }

    pub fn pack_years(&self, still_smokes: bool) -> Option<history::PackYears> {
        let end =
            if still_smokes { Some(When::Ago(Amount::exactly(0.0))) } else { self.history.quit };
        history::pack_years(&self.statements, self.clock, end)
    }
}

/// What the model sees of a sentence: only the clauses whose tense the rules left open.
pub fn open_features(lexicon: &Lexicon, text: &str, sentence: &[Statement]) -> Vec<String> {
    let open = sentence.iter().filter(|statement| statement.is_open());
    // In "Smoking history: 10 a day", the label's "history" is only the form's wording.
    let is_daily =
        |clause: &Clause| clause.body().any(Term::is_rate) && !clause.body().any(Term::is_duration);
    let terms = open.flat_map(|statement| {
        let clause = &statement.clause;
        let label = clause.terms[..clause.value]
            .iter()
            .filter(|term| !(term.is(History) && is_daily(clause)));
        label.chain(clause.body())
    });
    // Any word for now or then is about something else, or a rule would have decided.
    features(
        lexicon,
        text,
        terms.filter(|term| term.is(Smoking) || !term.is(Now | Former | Quit | Intent | Relapse)),
    )
}
