//! The papers' two SVMs, fitted from nothing: the cascade's tense model and the field model.

use rayon::prelude::*;

use super::{Fit, Options, Part, TrainError};
use crate::{
    classify::{field_words, sentence_features},
    domain::Note,
    learn::{
        cases::Case,
        fit::{
            Dataset, Examples,
            svm::{Solver, Svm},
        },
    },
    lexicon::Lexicon,
    model::{Linear, ngrams},
};

/// What the model sees of `note`: `None` for a sentence with no smoking of the patient's own.
pub fn features(lexicon: &Lexicon, note: &Note) -> Option<Vec<String>> {
    match Part::of(note) {
        Part::Sentence => sentence_features(lexicon, note),
        Part::Field => Some(ngrams(&field_words(lexicon, note))),
    }
}

/// Only the features that `keep` accepts are used.
pub fn fit(
    part: Part,
    lexicon: &Lexicon,
    cases: &[&Case],
    options: Options,
    keep: impl Fn(&str) -> bool,
) -> Result<(Linear, Fit), TrainError> {
    let all: Vec<_> = cases.par_iter().map(|case| features(lexicon, &case.note)).collect();
    let unused_rows = all.iter().filter(|features| features.is_none()).count();
    let mut examples = Examples::default();
    for (case, mut features) in cases.iter().zip(all).filter_map(|(case, it)| Some((case, it?))) {
        features.retain(|feature| keep(feature));
        examples.add(features, case.gold, case.count);
    }
    let conflicting_rows = examples.conflicts();
    let (vocabulary, data) = examples.finish();
    let data = data.without_frequency();
    require_two_labels(&data, part)?;
    let solver = match part {
        Part::Sentence if !options.sparse => Solver::for_size(&data),
        _ => Solver::Sparse,
    };
    let model = Svm::fit(&data, options.c, solver)?.to_linear(&vocabulary)?;
    let (distinct_rows, features) = (data.rows.len(), data.width);
    Ok((model, Fit { distinct_rows, conflicting_rows, unused_rows, features, solver, keywords: 0 }))
}

pub fn require_two_labels(data: &Dataset, part: Part) -> Result<(), TrainError> {
    match data.labels()[..] {
        [] => Err(TrainError::NothingToLearn),
        [only] => Err(TrainError::OneClass(part, only)),
        _ => Ok(()),
    }
}
