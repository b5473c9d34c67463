//! A note's corrections, each tied to the text that the note had when it was sent.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::{Filing, Kind, Sent};
use crate::domain::{Correction, StoredCorrection};

/// A correction still finds its text after so many later messages about the note have overtaken it.
const MOST_SENDINGS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SentCorrection {
    /// The version that was read. With none, whichever was in force.
    pub version: Option<u64>,
    pub sent: Sent,
    #[serde(with = "StoredCorrection")]
    pub correction: Correction,
}

/// One time that the note's text was sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Sending {
    pub sent: Sent,
    version: Option<u64>,
    fingerprint: Option<u32>,
    pub day: Option<i32>,
}

impl Sending {
    pub fn of(filing: &Filing) -> Option<Self> {
        let (sent, fingerprint) = (filing.origin.sent(), filing.fingerprint());
        let sending = Self { sent, version: filing.version, fingerprint, day: filing.facts.day };
        filing.files_the_note().then_some(sending)
    }

    /// Of two sendings, the one that would be in force is the greater.
    pub fn precedence(&self) -> impl Ord + use<> {
        (self.version, self.sent.partition.is_some(), self.sent, self.fingerprint)
    }

    fn has_the_text_of(&self, other: &Self) -> bool {
        let is_same_text = match self.fingerprint.zip(other.fingerprint) {
            Some((own, theirs)) => own == theirs,
            None => self.version.is_some() || self.sent == other.sent,
        };
        is_same_text && self.version == other.version
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Corrections {
    /// The newest few, from the oldest.
    pub sendings: Vec<Sending>,
    /// The newest for each version, with the text that it is about.
    made: Vec<(SentCorrection, Option<Sending>)>,
}

impl Corrections {
    pub fn hear_of(&mut self, sending: Sending) {
        self.sendings.push(sending);
        self.sendings.sort_unstable();
        self.sendings.dedup();
        self.tie();
        self.sendings.drain(..self.sendings.len().saturating_sub(MOST_SENDINGS));
    }

    pub fn add(&mut self, correction: SentCorrection, text: Option<Sending>) {
        self.made.insert(0, (correction, text));
        self.made.sort_by_key(|(it, text)| (it.version, Reverse(it.sent), text.is_none()));
        self.made.dedup_by_key(|(it, _)| it.version);
        self.tie();
    }

    pub fn absorb(&mut self, other: &Self) {
        other.made.iter().for_each(|&(correction, text)| self.add(correction, text));
        other.sendings.iter().for_each(|&sending| self.hear_of(sending));
    }

    /// Ties each to the text in force when it was sent or, if it came before its note, to the first.
    fn tie(&mut self) {
        for (correction, text) in &mut self.made {
            let known = self.sendings.iter().copied().chain(*text);
            let known = known
                .filter(|it| correction.version.is_none_or(|_| correction.version == it.version));
            let earlier = known.clone().filter(|it| it.sent.is_no_later_than(correction.sent));
            *text = earlier.max_by_key(Sending::precedence).or(known.min());
        }
    }

    /// Drops those that can never apply again, and with them what they say of a deleted note.
    pub fn drop_lapsed(&mut self, filings: &[Filing]) {
        self.made.retain(|(correction, text)| {
            let is_ended_by = |filing: &Filing| match (filing.version, filing.kind) {
                (None, Kind::Deleted) => correction.sent.is_no_later_than(filing.origin.sent()),
                (Some(_), Kind::Deleted) => correction
                    .version
                    .or(text.and_then(|it| it.version))
                    .is_some_and(|read| Some(read) <= filing.version),
                _ => correction.version.is_some_and(|read| Some(read) < filing.version),
            };
            !filings.iter().any(is_ended_by)
        });
    }

    /// The newest that is about the text of `in_force`.
    pub fn of(&self, in_force: &Filing) -> Option<Correction> {
        let current = Sending::of(in_force)?;
        let applies = |(correction, text): &&(SentCorrection, Option<Sending>)| {
            let was_in_force = current.sent.is_no_later_than(correction.sent);
            let is_its_text = match correction.correction.checksum.zip(current.fingerprint) {
                Some((read, in_force)) => read == in_force,
                None => was_in_force || text.is_some_and(|text| text.has_the_text_of(&current)),
            };
            is_its_text && correction.version.is_none_or(|_| correction.version == current.version)
        };
        self.made.iter().filter(applies).max_by_key(|(it, _)| it.sent).map(|(it, _)| it.correction)
    }
}
