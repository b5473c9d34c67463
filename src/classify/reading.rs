//! The cascade of Sohn and Savova: the keyword gate, the rules, and an SVM for the tenses that they leave open.

use std::{collections::BTreeSet, ops::Range};

use super::{
    excerpt::Excerpt,
    paper_features::{open_features, unlisted_word},
};
use crate::{
    domain::{Field, Label, Note, OtherProduct, document_rule},
    lexicon::Lexicon,
    model::Linear,
    rules::{self, Basis, Clock, Finding, Reason, Statement},
    text::{self, Concept::*, Term, Terms},
};

#[derive(Clone, Copy)]
pub struct Cascade<'a> {
    pub lexicon: &'a Lexicon,
    /// With none, an open tense is `smoker`.
    pub tense: Option<&'a Linear>,
    /// The tense model is a site's own, and may know words that no lexicon does.
    pub tense_is_sites: bool,
}

impl<'a> Cascade<'a> {
    pub fn rules_only(lexicon: &'a Lexicon) -> Self {
        Self { lexicon, tense: None, tense_is_sites: false }
    }

    pub fn read<'t>(self, note: &Note, excerpt: &'t Excerpt) -> Reading<'t> {
        let (text, Excerpt { terms, learnt, hints }) = (note.text.expose(), excerpt);
        let on_topic = match note.field {
            Some(Field::TobaccoAlcohol) => terms[..terms.len() - 1].has(Gap),
            field => field.is_some(),
        };
        let rules::Findings { mut statements, dismissed, other_products } =
            rules::find(self.lexicon, text, terms, on_topic);
        if let Some(model) = self.tense.filter(|_| self.tense_is_sites) {
            let is_known = |term: &Term| {
                term.is_foreign() && model.knows(&unlisted_word(self.lexicon, text, term))
            };
            let readable =
                statements.iter_mut().filter(|it| it.is_unread() && it.clause.terms.any(is_known));
            readable.for_each(|statement| statement.finding.reason = Reason::Affirmed);
        }
        let mut tenses = Vec::with_capacity(statements.len());
        for sentence in statements.chunk_by(Statement::shares_sentence) {
            let model = self.tense.filter(|_| sentence.iter().any(Statement::is_open));
            let tense =
                model.map(|it| it.scores(&open_features(self.lexicon, text, sentence)).best());
            tenses.extend(sentence.iter().map(|statement| tense.filter(|_| statement.is_open())));
        }
        let clock = Clock::new(note.date, terms);
        let labels = rules::weigh(&statements, &tenses, clock);
        Reading { terms, learnt, hints, statements, labels, dismissed, other_products, clock }
    }
}

pub struct Reading<'a> {
    pub terms: &'a [Term],
    learnt: &'a [usize],
    hints: &'a [usize],
    pub statements: Vec<Statement<'a>>,
    /// One for each statement. Any quit is past.
    pub labels: Vec<(Label, Basis)>,
    pub dismissed: Vec<Finding>,
    pub other_products: BTreeSet<OtherProduct>,
    pub clock: Clock,
}

/// What is given a label: a sentence with a keyword or a statement, or all of a form field.
pub struct Sentence {
    /// Ranges of the reading's lists.
    pub terms: Range<usize>,
    pub statements: Range<usize>,
    pub dismissed: Range<usize>,
    /// The positions of its words for smoking, of its hints, and of the cues that carry on about it.
    pub mentions: Vec<usize>,
    /// The cascade's label, and what decided it.
    pub label: Label,
    pub basis: Option<Basis>,
}

