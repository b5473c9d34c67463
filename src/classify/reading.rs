//! One note, read: from the keyword gate to a label for each statement.

use super::{
    claim::Claim,
    clause::{NOT_SMOKING, concepts_of},
    features::features,
    pack_years::{Timeline, pack_years},
    resolve::{Clock, Resolution, resolve},
    statement::{Statement, find},
};
use crate::{
    domain::{Field, Label, Note, OtherProduct, document_rule},
    lexicon::Lexicon,
    model::Linear,
    text::{self, Amount, Concept, Term, Value, When},
};

/// The terms of the passages around the note's keywords, or of all of a form field.
pub fn terms(lexicon: &Lexicon, note: &Note) -> Vec<Term> {
    let text = note.text.expose();
    let passages = match note.field {
        Some(_) => std::iter::once(0..text.len()).collect(),
        None => text::passages(text, lexicon.keywords(text).into_iter()),
    };
    let read = |passage: std::ops::Range<usize>| {
        let mut terms = text::refine(text, lexicon.terms(text, passage.clone()));
        if note.field == Some(Field::TobaccoAlcohol) {
            split_shared_box(&mut terms);
        }
        terms.push(Term::mark(Concept::Gap, passage.end..passage.end));
        terms
    };
    passages
        .into_iter()
        .map(read)
        .reduce(|mut all, more| {
            all.extend(more);
            all
        })
        .unwrap_or_default()
}

/// In a box for both habits, what stands before a slash answers for tobacco: "no/moderate".
fn split_shared_box(terms: &mut [Term]) {
    use Concept::*;
    const LONGEST_HALF: usize = 4;
    let slash = terms.iter().take(LONGEST_HALF + 1).position(|term| term.is(And) && term.is(Per));
    let is_halved = |at: &usize| {
        *at > 0 && !concepts_of(terms).has(Smoking) && !concepts_of(&terms[..*at]).has(NOT_SMOKING)
    };
    if let Some(at) = slash.filter(is_halved) {
        terms[at].concepts = Gap.into();
    }
}

pub struct Reading<'a> {
    pub statements: Vec<Statement<'a>>,
    pub other_products: Vec<OtherProduct>,
    pub resolution: Resolution,
    clock: Clock,
}

impl<'a> Reading<'a> {
    /// With no `model`, an open tense is `smoker`: the rules alone.
    pub fn new(
        lexicon: &Lexicon,
        model: Option<&Linear>,
        note: &Note,
        terms: &'a [Term],
        quit_months: u32,
    ) -> Self {
        let text = note.text.expose();
        let is_split = || terms.iter().filter(|term| term.is(Concept::Gap)).count() > 1;
        let findings = find(
            lexicon,
            text,
            terms,
            note.field.is_some_and(|field| field == Field::Smoking || is_split()),
        );
        let statements = findings.statements;
        let mut tenses = Vec::with_capacity(statements.len());
        for sentence in statements.chunk_by(Statement::shares_sentence) {
            let scored = model.filter(|_| sentence.iter().any(is_open));
            let tense =
                scored.map(|model| model.scores(&open_features(lexicon, text, sentence)).best());
            tenses.extend(sentence.iter().map(|statement| tense.filter(|_| is_open(statement))));
        }
        let clock = Clock { noted: note.date, age: present_age(terms, &statements), quit_months };
        let resolution = resolve(&statements, &tenses, clock);
        Self { statements, other_products: findings.other_products, resolution, clock }
    }

    pub fn label(&self) -> Label {
        document_rule(self.resolution.labels.iter().map(|(label, _)| *label))
    }

    pub fn is_recent_quit(&self, quit_months: u32) -> bool {
        Clock { quit_months, ..self.clock }.is_recent(self.resolution.quit)
    }

    pub fn pack_years(&self, label: Label) -> Option<f64> {
        let goes_on = self.resolution.smokes_now
            || (label == Label::CurrentSmoker && !self.resolution.recently_quit);
        let end =
            if goes_on { Some(When::Ago(Amount::exactly(0.0))) } else { self.resolution.quit };
        pack_years(&self.statements, Timeline { noted: self.clock.noted, age: self.clock.age, end })
    }
}

fn is_open(statement: &Statement) -> bool {
    matches!(statement.claim, Claim::Untensed | Claim::Named)
}

/// What the model sees of a sentence: only the clauses whose tense the rules left open.
pub fn open_features(lexicon: &Lexicon, text: &str, sentence: &[Statement]) -> Vec<String> {
    features(
        lexicon,
        text,
        sentence
            .iter()
            .filter(|statement| is_open(statement))
            .flat_map(|statement| statement.clause.terms),
    )
}

/// The patient's age, where the text read gives just one that is not part of the smoking history.
fn present_age(terms: &[Term], statements: &[Statement]) -> Option<f32> {
    let mut cursor = statements.iter().peekable();
    let mut ages = terms.iter().enumerate().filter_map(|(at, term)| {
        let Value::Time(When::AtAge(age)) = term.value else { return None };
        while cursor
            .next_if(|statement| {
                statement.clause.terms.last().is_some_and(|last| last.end <= term.start)
            })
            .is_some()
        {}
        let in_history = cursor.peek().is_some_and(|statement| {
            statement.clause.terms[0].start <= term.start
                && statement
                    .clause
                    .terms
                    .iter()
                    .take_while(|before| before.start < term.start)
                    .take(32)
                    .any(|before| {
                        before.is(Concept::Smoking
                            | Concept::Quit
                            | Concept::Start
                            | Concept::Since
                            | Concept::Until)
                    })
        });
        let is_anothers = terms[at.saturating_sub(4)..terms.len().min(at + 2)]
            .iter()
            .any(|near| near.is(Concept::Relative));
        (!in_history && !is_anothers && !term.is(Concept::Loose)).then_some(age)
    });
    let age = ages.next()?;
    ages.all(|other| other == age).then_some(age)
}
