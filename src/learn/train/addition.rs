//! A site's weights and keywords, which add to a shipped model.

use rayon::prelude::*;

use super::{
    Fit, TrainError, keywords,
    lessons::{Lesson, Lessons},
    privacy::SafeWords,
};
use crate::{
    classify::Classifier,
    domain::Label,
    learn::{cases::Case, fit::svm::Solver},
    model::{Linear, Model},
};

/// `cases` are all notes or all fields. The shorthand found in notes is added to `keywords`.
pub fn fit(
    shipped: &Classifier,
    cases: &[&Case],
    penalty: f64,
    safe: &SafeWords,
    keywords: &mut Vec<String>,
) -> Result<(Linear, Fit), TrainError> {
    let mut found = Vec::new();
    let mut read = read_all(shipped, cases);
    let mut lessons = Lessons::new(&read, safe);
    // The weights come first, since a footer that they silence may have hidden a missed note.
    if cases.iter().all(|case| case.note.field.is_none()) {
        let first = Model { added_sentence: Some(lessons.fit(penalty)), ..Model::default() };
        let missed_still = read_all(&shipped.with_site(first)?, cases);
        found =
            [&read, &missed_still].map(|it| keywords::find(it, shipped.lexicon(), safe)).concat();
        found.sort();
        found.dedup();
    }
    if !found.is_empty() {
        let alerted = shipped.with_site(Model { keywords: found.clone(), ..Model::default() })?;
        read = read_all(&alerted, cases);
        lessons = Lessons::new(&read, safe);
    }
    if lessons.distinct() == 0 {
        return Err(TrainError::NothingToLearn);
    }
    let linear = lessons.fit(penalty);
    let fit = Fit {
        distinct_rows: lessons.distinct(),
        conflicting_rows: lessons.conflicts,
        unused_rows: read.iter().filter(|it| it.candidates.is_empty() && it.is_missed()).count(),
        features: linear.feature_count(),
        solver: Solver::Sparse,
        keywords: found.len(),
    };
    keywords.extend(found);
    Ok((linear, fit))
}

pub fn read_all<'a>(classifier: &Classifier, cases: &[&'a Case]) -> Vec<Lesson<'a>> {
    let read = |&case: &&'a Case| {
        let (candidates, recently_quit) = classifier.candidates(&case.note);
        let is_a_quit = recently_quit && case.gold == Label::CurrentSmoker;
        Lesson { case, candidates, gold: if is_a_quit { Label::PastSmoker } else { case.gold } }
    };
    cases.par_iter().map(read).collect()
}
