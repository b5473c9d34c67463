//! The random sample: drawn once, by strata, and then kept in the work file.

use std::collections::{BTreeMap, BinaryHeap, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::collection::{Collection, NoteRef, Standing};
use crate::{
    domain::Label,
    learn::score::stratified::{self, Stratified},
    ledger::stable_hash,
};

const USUAL_SIZE: usize = 300;
/// JSON tools keep no larger integer exact.
const KEY_BITS: u32 = 53;

#[derive(Clone, Copy, Debug, Default)]
pub struct Drawing {
    pub seed: u64,
    /// With none, the sample leaves half of each stratum to teach from.
    pub size: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    pub seed: u64,
    /// That of the notes, so that a command which was not told it can stop.
    pub language: String,
    strata: Vec<Stratum>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Stratum {
    /// The classifier's label when the sample was drawn, or `no_keyword`.
    name: String,
    /// How many the files held.
    notes: u64,
    /// Hashes of the ids, in the order of the queue.
    drawn: Vec<u64>,
}

/// The sample's notes that still count, each with its stratum, in the order of the queue.
pub type Members = Vec<(usize, NoteRef)>;

/// Keys, each after its random rank.
type Ranked = BinaryHeap<(u64, u64)>;

fn key(note: Standing) -> u64 {
    let ids = [note.owner().expose().as_bytes(), note.note_id.as_bytes()].join(&0);
    stable_hash(&ids) >> (u64::BITS - KEY_BITS)
}

fn stratum_of(note: Standing) -> &'static str {
    if note.kept.has_keyword { note.classifiers_label().as_str() } else { "no_keyword" }
}

impl Sample {
    /// The same for the same notes in any order.
    pub fn draw(notes: &Collection, Drawing { seed, size }: Drawing, language: &str) -> Self {
        let most = size.unwrap_or(USUAL_SIZE);
        let mut lowest: BTreeMap<&str, (u64, Ranked)> = BTreeMap::new();
        for note in notes.notes() {
            let (count, heap) = lowest.entry(stratum_of(note)).or_default();
            let key = key(note);
            *count += 1;
            heap.push((stable_hash([seed, key].map(u64::to_le_bytes).as_flattened()), key));
            (heap.len() > most).then(|| heap.pop());
        }
        let stratum = |(name, (notes, heap)): (&str, (u64, Ranked))| {
            let room = if size.is_some() { notes } else { notes.div_ceil(2) };
            let ranked = heap.into_sorted_vec().into_iter().take(room as usize);
            Stratum { name: name.to_owned(), notes, drawn: ranked.map(|(_, key)| key).collect() }
        };
        let mut sample = Self {
            seed,
            language: language.to_owned(),
            strata: lowest.into_iter().map(stratum).collect(),
        };
        let taken: HashSet<u64> = sample.in_order().take(most).map(|(_, key)| key).collect();
        sample.strata.iter_mut().for_each(|it| it.drawn.retain(|key| taken.contains(key)));
        sample
    }

    /// One of each stratum comes first. After that a stratum gets turns by the root of its size, so
    /// that rare labels are seen and any beginning of the queue is a sample too.
    fn in_order(&self) -> impl Iterator<Item = (usize, u64)> + use<> {
        let mut turns = Vec::new();
        for (at, stratum) in self.strata.iter().enumerate() {
            let pace = 1.0 / (stratum.notes as f64).sqrt();
            let due = |(turn, &key): (usize, &u64)| (turn as f64 * pace, at, key);
            turns.extend(stratum.drawn.iter().enumerate().map(due));
        }
        turns.sort_by(|a, b| a.0.total_cmp(&b.0));
        turns.into_iter().map(|(_, at, key)| (at, key))
    }

    pub fn members(&self, notes: &Collection) -> Members {
        let mut found: HashMap<u64, Option<NoteRef>> =
            self.in_order().map(|(_, key)| (key, None)).collect();
        for note in notes.notes() {
            if let Some(slot) = found.get_mut(&key(note)) {
                *slot = Some(note.to_ref());
            }
        }
        self.in_order().filter_map(|(at, key)| Some((at, found.remove(&key)??))).collect()
    }

    /// `judged`: for each labelled member, its stratum and whether the classifier is right.
    pub fn accuracy(&self, judged: impl IntoIterator<Item = (usize, bool)>) -> Option<Stratified> {
        Stratified::new(self.design(), judged)
    }

    pub fn design(&self) -> Vec<stratified::Stratum> {
        self.strata.iter().map(|it| stratified::Stratum::new(&it.name, it.notes)).collect()
    }
}

/// The notes that are never trained on, by any of the samples.
pub struct Reserved(HashSet<u64>);

impl Reserved {
    pub fn by<'a>(samples: impl IntoIterator<Item = &'a Sample>) -> Self {
        Self(samples.into_iter().flat_map(Sample::in_order).map(|(_, key)| key).collect())
    }

    pub fn holds(&self, note: Standing) -> bool {
        !self.0.is_empty() && self.0.contains(&key(note))
    }
}

/// The person's label, if the note was decided as one of the sample.
pub fn sample_label(notes: &Collection, note: Standing) -> Option<Label> {
    notes.mark(note).filter(|mark| mark.queue == super::Queue::Sample)?;
    note.counted.correction?.label
}
