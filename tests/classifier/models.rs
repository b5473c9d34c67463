//! The shipped models, and the classifier's id.

use std::{collections::BTreeSet, fs, path::Path};

use smokestream::{
    classify::{Classifier, Settings},
    domain::{Label, Note},
    learn::train::shipped::{self, Corpora},
    lexicon::Lexicon,
};
use walkdir::WalkDir;

use crate::{ENGLISH, SWEDISH};

fn in_project(path: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// linfa-svm, which fitted the shipped sentence models, takes minutes. The sparse solver has the
/// same optimum, so this also holds the two against each other on real text.
#[test]
fn refitting_reproduces_the_shipped_scores() {
    const TOLERANCE: f64 = 0.05;
    for (language, shipped) in [("en", &*ENGLISH), ("sv", &*SWEDISH)] {
        assert!(!shipped.has_other_lexicon(), "{language}: run scripts/train-models linear");
        let corpora = Corpora::read(&in_project("models").join(language)).unwrap();
        let (model, _) = shipped::fit(language, &corpora, true).unwrap();
        let refitted =
            Classifier::new(Lexicon::load(language, None).unwrap(), model, None).unwrap();
        let cases = corpora.held_out.iter().chain(&corpora.fields);
        let is_same = |note: &Note| {
            let [old, new] = [shipped, &refitted].map(|it| it.explain(note).scores);
            old.iter().zip(new).all(|(old, new)| (old - new).abs() < TOLERANCE)
        };
        // A near tie of the tense model may fall either way.
        let differing =
            Vec::from_iter(cases.filter(|it| !is_same(&it.note)).map(|it| it.place.to_string()));
        assert!(differing.len() <= 3, "{differing:?}; run scripts/train-models linear");
    }
}

#[test]
fn the_networks_stay_under_five_megabytes() {
    let size = |name| fs::metadata(in_project("models").join(name)).unwrap().len();
    assert!(size("network.safetensors") + size("quit-time.safetensors") <= 5_000_000);
}

#[test]
fn the_id_digests_every_module_that_the_classifier_imports() {
    let list = |folder: &str| {
        fs::read_dir(in_project(folder))
            .unwrap()
            .map(|it| it.unwrap().file_name().into_string().unwrap())
    };
    let build = fs::read_to_string(in_project("build.rs")).unwrap();
    let (digested, others): (BTreeSet<_>, BTreeSet<_>) =
        list("src").partition(|it| build.contains(&format!("\"src/{it}\"")));
    assert!(digested.contains("classify") && others.contains("formats"));
    for entry in digested.iter().flat_map(|module| WalkDir::new(in_project("src").join(module))) {
        let path = entry.unwrap().into_path();
        let source = if path.is_file() { fs::read_to_string(&path).unwrap() } else { continue };
        let imports = |module: &&String| {
            [" ", "{", "crate::"].iter().any(|lead| source.contains(&format!("{lead}{module}::")))
        };
        assert_eq!(others.iter().find(imports), None, "{}", path.display());
    }
}

#[test]
fn a_format_1_sentence_model_still_settles_open_tenses_and_knows_its_own_words() {
    let model = Some(in_project("tests/fixtures/sentence-model-v1.json"));
    let site = Classifier::load(&Settings { model, ..Settings::default() }).unwrap();
    for (text, label) in [
        ("History of smoking.", Label::PastSmoker),
        ("Tobacco zorb.", Label::CurrentSmoker),
        ("67-year-old current smoker with atrial fibrillation.", Label::CurrentSmoker),
    ] {
        assert_eq!(site.label(&Note::of_text(text)).document.label, label, "{text}");
    }
    assert_eq!(ENGLISH.label(&Note::of_text("History of smoking.")).document.label, Label::Smoker);
}

#[test]
fn a_sites_examples_are_checked_with_its_model() {
    let folder = tempfile::tempdir().unwrap();
    let rules = "standalone = true
        [[rule]]
        id = 'smoking'
        means = ['smoking']
        phrases = ['smoking']
        example = 'Smoking.'
        [[rule]]
        id = 'history'
        means = ['history']
        phrases = ['history']
        example = 'History of smoking.'
        label = 'past_smoker'";
    fs::write(folder.path().join("site.toml"), rules).unwrap();
    let settings = Settings { lexicon: Some(folder.path().into()), ..Settings::default() };
    assert!(Classifier::load(&settings).is_err());
    let model = Some(in_project("tests/fixtures/sentence-model-v1.json"));
    Classifier::load(&Settings { model, ..settings }).unwrap();
}
