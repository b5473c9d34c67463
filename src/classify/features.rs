//! What the sentence model sees: the five feature kinds of Sohn and Savova, and the plain words.

use crate::{
    lexicon::Lexicon,
    text::{Concept, Concept::*, Concepts, DAYS_PER_YEAR, Term, Value, When},
};

/// Longer clauses are cut: tense is told near the keyword.
const MOST_TERMS: usize = 96;
/// Plain words count only this close to a word for smoking.
const WORD_REACH: usize = 4;
/// Words of time count until this many unrelated ones have passed.
const MOST_FOREIGN_WORDS: usize = 2;
const TIME_WORDS: Concepts = Concepts::of(&[
    Now, Former, History, Since, Until, For, Within, Start, After, Ago, TimeUnit, PerTime, TimeWord,
]);
/// Concepts that are features in themselves, so that a site's new phrase counts like its shipped peers.
const SHARED: [(Concept, &str); 9] = [
    (Now, "now"),
    (Former, "former"),
    (History, "history"),
    (Since, "since"),
    (Within, "within"),
    (Quit, "quit"),
    (Intent, "intent"),
    (Relapse, "relapse"),
    (Assertive, "assertive"),
];

/// The distinct features of `terms`, sorted.
pub fn features<'a>(
    lexicon: &Lexicon,
    text: &str,
    terms: impl Iterator<Item = &'a Term>,
) -> Vec<String> {
    let mut features = Vec::new();
    let mut previous: Option<(&Term, String)> = None;
    let mut copula: Option<String> = None;
    // "60-year-old" says nothing of when the smoking was.
    let is_present_age = |term: &Term| matches!(term.time(), Some(When::AtAge(_))) && !term.is(Age);
    let terms: Vec<&Term> =
        terms.filter(|term| !is_present_age(term) && !term.is(Section)).take(MOST_TERMS).collect();
    for (at, &term) in terms.iter().enumerate() {
        let reach = if term.is(TIME_WORDS | Quit | Intent | Relapse | Override)
            || term.value != Value::None
        {
            MOST_TERMS
        } else {
            WORD_REACH
        };
        if !leads_to_smoking(terms[at..].iter(), reach)
            && !leads_to_smoking(terms[..=at].iter().rev(), reach)
        {
            previous = None;
            continue;
        }
        let words = words(lexicon, text, term);
        let kind = match term {
            _ if term.time().is_some()
                || matches!(term.value, Value::Years(..) | Value::Ages(..)) =>
            {
                "date"
            }
            _ if term.is_quantity() => "amount",
            _ if term.is(Smoking | Quit | Intent | Relapse | Override) => "verb",
            _ if term.is(TIME_WORDS) => "time",
            _ => "word",
        };
        features.push(format!("{kind}:{words}"));
        features.extend(
            SHARED
                .iter()
                .filter(|(concept, _)| term.is(*concept))
                .map(|(_, name)| format!("concept:{name}")),
        );
        match &previous {
            Some((before, first)) if before.is(Modal) && kind == "verb" => {
                features.push(format!("infinitive:{first} {words}"))
            }
            Some((before, first))
                if (before.is(TIME_WORDS) || term.is(TIME_WORDS))
                    && !before.is_foreign()
                    && !term.is_foreign() =>
            {
                features.push(format!("time:{first} {words}"))
            }
            _ => {}
        }
        if term.is(Smoking) {
            features.extend(copula.take().map(|copula| format!("copula:{copula} {words}")));
        } else if term.is(Tense) {
            copula = Some(match (&previous, copula) {
                (Some((before, _)), Some(first)) if before.is(Tense) => format!("{first} {words}"),
                _ => words.clone(),
            });
        }
        previous = Some((term, words));
    }
    features.sort_unstable();
    features.dedup();
    features
}

/// Whether a word for smoking comes before the text has wandered off it.
fn leads_to_smoking<'a>(terms: impl Iterator<Item = &'a &'a Term>, reach: usize) -> bool {
    let mut foreign = 0;
    let mut on_topic = terms.take(reach + 1).take_while(|term| {
        foreign += usize::from(term.is_foreign());
        foreign <= MOST_FOREIGN_WORDS
    });
    on_topic.any(|term| term.is(Smoking))
}

/// A term's words, unstemmed to keep their tense; for a figure, its kind.
pub fn words(lexicon: &Lexicon, text: &str, term: &Term) -> String {
    let placeholder = match term.value {
        Value::Number(_) | Value::Shorthand(_) => "<number>",
        Value::Rate(_) => "<rate>",
        Value::PackYears(_) => "<pack-years>",
        Value::Duration(_) => "<duration>",
        Value::Time(When::Ago(days)) if days.high < DAYS_PER_YEAR => "<recently>",
        Value::Time(When::Ago(_)) => "<years ago>",
        Value::Time(When::AtAge(_)) => "<age>",
        Value::Time(When::On(_)) => "<date>",
        Value::Ages(..) | Value::Years(..) => "<period>",
        Value::None | Value::Unit(_) => return lexicon.spelling(text, term),
    };
    placeholder.to_owned()
}
