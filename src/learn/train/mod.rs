//! From a site's labelled notes to its model, with the whole classifier's score before and after.

mod addition;
mod keywords;
mod lessons;
pub mod privacy;
pub mod scratch;
pub mod shipped;
mod validation;

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use privacy::SafeWords;

use serde::Serialize;
use serde_json::json;
use validation::{Judged, folds_of, group, outcomes, rightness, score, split};

use super::{
    Progress,
    cases::Case,
    fit::{logistic::calibrate, svm::Solver},
    score::metrics::Metrics,
};
use crate::{
    classify::{Classifier, LoadError},
    domain::{Label, Note},
    model::{BadWeights, Model},
};

#[derive(Debug, thiserror::Error)]
pub enum TrainError {
    #[error(
        "nothing to train on: no row has a smoking keyword, or shorthand that five rows share. \
         Check --language or, if the rows are values of a form field, give --field smoking"
    )]
    NothingToLearn,
    #[error(
        "the {} rows have only one class, {}; a model needs different texts for two or more labels",
        .0.name(), .1
    )]
    OneClass(Part, Label),
    #[error("linfa-svm could not fit the rows; try --sparse")]
    Solver(#[from] linfa_svm::SvmError),
    #[error("the fit gave unusable weights; lower --penalty")]
    Weights(#[from] BadWeights),
    #[error(transparent)]
    Load(#[from] LoadError),
}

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

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub c: f64,
    /// Below 2, there is no cross-validation.
    pub folds: usize,
    /// Never use linfa-svm.
    pub sparse: bool,
}

/// What went into one part of a model.
#[derive(Debug, Serialize)]
pub struct Fit {
    /// Rows that read alike count once.
    pub distinct_rows: usize,
    /// Distinct rows that were given more than one label, of which the commonest was taken.
    pub conflicting_rows: usize,
    /// Rows with nothing that the model could learn from.
    pub unused_rows: usize,
    pub features: usize,
    pub solver: Solver,
    /// The shorthand found.
    pub keywords: usize,
}

#[derive(Debug, Serialize)]
pub struct Summary {
    #[serde(flatten)]
    pub fit: Fit,
    pub labels: BTreeMap<Label, u64>,
    pub folds: usize,
    /// The whole classifier on these rows, without the new model.
    pub before: Metrics,
    /// The same with it, each row labelled by a model that never saw its patient.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cross_validation: Option<Metrics>,
}

/// `shipped` has no site's model.
pub fn train(
    shipped: &Classifier,
    cases: &[Case],
    options: Options,
    progress: Progress,
) -> Result<(Model, BTreeMap<Part, Summary>), TrainError> {
    let lexicon = shipped.lexicon();
    let mut model = Model::for_lexicon(&lexicon.language, lexicon.fingerprint());
    let mut summaries = BTreeMap::new();
    for part in [Part::Sentence, Part::Field] {
        let mut cases: Vec<&Case> = cases.iter().filter(|it| Part::of(&it.note) == part).collect();
        // The order of a file's lines must not change the model.
        cases.sort_by_key(|case| (group(case), case.note.text.expose(), case.gold));
        let Some(first) = cases.first() else { continue };
        let trainer =
            Trainer { shipped, part, options, adds: shipped.has_shipped_model_for(&first.note) };
        let fit = match trainer.fit(&cases, &mut model) {
            Err(TrainError::NothingToLearn) => continue,
            fit => fit?,
        };
        let (folds, held_out) = trainer.cross_validate(&cases, progress)?;
        if folds > 0 {
            let start = shipped.model().calibration(&first.note).copied().unwrap_or_default();
            let calibration = Some(calibrate(&rightness(&held_out), start));
            match part {
                Part::Sentence => model.sentence_confidence = calibration,
                Part::Field => model.field_confidence = calibration,
            }
        }
        let mut labels = BTreeMap::new();
        cases.iter().for_each(|case| *labels.entry(case.gold).or_default() += case.count);
        let (before, cross_validation) =
            (score(&outcomes(shipped, &cases)), (folds > 0).then(|| score(&held_out)));
        summaries.insert(part, Summary { fit, labels, folds, before, cross_validation });
    }
    if summaries.is_empty() { Err(TrainError::NothingToLearn) } else { Ok((model, summaries)) }
}

#[derive(Clone, Copy)]
struct Trainer<'a> {
    shipped: &'a Classifier,
    part: Part,
    options: Options,
    /// A shipped model reads these rows, so the new weights add to it.
    adds: bool,
}

impl Trainer<'_> {
    /// Puts the fitted part into `model`.
    fn fit(&self, cases: &[&Case], model: &mut Model) -> Result<Fit, TrainError> {
        let lexicon = self.shipped.lexicon();
        let safe = SafeWords::of(cases, lexicon);
        let (linear, fit) = match self.adds {
            true => addition::fit(self.shipped, cases, self.options.c, &safe, &mut model.keywords)?,
            false => scratch::fit(self.part, lexicon, cases, self.options, |it| safe.allows(it))?,
        };
        *match (self.part, self.adds) {
            (Part::Sentence, true) => &mut model.added_sentence,
            (Part::Field, true) => &mut model.added_field,
            (Part::Sentence, false) => &mut model.sentence,
            (Part::Field, false) => &mut model.field,
        } = Some(linear);
        Ok(fit)
    }

    /// The number of folds, and each case as labelled by a model that was fitted without its fold.
    fn cross_validate(
        self,
        cases: &[&Case],
        progress: Progress,
    ) -> Result<(usize, Vec<Judged>), TrainError> {
        let fold_of = folds_of(cases, self.options.folds);
        let folds = fold_of.iter().max().filter(|&&last| last > 0).map_or(0, |last| last + 1);
        let quick = Self { options: Options { sparse: true, ..self.options }, ..self };
        let mut held_out = Vec::new();
        for fold in 0..folds {
            progress(fold, folds);
            let ([kept, unseen], mut trial) = (split(cases, &fold_of, fold), Model::default());
            match quick.fit(&kept, &mut trial) {
                // With too little left to learn from, the fold is labelled as before.
                Ok(_) | Err(TrainError::NothingToLearn | TrainError::OneClass(..)) => {}
                Err(error) => return Err(error),
            }
            held_out.extend(outcomes(&self.shipped.with_site(trial)?, &unseen));
        }
        Ok((folds, held_out))
    }
}

/// Writes what the new model sees of each row, as JSON Lines.
pub fn write_features(
    out: &mut dyn Write,
    classifier: &Classifier,
    shipped: &Classifier,
    cases: &[Case],
) -> io::Result<()> {
    for Case { note, place, gold, .. } in cases {
        let features = match shipped.has_shipped_model_for(note) {
            true => {
                classifier.candidates(note).0.into_iter().flat_map(|it| it.site_features).collect()
            }
            false => scratch::features(classifier.lexicon(), note).unwrap_or_default(),
        };
        let (place, part) = (place.to_string(), Part::of(note));
        if !features.is_empty() {
            writeln!(
                out,
                "{}",
                json!({"place": place, "part": part, "label": gold, "features": features})
            )?;
        }
    }
    Ok(())
}
