//! Seeded word salad from the rules' own examples, which reaches far more paths than random text.

use smokestream::{
    classify::Classifier,
    domain::{Field, Label, Note, document_rule},
};

use crate::{ENGLISH, SWEDISH, dated};

const ODDITIES: [&str; 24] = [
    "\n",
    "\n\n",
    "  ",
    "\t",
    ":",
    "?",
    "|",
    "[x]",
    "[ ]",
    "●",
    "(",
    "-",
    "/",
    ".",
    "<p>",
    "\\n",
    "é\u{301}",
    "İ",
    "🙂",
    "0",
    "99999999999999999999999999999999999999999",
    "2/30/2019",
    "1-1/2",
    "9999",
];

fn salads(classifier: &Classifier, count: usize) -> impl Iterator<Item = String> {
    let examples =
        classifier.lexicon().rules().iter().flat_map(|rule| rule.example.split([' ', '.']));
    let words: Vec<&str> = examples.collect();
    let mut random = fastrand::Rng::with_seed(2009);
    (0..count).map(move |_| {
        let mut text = String::new();
        for _ in 0..random.usize(..24) {
            text += if random.u8(..4) == 0 {
                ODDITIES[random.usize(..ODDITIES.len())]
            } else {
                words[random.usize(..words.len())]
            };
            text += if random.u8(..8) == 0 { "" } else { " " };
        }
        text
    })
}

#[test]
fn any_text_gives_consistent_labels_and_offsets() {
    for classifier in [&*ENGLISH, &*SWEDISH] {
        for (text, field) in salads(classifier, 6000).zip(
            [None, None, Some(Field::Smoking), Some(Field::TobaccoAlcohol)].into_iter().cycle(),
        ) {
            let note = Note { field, ..dated(&text) };
            let labelled = classifier.label(&note);
            let document = &labelled.document;
            assert_eq!(
                document.label,
                document_rule(labelled.sentences.iter().map(|sentence| sentence.label)),
                "{text:?}"
            );
            let offsets: Vec<_> = labelled
                .sentences
                .iter()
                .flat_map(|sentence| [sentence.start, sentence.end])
                .chain([text.chars().count()])
                .collect();
            assert!(offsets.is_sorted(), "{text:?}");
            assert!(
                document.pack_years.is_none_or(|figure| figure > 0.0 && figure <= 400.0),
                "{text:?}"
            );
            assert!(
                document.quit_date.is_none_or(|quit| Some(quit.earliest()) <= note.date),
                "{text:?}"
            );

            let explained = classifier.explain(&note);
            assert_eq!(&explained.document, document, "{text:?}");
            for sentence in explained.sentences {
                let edges: Vec<_> =
                    sentence.cues.iter().flat_map(|cue| [cue.start, cue.end]).collect();
                assert!(
                    edges.is_sorted() && edges.iter().all(|&edge| text.is_char_boundary(edge)),
                    "{text:?}"
                );
            }
        }
    }
}

#[test]
fn unrelated_paragraphs_around_a_note_change_nothing() {
    let padding = "The wound was inspected and found clean. Dressings were changed. ".repeat(12);
    for rule in ENGLISH.lexicon().rules().iter().filter(|rule| rule.label.is_some()) {
        let alone = ENGLISH.label(&dated(&rule.example)).document;
        let padded =
            ENGLISH.label(&dated(&format!("{padding}\n\n{}\n\n{padding}", rule.example))).document;
        assert_eq!(
            (alone.label, alone.pack_years, alone.quit_date),
            (padded.label, padded.pack_years, padded.quit_date),
            "{}",
            rule.id
        );
    }
}

#[test]
fn headings_diagnoses_and_medications_around_a_statement_leave_its_label_alone() {
    let statements = [
        (
            Label::CurrentSmoker,
            [
                "Current smoker",
                "Smokes 15 cigarettes a day",
                "Tobacco use: yes",
                "She smokes daily",
            ],
        ),
        (
            Label::PastSmoker,
            ["Former smoker", "Quit smoking in 2005", "Smoking status: former", "He used to smoke"],
        ),
        (
            Label::NonSmoker,
            ["Never smoker", "Denies tobacco use", "Tobacco: never", "She does not smoke"],
        ),
    ];
    let neighbours = [
        "Current Medications: amlodipine",
        "Previous Operations: none",
        "Active Diagnoses: psoriasis",
        "Prior Imaging: not available",
        "Past Admissions: two, the last in 2017",
        "Former Occupation: printer",
        "Sarcoidosis is in remission",
        "Her colitis relapsed in 2018",
        "Atrial flutter of unknown duration",
        "No fever or night sweats",
        "Gabapentin was stopped last month",
        "Restarted methotrexate in March",
        "Still takes two puffs of salbutamol daily",
        "Never had a colonoscopy",
        "Quit his bowling league years ago",
        "Sister has lupus",
    ];
    let headings = ["", "Social History: ", "HABITS:\n", "Lifestyle\n"];
    let mut random = fastrand::Rng::with_seed(2020);
    let mut changed = Vec::new();
    for (label, texts) in statements.iter().cycle().take(600) {
        let mut parts = Vec::from_iter(
            (0..random.usize(1..5)).map(|_| random.choice(neighbours).unwrap().to_owned()),
        );
        let statement = [random.choice(headings).unwrap(), random.choice(texts).unwrap()].concat();
        parts.insert(random.usize(..=parts.len()), statement);
        let text = parts.join(random.choice([". ", ".\n", "\n", "\n\n"]).unwrap());
        if ENGLISH.label(&dated(&text)).document.label != *label {
            changed.push(text);
        }
    }
    assert!(changed.is_empty(), "{changed:#?}");
}
