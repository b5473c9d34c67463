//! Notes with the work file of a review, for `train` and `evaluate`.

use std::env;

use anyhow::{Result, ensure};

use super::{
    args::{InputArgs, ThreadsArgs},
    counting,
};
use crate::{
    classify::Classifier,
    formats::Needs,
    review::{Collection, Shelver},
};

/// Any bad row fails the whole read: a model or score from the rest would mislead.
pub fn read(files: &InputArgs, classifier: &Classifier) -> Result<Collection> {
    let mut input = files.open_with(Needs::Note, Shelver::columns())?;
    let notes =
        counting::collect(&mut input, classifier, ThreadsArgs::default(), &env::temp_dir())?;
    ensure!(
        input.rejected.count == 0,
        "nothing was done; correct those rows first or, if the labels are in a column, name it with --gold"
    );
    input.finish();
    Ok(notes)
}
