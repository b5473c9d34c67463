//! Notes with the work file of a review, for `train` and `evaluate`.

use std::env;

use anyhow::{Result, bail, ensure};

use super::{
    args::{InputArgs, ThreadsArgs},
    readable,
};
use crate::{classify::Classifier, formats::Needs, review::Collection};

/// Any bad row fails the whole read: a model or score from the rest would mislead.
pub fn read(files: &InputArgs, classifier: &Classifier) -> Result<Collection> {
    let mut input = files.open_with(Needs::Note, Collection::columns())?;
    let notes =
        Collection::read_in(input.job(classifier, ThreadsArgs::default()), &env::temp_dir())?;
    ensure!(
        input.rejected.count == 0,
        "nothing was done; correct those rows first or, if the labels are in a column, name it with --gold"
    );
    let language = &classifier.lexicon().language;
    if let Some(sample) = notes.samples().iter().find(|sample| sample.language != *language) {
        bail!(
            "the review was made with --language {}; give that here too",
            readable::id(&sample.language)
        );
    }
    input.finish();
    Ok(notes)
}
