use std::{fs, path::Path};

use smokestream::{
    classify::{Classifier, LoadError, Settings},
    domain::{Label, Note},
};

use crate::{ENGLISH, SWEDISH};

fn with_site(language: &str, rules: &str) -> Result<Classifier, LoadError> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("site.toml"), rules).unwrap();
    Classifier::load(&Settings {
        language: language.into(),
        lexicon: Some(folder.path().into()),
        ..Settings::default()
    })
}

fn decided(classifier: &Classifier, text: &str) -> (Label, String) {
    let labelled = classifier.label(&Note::of_text(text));
    (
        labelled.document.label,
        labelled.sentences.first().map(|first| first.rule.clone()).unwrap_or_default(),
    )
}

#[test]
fn every_shipped_rule_passes_its_example() {
    for classifier in [&*ENGLISH, &*SWEDISH] {
        let rules = classifier.lexicon().rules();
        let failed: Vec<_> = rules
            .iter()
            .filter_map(|rule| {
                let label = classifier.label_with_support(&Note::of_text(&rule.example)).0;
                let is_recent = rule.label == Some(Label::PastSmoker)
                    && classifier.candidates(&Note::of_text(&rule.example)).1;
                let mislabelled =
                    rule.label.is_some_and(|expected| expected != label && !is_recent);
                let unreachable =
                    classifier.lexicon().check_reachable(rule).err().map(|it| it.to_string());
                let unused = classifier.check_example(rule).err().map(|it| it.to_string());
                unreachable
                    .or(unused)
                    .or(mislabelled.then(|| format!("{}: {label}", rule.origin())))
            })
            .collect();
        assert!(rules.len() > 50 && failed.is_empty(), "{}", failed.join("\n"));
    }
}

#[test]
fn the_documented_site_rules_work_and_change_the_classifier_id() {
    let page = include_str!("../../docs/lexicons.md");
    let rules = page.split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
    let site = with_site("en", rules).unwrap();
    assert_eq!(decided(&ENGLISH, "Off the darts since 2004.").0, Label::Unknown);
    assert_eq!(
        decided(&site, "Off the darts since 2004."),
        (Label::PastSmoker, "site.off_the_darts".into())
    );
    assert_eq!(decided(&site, "Uses gaspers daily.").0, Label::CurrentSmoker);
    assert_ne!(site.id(), ENGLISH.id());
}

#[test]
fn a_hint_is_a_whole_phrase_and_a_count_is_more_than_one() {
    let lexicon = ENGLISH.lexicon();
    for (text, hints) in [
        ("Ex 20/DAY, then ten a day; a forty-a-day man with a Quit Date.", 4),
        ("4-5 per day é 15/d é", 2),
        ("One a day, 1/day, twice a day, 10 mg/day, 14/dL, a day later.", 0),
        ("He split up with her. Cartonnage.", 0),
    ] {
        assert_eq!(lexicon.hints(text).len(), hints, "{text}");
    }
    let site = with_site("en", "hints = ['Ôté', '#', '']").unwrap();
    assert_eq!(site.lexicon().hints("3 ÔTÉ côté"), [5]);
}

#[test]
fn a_site_can_disable_a_rule_or_give_a_phrase_another_meaning() {
    assert_eq!(decided(&ENGLISH, "Hookah daily.").0, Label::CurrentSmoker);
    for rules in [
        "[[rule]]\nid = 'smoking.other_forms'\ndisabled = true",
        "[[rule]]\nid = 'site.herbal'\nmeans = ['look_alike']\nphrases = ['hookah']\nexample = 'Hookah.'",
        "[[rule]]\nid = 'smoking.other_forms'\nmeans = ['smoking']\nphrases = ['cheroot']\nexample = 'Cheroot.'",
    ] {
        assert_eq!(
            decided(&with_site("en", rules).unwrap(), "Hookah daily.").0,
            Label::Unknown,
            "{rules}"
        );
    }
}