impl Reading<'_> {
    pub fn label(&self) -> Label {
        document_rule(self.labels.iter().map(|(label, _)| *label))
    }

    pub fn sentences(&self) -> Vec<Sentence> {
        let has_keyword = |sentence: &Sentence| {
            let is_marked = |offsets| !within(offsets, self.span(sentence)).is_empty();
            !(sentence.statements.is_empty() && sentence.dismissed.is_empty())
                || is_marked(self.learnt)
                || is_marked(self.hints)
        };
        text::sentences(self.terms).map(|terms| self.sentence(terms)).filter(has_keyword).collect()
    }

    pub fn sentence(&self, terms: Range<usize>) -> Sentence {
        let statements_before = |at| self.statements.partition_point(|it| it.before.len() < at);
        let statements = statements_before(terms.start)..statements_before(terms.end);
        let dismissed_before = |at| self.dismissed.partition_point(|it| it.cue.start < at);
        let bytes = self.terms[terms.start].start..self.terms[terms.end - 1].end;
        let carried = self.statements[statements.clone()]
            .iter()
            .filter(|it| it.mention.is_none() && it.finding.reason != Reason::BareFigure);
        let cues = carried.map(|it| {
            let cue = it.clause.terms.iter().position(|term| term.start == it.finding.cue.start);
            it.before.len() + cue.unwrap_or(0)
        });
        let is_mention =
            |term: &Term| term.is(Smoking) || !within(self.hints, term.span()).is_empty();
        let mut mentions: Vec<usize> =
            terms.clone().filter(|&at| is_mention(&self.terms[at])).chain(cues).collect();
        mentions.sort_unstable();
        mentions.dedup();
        // Of equal labels, that of the statement which decided for itself tells most.
        let rank = |&at: &usize| (self.labels[at].0, self.labels[at].1 == Basis::Statement(at));
        let (label, basis) = statements.clone().max_by_key(rank).map(|at| self.labels[at]).unzip();
        Sentence {
            terms,
            statements,
            dismissed: dismissed_before(bytes.start)..dismissed_before(bytes.end),
            mentions,
            label: label.unwrap_or_default(),
            basis,
        }
    }

    /// The sentence's byte range, without its bullet or line end.
    pub fn span(&self, sentence: &Sentence) -> Range<usize> {
        let terms = &self.terms[sentence.terms.clone()];
        let mut words = terms.iter().filter(|term| !term.is(LineBreak | Gap | Dash | Cell));
        let last = words.next_back().unwrap_or(&terms[0]);
        words.next().unwrap_or(last).start..last.end
    }

    pub fn statements_of(&self, sentence: &Sentence) -> &[Statement<'_>] {
        &self.statements[sentence.statements.clone()]
    }

    /// Its quit is dated after the note. Dates are for the rules alone to compare.
    pub fn is_planned_quit(&self, sentence: &Sentence) -> bool {
        let is_ending =
            matches!(sentence.basis, Some(Basis::Statement(at)) if self.statements[at].is_ending());
        is_ending && sentence.label == Label::CurrentSmoker
    }

    /// All that it says is smoked is named outright as cannabis.
    pub fn is_only_of_cannabis(&self, sentence: &Sentence) -> bool {
        let smokes_it =
            |&at: &usize| self.terms[at].is(AnySmoke) && self.terms.is_at(at + 1, Cannabis);
        sentence.statements.is_empty() && sentence.mentions.iter().all(smokes_it)
    }

    /// Each rule that applied in the sentence, with a veto after the finding that it sets aside.
    pub fn findings(&self, sentence: &Sentence) -> impl Iterator<Item = &Finding> {
        let stated = self.statements[sentence.statements.clone()].iter();
        let stated = stated.flat_map(|it| [&it.finding].into_iter().chain(&it.veto));
        stated.chain(&self.dismissed[sentence.dismissed.clone()])
    }

    /// The finding that gave the sentence the cascade's label, unless the tense model did.
    pub fn deciding(&self, sentence: &Sentence) -> Option<&Finding> {
        match sentence.basis {
            Some(Basis::Statement(at)) => Some(self.statements[at].outcome()),
            Some(Basis::Tense) => None,
            None => self.dismissed[sentence.dismissed.clone()].first(),
        }
    }
}

/// Those of the sorted `offsets` that lie in `span`.
fn within(offsets: &[usize], span: Range<usize>) -> &[usize] {
    let onward = &offsets[offsets.partition_point(|&at| at < span.start)..];
    &onward[..onward.partition_point(|&at| at < span.end)]
}
