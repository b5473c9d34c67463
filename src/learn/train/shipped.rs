//! Fits a shipped `model.json` around the network that is compiled in.

use std::{collections::BTreeMap, path::Path};

use super::{
    Options, Part, TrainError,
    addition::read_all,
    scratch,
    validation::{folds_of, group, outcomes, rightness, score, split},
};
use crate::{
    classify::{Candidate, Classifier, LoadError},
    domain::Label,
    formats::ReadOptions,
    learn::{
        cases::{Case, CasesError, Sheet},
        fit::{
            Examples,
            logistic::calibrate,
            svm::{DEFAULT_C, Solver, Svm},
        },
    },
    lexicon::Lexicon,
    model::{Calibration, Linear, Model},
    network::Probabilities,
};

const FOLDS: usize = 5;
/// Few rows tell the readers apart, so the deciding SVM is kept plain: a low penalty, and no rare features.
const DECISION_C: f64 = 0.01;
const FEWEST_ROWS: usize = 10;

pub struct Corpora {
    pub sentences: Vec<Case>,
    pub fields: Vec<Case>,
    /// Passages that neither the network nor the writers of the rules have seen. On any others, the
    /// deciding SVM would learn never to doubt them.
    pub held_out: Vec<Case>,
}

impl Corpora {
    /// `folder` is `models/LANG`.
    pub fn read(folder: &Path) -> Result<Self, CasesError> {
        let sheet = Sheet { gold: "label".to_owned(), ..Sheet::default() };
        let read =
            |name| sheet.read(&[folder.join(name)], ReadOptions::default()).map(|it| it.cases);
        Ok(Self {
            sentences: read("sentences.jsonl")?,
            fields: read("fields.jsonl")?,
            held_out: read("held-out.jsonl")?,
        })
    }
}

/// The model, and the cross-validated accuracy of each part. `sparse`: never use linfa-svm.
pub fn fit(
    language: &str,
    corpora: &Corpora,
    sparse: bool,
) -> Result<(Model, BTreeMap<Part, f64>), TrainError> {
    let lexicon = Lexicon::load(language, None).map_err(LoadError::from)?;
    let [sentences, fields, held_out] = [&corpora.sentences, &corpora.fields, &corpora.held_out]
        .map(|cases| {
            let mut cases = Vec::from_iter(cases);
            cases.sort_by_key(|case| group(case));
            cases
        });
    let from_scratch = |part, cases: &[&Case], lexicon: &Lexicon| {
        scratch::fit(part, lexicon, cases, Options { c: DEFAULT_C, folds: 0, sparse }, |_| true)
            .map(|it| it.0)
    };
    let mut model = Model {
        sentence: Some(from_scratch(Part::Sentence, &sentences, &lexicon)?),
        field: Some(from_scratch(Part::Field, &fields, &lexicon)?),
        // With any deciding model in place, the classifier works out that model's features.
        decision: Some(Linear::new(Label::ALL.to_vec(), &[0.0; 5], Vec::<(&str, _)>::new())?),
        ..Model::for_lexicon(language, lexicon.fingerprint())
    };
    let base = Classifier::new(lexicon, model.clone(), Some(0))?;
    let solver = if sparse { Solver::Sparse } else { Solver::Linfa };
    model.decision = Some(fit_decision(&base, &held_out, solver)?);

    let (sentence_confidence, sentence_accuracy) = cross_validate(&base, &held_out, |rows| {
        Ok(Model { decision: Some(fit_decision(&base, rows, Solver::Sparse)?), ..Model::default() })
    })?;
    let (field_confidence, field_accuracy) = cross_validate(&base, &fields, |rows| {
        Ok(Model {
            field: Some(from_scratch(Part::Field, rows, base.lexicon())?),
            ..Model::default()
        })
    })?;
    (model.sentence_confidence, model.field_confidence) =
        (Some(sentence_confidence), Some(field_confidence));
    Ok((model, [(Part::Sentence, sentence_accuracy), (Part::Field, field_accuracy)].into()))
}

fn cross_validate(
    base: &Classifier,
    cases: &[&Case],
    fit: impl Fn(&[&Case]) -> Result<Model, TrainError>,
) -> Result<(Calibration, f64), TrainError> {
    let (fold_of, mut all) = (folds_of(cases, FOLDS), Vec::new());
    for fold in 0..FOLDS {
        let [kept, held_out] = split(cases, &fold_of, fold);
        all.extend(outcomes(&base.with_site(fit(&kept)?)?, &held_out));
    }
    Ok((calibrate(&rightness(&all), Calibration::default()), score(&all).accuracy))
}

fn fit_decision(base: &Classifier, cases: &[&Case], solver: Solver) -> Result<Linear, TrainError> {
    let read = read_all(base, cases);
    let rows: Vec<_> = read
        .iter()
        .flat_map(|lesson| labelled_sentences(&lesson.candidates, lesson.gold))
        .collect();
    let mut rows_with: BTreeMap<&String, usize> = BTreeMap::new();
    rows.iter()
        .flat_map(|(it, _)| &it.features)
        .for_each(|it| *rows_with.entry(it).or_default() += 1);
    let mut examples = Examples::default();
    for (candidate, label) in &rows {
        let common = candidate.features.iter().filter(|it| rows_with[it] >= FEWEST_ROWS);
        examples.add(common.cloned().collect(), *label, 1);
    }
    let (vocabulary, data) = examples.finish();
    Ok(Svm::fit(&data.without_frequency(), DECISION_C, solver)?.to_linear(&vocabulary)?)
}

/// Only the passage has a label. It goes to the sentence that the network finds likeliest to have
/// it, and each other sentence takes its likeliest label that is no higher.
fn labelled_sentences(candidates: &[Candidate], gold: Label) -> Vec<(&Candidate, Label)> {
    let scored: Vec<_> = candidates.iter().filter_map(|it| Some((it, it.network?))).collect();
    let deciding =
        (0..scored.len()).max_by(|&a, &b| scored[a].1.of(gold).total_cmp(&scored[b].1.of(gold)));
    let label = |(at, (candidate, network)): (usize, &(_, Probabilities))| {
        let allowed = Label::ALL[gold.index()..].iter().copied();
        let likeliest = allowed.max_by(|&a, &b| network.of(a).total_cmp(&network.of(b)));
        (*candidate, likeliest.filter(|_| Some(at) != deciding).unwrap_or(gold))
    };
    scored.iter().enumerate().map(label).collect()
}
