//! The grid of Caccamisi et al.: four algorithms, each with and without frequency, bigrams and
//! feature selection, beside the lexicon's rules alone.

use std::time::Instant;

use rayon::prelude::*;
use serde::Serialize;

use super::{
    Progress,
    cases::Case,
    fit::{
        Dataset, Examples, Vocabulary,
        bayes::NaiveBayes,
        neighbour::NearestNeighbour,
        selection::informative_features,
        svm::{DEFAULT_C, Solver, Svm},
        tree::Tree,
    },
    for_each_case,
    score::{
        Confusion, Costs,
        metrics::{Measures, accuracy},
        roc::Roc,
    },
    train::{Part, TrainError, privacy::SafeWords, scratch::require_two_labels},
};
use crate::{
    classify::{Classifier, field_words},
    domain::Label,
    model::{Linear, Model, Scores, ngrams, unigrams},
};

const MODELS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Algorithm {
    Svm,
    NearestNeighbour,
    NaiveBayes,
    Tree,
    Rules,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Setting {
    /// A text counts as often as it occurs, and not once.
    pub frequency: bool,
    pub bigrams: bool,
    /// Only informative features are kept.
    pub selection: bool,
}

#[derive(Debug, Serialize)]
pub struct Entry {
    pub algorithm: Algorithm,
    /// `None` for the rules.
    #[serde(flatten)]
    pub setting: Option<Setting>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub features: Option<usize>,
    pub error_cost: f64,
    /// This, sensitivity, F and ROC area are averages weighted by gold rows.
    pub ppv: f64,
    pub sensitivity: f64,
    pub f1: f64,
    pub accuracy: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub roc_area: Option<f64>,
    /// To train and to test.
    pub seconds: f64,
    pub confusion: Confusion,
}

#[derive(Serialize)]
pub struct Comparison {
    pub train_rows: u64,
    pub distinct_train_rows: usize,
    pub test_rows: usize,
    /// Test rows with just the features of some training row.
    pub test_rows_seen_in_training: usize,
    /// The cost of calling every test row unknown, which a useful model must beat.
    pub all_unknown_cost: f64,
    /// Lowest error cost first.
    pub models: Vec<Entry>,
    /// Without the words that may be names.
    #[serde(skip)]
    pub best_svm: Model,
}

pub fn compare(
    train: &[Case],
    test: &[Case],
    classifier: &Classifier,
    costs: &Costs,
    progress: Progress,
) -> Result<Comparison, TrainError> {
    let lexicon = classifier.lexicon();
    let (mut with_bigrams, mut with_unigrams) = (Examples::default(), Examples::default());
    let add = |case: &Case, words: Vec<String>| {
        with_bigrams.add(ngrams(&words), case.gold, case.count);
        with_unigrams.add(unigrams(&words), case.gold, case.count);
    };
    for_each_case(train, &|_, _| (), |case| field_words(lexicon, &case.note), add);
    let words: Vec<_> = test.par_iter().map(|case| field_words(lexicon, &case.note)).collect();
    let features: Vec<_> = words.iter().map(|words| ngrams(words)).collect();
    let mut grid = Grid { test, features: &features, costs, progress, entries: Vec::new() };

    let (vocabulary, data) = with_bigrams.finish();
    require_two_labels(&data, Part::Field)?;
    let seen = |features: &&Vec<String>| {
        let ids = vocabulary.encode(features);
        ids.len() == features.len() && data.rows.binary_search_by(|r| r.features.cmp(&ids)).is_ok()
    };
    let test_rows_seen_in_training = features.iter().filter(seen).count();
    let distinct_train_rows = data.rows.len();
    // The paper's winner comes first, and so wins a tie.
    grid.run(&vocabulary, &data, true)?;
    let (vocabulary, data) = with_unigrams.finish();
    grid.run(&vocabulary, &data, false)?;

    let started = Instant::now();
    let by_rules = |case: &Case| (case.gold, classifier.label_by_rules(&case.note));
    let pairs: Vec<_> = test.par_iter().map(by_rules).collect();
    let rules = Entry::new(Algorithm::Rules, pairs.into_iter().collect(), costs, started);

    let mut entries = grid.entries;
    entries.push((rules, None));
    entries.sort_by(|(a, _), (b, _)| {
        let by_cost = a.error_cost.total_cmp(&b.error_cost);
        by_cost.then(b.accuracy.total_cmp(&a.accuracy)).then(a.algorithm.cmp(&b.algorithm))
    });
    let (models, servable): (Vec<_>, Vec<_>) = entries.into_iter().unzip();
    let mut best = servable.into_iter().flatten().next().expect("the grid has SVMs");
    let safe = SafeWords::of(&Vec::from_iter(train), lexicon);
    best.retain(|feature| safe.allows(feature));
    Ok(Comparison {
        train_rows: train.iter().map(|case| case.count).sum(),
        distinct_train_rows,
        test_rows: test.len(),
        test_rows_seen_in_training,
        all_unknown_cost: test.iter().map(|case| costs.of(case.gold, Label::Unknown)).sum(),
        models,
        best_svm: Model {
            field: Some(best),
            ..Model::for_lexicon(&lexicon.language, lexicon.fingerprint())
        },
    })
}

impl Entry {
    fn new(algorithm: Algorithm, confusion: Confusion, costs: &Costs, started: Instant) -> Self {
        let Measures { precision: ppv, recall: sensitivity, f1 } = Measures::weighted(&confusion);
        Self {
            algorithm,
            setting: None,
            features: None,
            error_cost: costs.total(&confusion),
            ppv,
            sensitivity,
            f1,
            accuracy: accuracy(&confusion),
            roc_area: None,
            seconds: started.elapsed().as_secs_f64(),
            confusion,
        }
    }
}

struct Grid<'a> {
    test: &'a [Case],
    /// Of each test row. A vocabulary of unigrams ignores the bigrams among them.
    features: &'a [Vec<String>],
    costs: &'a Costs,
    progress: Progress<'a>,
    /// An SVM's entry comes with the model to serve.
    entries: Vec<(Entry, Option<Linear>)>,
}