#[test]
fn a_bad_rule_is_refused_with_its_file_and_id() {
    for (body, cause) in [
        (
            "means = ['smocking']\nphrases = ['durry']\nexample = 'durry'",
            "unknown variant `smocking`",
        ),
        ("means = ['smoking']\nphrase = ['durry']\nexample = 'durry'", "unknown field `phrase`"),
        ("means = ['smoking']\nphrases = ['durry']", "needs an `example`"),
        ("means = ['smoking']\nphrases = ['durry']\nexample = 'none here'", "none of its phrases"),
        (
            "means = ['smoking']\nphrases = ['durry']\nexample = 'No durry.'\nlabel = 'smoker'",
            "labelled non_smoker",
        ),
        ("means = ['smoking']\nphrases = ['a||b']\nexample = 'a'", "empty alternative"),
        ("means = ['smoking']\nphrases = ['durry?']\nexample = 'durry'", "no required word"),
        ("means = ['number']\nphrases = ['score']\nexample = 'score'", "use `values`"),
        ("means = ['smoking']\nphrases = ['durry', 'code 4']\nexample = 'durry'", "`4` has digits"),
        (
            "means = ['smoking']\nphrases = ['durry', '*durr*']\nexample = 'durry'",
            "a star goes at one end",
        ),
        (
            "means = ['smoking']\nphrases = ['durry', 'ex - durry']\nexample = 'durry'",
            "`ex - durry` can never match",
        ),
        (
            "means = ['smoking']\nphrases = ['durry', '# #']\nexample = 'durry'",
            "no word for the keyword gate",
        ),
        ("disabled = true", "cannot be disabled"),
    ] {
        let error = with_site("en", &format!("[[rule]]\nid = 'site.bad'\n{body}")).err().unwrap();
        let message = format!("{error:#}");
        assert!(
            message.contains("site.toml, rule `site.bad`") && message.contains(cause),
            "{message}"
        );
    }
}

#[test]
fn a_sites_word_takes_the_place_of_a_shipped_one_with_no_retraining() {
    let rules = "[[rule]]\nid = 'site.word'\nmeans = ['smoking', 'cigarette']\nphrases = ['gaspers']\nexample = 'Gaspers.'";
    let site = with_site("en", rules).unwrap();
    for (text, label) in [
        ("He gave up gaspers in 1998.", Label::PastSmoker),
        ("She denies alcohol or gaspers.", Label::NonSmoker),
        ("Still uses gaspers daily.", Label::CurrentSmoker),
        ("Her husband uses gaspers.", Label::Unknown),
    ] {
        let explained = site.explain(&Note::of_text(text));
        assert!(explained.sentences[0].network[&label] > 0.5, "{text}");
        assert_eq!(explained.document.label, label, "{text}");
    }
}

#[test]
fn a_file_that_is_no_lexicon_is_never_quoted() {
    let error = with_site("en", "Patient secret smokes daily.").err().unwrap().to_string();
    assert!(error.contains("site.toml, line 1") && !error.contains("secret"), "{error}");
}

#[test]
fn a_new_language_takes_only_files() {
    let rules = "
        [[rule]]
        id = 'smokes'
        means = ['smoking', 'now']
        phrases = ['raucht']
        example = 'Er raucht.'
        [[rule]]
        id = 'not'
        means = ['no']
        phrases = ['nicht']
        example = 'Er raucht nicht.'";
    let german = with_site("de", rules).unwrap();
    assert_eq!(decided(&german, "Sie raucht."), (Label::CurrentSmoker, "smokes".into()));
    assert_eq!(decided(&german, "Sie raucht nicht."), (Label::NonSmoker, "not".into()));
    let missing = Classifier::load(&Settings { language: "de".into(), ..Settings::default() });
    assert!(missing.err().unwrap().to_string().contains("use en or sv"));
}

#[test]
fn the_2009_lexicon_behaves_as_the_paper_describes() {
    let lexicon = Some(Path::new(env!("CARGO_MANIFEST_DIR")).join("lexicons/en-2009"));
    let cascade = Classifier::load(&Settings { lexicon, ..Settings::default() }).unwrap();
    assert_eq!(
        decided(&cascade, "She does not smoke."),
        (Label::NonSmoker, "negation.before".into())
    );
    assert_eq!(decided(&cascade, "Tobacco: no, quit 10 years ago.").1, "model.sentence");
    // The paper's own failure: the keyword is more than seven words from its negation.
    let long_list = "She denies hx of heart problems, chest pain, drug use, falls, smoking.";
    assert_eq!(decided(&cascade, long_list).1, "model.sentence");
    assert_eq!(decided(&ENGLISH, long_list).0, Label::NonSmoker);
}
