//! The five feature kinds of Sohn and Savova, and the plain words near a keyword.
//! Model files hold these features by name, so their spelling must not change.

use crate::{
    lexicon::Lexicon,
    rules::{Clause, Statement},
    text::{Concept, Concept::*, Concepts, DAYS_PER_YEAR, Term, Terms, Value, When},
};

/// Longer text is cut: tense is told near the keyword.
const MOST_TERMS: usize = 96;
/// Plain words count only this close to a word for smoking.
const WORD_REACH: usize = 4;
/// Other words count until this many unrelated ones have passed.
const MOST_FOREIGN_WORDS: usize = 2;
const VERBS: Concepts = Concepts::of(&[Smoking, Quit, Intent, Relapse, Override]);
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
    let terms: Vec<&Term> = terms.filter(|term| !term.is(Section)).take(MOST_TERMS).collect();
    let is_over = terms.iter().any(|term| term.is(Quit | Former | Negation));
    let mut features = Vec::new();
    let mut previous: Option<(&Term, String)> = None;
    let mut copula: Option<String> = None;
    for (at, &term) in terms.iter().enumerate() {
        if !bears_on_smoking(&terms, at) {
            previous = None;
            continue;
        }
        let follows = |concept| term.is_time() && at > 0 && terms[at - 1].is(concept);
        let words = match term.time() {
            _ if follows(Since) && !is_over => "<since>".to_owned(),
            _ if follows(Start) => "<start>".to_owned(),
            // "60-year-old" says nothing of when the smoking was.
            Some(When::AtAge(_)) if !term.is(Age) => continue,
            _ => words(lexicon, text, term),
        };
        features.push([kind(term), ":", &words].concat());
        let shared = SHARED.iter().filter(|(concept, _)| term.is(*concept));
        features.extend(shared.map(|(_, name)| ["concept:", name].concat()));
        if let Some((before, first)) = &previous {
            features.extend(
                pair_kind(before, term).map(|kind| [kind, ":", first, " ", &words].concat()),
            );
        }
        if term.is(Smoking) {
            features.extend(copula.take().map(|copula| ["copula:", &copula, " ", &words].concat()));
        } else if term.is(Tense) {
            let first =
                copula.filter(|_| previous.as_ref().is_some_and(|(before, _)| before.is(Tense)));
            copula = Some(first.map_or_else(|| words.clone(), |first| first + " " + &words));
        }
        previous = Some((term, words));
    }
    features.sort_unstable();
    features.dedup();
    features
}

/// What the tense model sees of a sentence: only the clauses whose tense the rules left open.
pub fn open_features(lexicon: &Lexicon, text: &str, sentence: &[Statement]) -> Vec<String> {
    let open = sentence.iter().filter(|statement| statement.is_open());
    // In "Smoking history: 10 a day", the label's "history" is only the form's wording.
    let is_daily =
        |clause: &Clause| clause.body().any(Term::is_rate) && !clause.body().any(Term::is_duration);
    let terms = open.flat_map(|statement| {
        let clause = &statement.clause;
        let label = clause.terms[..clause.value]
            .iter()
            .filter(|term| !(term.is(History) && is_daily(clause)));
        label.chain(clause.body())
    });
    // Any word for now or then is about something else, or a rule would have decided.
    let is_stray_cue =
        |term: &Term| !term.is(Smoking) && term.is(Now | Former | Quit | Intent | Relapse);
    features(lexicon, text, terms.filter(|term| !is_stray_cue(term)))
}

fn kind(term: &Term) -> &'static str {
    match term.value {
        Value::Time(_) | Value::Years(..) | Value::Ages(..) => "date",
        _ if term.is_quantity() => "amount",
        _ if term.is(VERBS) => "verb",
        _ if term.is(TIME_WORDS) => "time",
        _ => "word",
    }
}

/// The bigrams that count: "to quit", and any two known words of which one tells time.
fn pair_kind(first: &Term, second: &Term) -> Option<&'static str> {
    if first.is(Modal) && kind(second) == "verb" {
        return Some("infinitive");
    }
    let tells_time = first.is(TIME_WORDS) || second.is(TIME_WORDS);
    (tells_time && !first.is_foreign() && !second.is_foreign()).then_some("time")
}

/// Whether a word for smoking can be reached from `terms[at]` before the text has wandered off it.
fn bears_on_smoking(terms: &[&Term], at: usize) -> bool {
    let term = terms[at];
    let reach =
        if term.is(TIME_WORDS | VERBS) || term.has_value() { MOST_TERMS } else { WORD_REACH };
    let most_foreign = if term.is_time() { 0 } else { MOST_FOREIGN_WORDS };
    let reaches = |onward: &mut dyn Iterator<Item = &&Term>| {
        let mut foreign = 0;
        let mut on_topic = onward.take(reach + 1).take_while(|term| {
            // A "with" or "who" leads on to other matters.
            let is_with = term.leads_elsewhere() && !term.is(Since | Tense);
            foreign += usize::from(term.is_foreign() || is_with) + 2 * usize::from(term.is(Who));
            foreign <= most_foreign
        });
        on_topic.any(|term| term.is(Smoking))
    };
    reaches(&mut terms[at..].iter()) || reaches(&mut terms[..=at].iter().rev())
}

/// The feature of a word that the lexicon does not list.
pub fn unlisted_word(lexicon: &Lexicon, text: &str, term: &Term) -> String {
    [kind(term), ":", &words(lexicon, text, term)].concat()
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