impl Grid<'_> {
    /// The 16 models of one way of making features.
    fn run(
        &mut self,
        vocabulary: &Vocabulary,
        all: &Dataset,
        bigrams: bool,
    ) -> Result<(), TrainError> {
        for (frequency, selection) in [(false, false), (false, true), (true, false), (true, true)] {
            let mut data = if frequency { all.clone() } else { all.clone().without_frequency() };
            let mut queries: Vec<_> = self.features.iter().map(|f| vocabulary.encode(f)).collect();
            let kept = if selection { informative_features(&data) } else { vec![true; data.width] };
            for features in data.rows.iter_mut().map(|row| &mut row.features).chain(&mut queries) {
                features.retain(|&feature| kept[feature as usize]);
            }

            use Algorithm as A;
            for algorithm in [A::Svm, A::NearestNeighbour, A::NaiveBayes, A::Tree] {
                (self.progress)(self.entries.len(), MODELS);
                let started = Instant::now();
                let (scores, servable) = fit_and_score(algorithm, vocabulary, &data, &queries)?;
                let scored: Vec<(Label, Scores)> =
                    self.test.iter().map(|case| case.gold).zip(scores).collect();
                let confusion =
                    scored.iter().map(|(gold, scores)| (*gold, scores.best())).collect();
                let entry = Entry {
                    setting: Some(Setting { frequency, bigrams, selection }),
                    features: Some(kept.iter().filter(|&&kept| kept).count()),
                    roc_area: Roc::new(&scored).map(|roc| roc.area),
                    ..Entry::new(algorithm, confusion, self.costs, started)
                };
                self.entries.push((entry, servable));
            }
        }
        Ok(())
    }
}

fn fit_and_score(
    algorithm: Algorithm,
    vocabulary: &Vocabulary,
    data: &Dataset,
    queries: &[Vec<u32>],
) -> Result<(Vec<Scores>, Option<Linear>), TrainError> {
    let score = |model: &(dyn Fn(&[u32]) -> Scores + Sync)| {
        queries.par_iter().map(|query| model(query)).collect()
    };
    Ok(match algorithm {
        Algorithm::Svm => {
            let svm = Svm::fit(data, DEFAULT_C, Solver::Sparse)?;
            (score(&|query| svm.scores(query)), Some(svm.to_linear(vocabulary)?))
        }
        Algorithm::NearestNeighbour => {
            let neighbour = NearestNeighbour::fit(data);
            (score(&|query| neighbour.scores(query)), None)
        }
        Algorithm::NaiveBayes => {
            let bayes = NaiveBayes::fit(data);
            (score(&|query| bayes.scores(query)), None)
        }
        Algorithm::Tree => {
            let tree = Tree::fit(data);
            (score(&|query| tree.scores(query)), None)
        }
        Algorithm::Rules => unreachable!("rules are not fitted"),
    })
}
