//! Keeps words that may be names out of a model.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{learn::cases::Case, lexicon::Lexicon};

/// A word is safe once the notes of this many patients hold it.
pub const FEWEST_PATIENTS: u64 = 5;
/// A number this short identifies nobody, and may be a code.
const LONGEST_SAFE_NUMBER: usize = 2;

/// The words that a model may keep: those that many patients' notes hold, and those that the lexicon lists.
pub struct SafeWords<'a> {
    /// In lower case.
    common: FxHashSet<String>,
    lexicon: &'a Lexicon,
}

impl<'a> SafeWords<'a> {
    /// A row with no patient id counts as a patient of its own, as often as it occurred.
    pub fn of(cases: &[&Case], lexicon: &'a Lexicon) -> Self {
        let mut holders: FxHashMap<String, (u64, Vec<&str>)> = FxHashMap::default();
        for case in cases {
            let (text, patient) =
                (case.note.text.expose().to_lowercase(), case.note.patient_id.expose());
            for word in words(&text).collect::<FxHashSet<_>>() {
                let (count, patients) = match holders.get_mut(word) {
                    Some(known) => known,
                    None => holders.entry(word.to_owned()).or_default(),
                };
                if patient.is_empty() {
                    *count += case.count;
                } else if *count < FEWEST_PATIENTS && !patients.contains(&patient) {
                    *count += 1;
                    patients.push(patient);
                }
            }
        }
        holders.retain(|_, (count, _)| *count >= FEWEST_PATIENTS);
        Self { common: holders.into_keys().collect(), lexicon }
    }

    fn is_safe(&self, word: &str) -> bool {
        let is_short_number = word.len() <= LONGEST_SAFE_NUMBER && word.parse::<u8>().is_ok();
        is_short_number || self.common.contains(word) || self.lexicon.lists(word)
    }

    /// Whether all words of `feature` are safe, apart from in its kind ("verb:") and placeholders ("<date>").
    pub fn allows(&self, feature: &str) -> bool {
        if feature.starts_with("concept:") {
            return true;
        }
        let is_kind = |kind: &str| !kind.is_empty() && kind.chars().all(|c| c.is_ascii_lowercase());
        let body =
            feature.split_once(':').filter(|(kind, _)| is_kind(kind)).map_or(feature, |it| it.1);
        let is_placeholder = |inside: &str| !inside.starts_with(' ') && !inside.ends_with(' ');
        let mut pieces = body.split('<');
        let first = pieces.next();
        let rest = pieces.map(|piece| {
            piece.split_once('>').filter(|it| is_placeholder(it.0)).map_or(piece, |it| it.1)
        });
        first.into_iter().chain(rest).flat_map(words).all(|word| self.is_safe(word))
    }
}

/// Runs of letters, and runs of digits.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let letters = text.split(|c: char| !c.is_alphabetic());
    letters.chain(text.split(|c: char| !c.is_ascii_digit())).filter(|word| !word.is_empty())
}
