//! From labelled rows to a model, with a cross-validated score.

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use anyhow::{bail, ensure};
use serde::Serialize;
use serde_json::json;

use super::{
    Progress,
    cases::Case,
    fit::{
        Dataset, Examples, Row,
        svm::{Solver, Svm},
    },
    for_each_case,
    score::{Confusion, metrics::Metrics},
};
use crate::{
    classify::{field_words, sentence_features},
    domain::{Label, Note},
    formats::Place,
    lexicon::Lexicon,
    model::{Linear, ngrams},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Sentence,
    Field,
}

impl Part {
    pub fn of(note: &Note) -> Self {
        if note.field.is_some() { Self::Field } else { Self::Sentence }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Sentence => "sentence",
            Self::Field => "field",
        }
    }
}

/// What the part of the model that labels `note` sees of it: `None` for a sentence with no
/// smoking keyword, which never reaches a model.
pub fn features(lexicon: &Lexicon, note: &Note) -> Option<Vec<String>> {
    match Part::of(note) {
        Part::Sentence => sentence_features(lexicon, note),
        Part::Field => Some(ngrams(&field_words(lexicon, note))),
    }
}

/// Writes what the models see of each row, as JSON Lines.
pub fn write_features(out: &mut dyn Write, lexicon: &Lexicon, cases: &[Case]) -> io::Result<()> {
    for Case { note, place, gold, .. } in cases {
        let Some(features) = features(lexicon, note) else { continue };
        let (place, part) = (place.to_string(), Part::of(note));
        writeln!(
            out,
            "{}",
            json!({"place": place, "part": part, "label": gold, "features": features})
        )?;
    }
    Ok(())
}

#[derive(Default)]
pub struct TrainingSet {
    /// The examples of each part that has any.
    pub parts: BTreeMap<Part, Examples>,
    /// Sentences with no keyword, or only a denial or another person's smoking.
    pub without_keyword: Vec<Place>,
}

impl TrainingSet {
    pub fn new(lexicon: &Lexicon, cases: &[Case], progress: Progress) -> anyhow::Result<Self> {
        let mut set = Self::default();
        let add = |case: &Case, features| match features {
            Some(features) => {
                let examples = set.parts.entry(Part::of(&case.note)).or_default();
                examples.add(features, case.gold, case.count);
            }
            None => set.without_keyword.push(case.place.clone()),
        };
        for_each_case(cases, progress, |case| features(lexicon, &case.note), add);
        ensure!(
            !set.parts.is_empty(),
            "nothing to train on: no row has a smoking keyword. Check --language or, if the rows \
             are values of a form field, give --field smoking"
        );
        Ok(set)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub c: f64,
    /// Below 2, there is no cross-validation.
    pub folds: usize,
    /// Never use linfa-svm.
    pub sparse: bool,
}

#[derive(Debug, Serialize)]
pub struct Summary {
    /// Rows with the same features count once.
    pub distinct_rows: usize,
    /// Distinct rows that were given more than one label, of which the commonest was taken.
    pub conflicting_rows: usize,
    pub features: usize,
    pub labels: BTreeMap<Label, u64>,
    pub solver: Solver,
    pub folds: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cross_validation: Option<Metrics>,
}

pub fn train(
    part: Part,
    examples: Examples,
    options: Options,
    progress: Progress,
) -> anyhow::Result<(Linear, Summary)> {
    let conflicting_rows = examples.conflicts();
    let (vocabulary, data) = examples.finish();
    let data = data.without_frequency();
    require_two_labels(&data, part)?;

    let folds = if options.folds < 2 { 0 } else { options.folds.min(data.rows.len()) };
    let mut held_out = Vec::new();
    let fold_of = stratify(&data, folds);
    for fold in 0..folds {
        progress(fold, folds + 1);
        let rows = || data.rows.iter().zip(&fold_of);
        let kept = rows().filter(|(_, of)| **of != fold).map(|(row, _)| row.clone());
        let kept = Dataset { rows: kept.collect(), width: data.width };
        let svm = Svm::fit(&kept, options.c, Solver::Sparse)?;
        let predict = |(row, _): (&Row, _)| (row.label, svm.scores(&row.features).best());
        held_out.extend(rows().filter(|(_, of)| **of == fold).map(predict));
    }

    progress(folds, folds + 1);
    let solver = match part {
        Part::Sentence if !options.sparse => Solver::for_size(&data),
        _ => Solver::Sparse,
    };
    let model = Svm::fit(&data, options.c, solver)?.to_linear(&vocabulary)?;
    progress(folds + 1, folds + 1);
    let tally = data.tally();
    let summary = Summary {
        distinct_rows: data.rows.len(),
        conflicting_rows,
        features: data.width,
        labels: data.labels().into_iter().map(|label| (label, tally[label.index()])).collect(),
        solver,
        folds,
        cross_validation: (folds > 0).then(|| Metrics::new(Confusion::from_iter(held_out))),
    };
    Ok((model, summary))
}

pub(super) fn require_two_labels(data: &Dataset, part: Part) -> anyhow::Result<()> {
    if let [only] = data.labels()[..] {
        bail!(
            "the {} rows have only one class, {only}; a model needs different texts for two or \
             more labels",
            part.name()
        );
    }
    Ok(())
}

/// Each row's fold. Dealing the rows out label by label gives every fold its share of each.
fn stratify(data: &Dataset, folds: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..data.rows.len()).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut order);
    order.sort_by_key(|&at| data.rows[at].label);
    let mut fold_of = vec![0; order.len()];
    order.into_iter().zip((0..folds).cycle()).for_each(|(at, fold)| fold_of[at] = fold);
    fold_of
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cross_validation_never_scores_a_row_that_it_trained_on() {
        // Each row's only feature is its own, so only a leak could beat a guess.
        let mut examples = Examples::default();
        for copy in 0..200 {
            examples.add(vec![format!("w{}", copy % 100)], Label::ALL[copy % 2], 1);
        }
        let options = Options { c: 1.0, folds: 5, sparse: true };
        let (model, summary) = train(Part::Field, examples, options, &|_, _| ()).unwrap();
        let held_out = summary.cross_validation.unwrap();
        assert_eq!((held_out.rows, held_out.accuracy), (100, 0.5));
        assert!((0..100).all(|n| model.scores(&[format!("w{n}")]).best() == Label::ALL[n % 2]));
    }
}
