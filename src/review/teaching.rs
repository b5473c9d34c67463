//! The queue for teaching: the least confident first, and each wording once.

use std::collections::HashMap;

use super::{
    collection::{Collection, NoteRef, Standing},
    sample::Reserved,
};

/// More than anyone labels before training again.
const LONGEST_QUEUE: usize = 5_000;

pub struct Lesson {
    pub note: NoteRef,
    /// How many other notes have its wording.
    pub copies: u32,
}

pub fn queue(notes: &Collection, reserved: &Reserved) -> Vec<Lesson> {
    let open = || notes.notes().filter(|note| note.kept.has_keyword);
    // A wording that someone has decided is stood for by that note.
    let rank = |it: Standing| {
        // Positive floats sort as their bits do.
        let (confidence, row) = (it.kept.confidence.to_bits(), it.counted.filing.origin.offset);
        (it.counted.correction.is_none(), (confidence, row))
    };
    let mut wordings: HashMap<u64, (u32, Option<_>)> = HashMap::new();
    for note in open() {
        let (count, best) = wordings.entry(note.kept.wording).or_default();
        *count += 1;
        if best.is_none_or(|best| rank(note) < best) && !reserved.holds(note) {
            *best = Some(rank(note));
        }
    }
    let shown = wordings.into_values().filter_map(|(count, best)| Some((best?.1, count - 1)));
    let mut shown = Vec::from_iter(shown);
    shown.sort_unstable();
    shown.truncate(LONGEST_QUEUE);
    let lesson = |note: Standing| {
        let turn = shown.binary_search_by_key(&rank(note).1, |(rank, _)| *rank).ok()?;
        Some((turn, Lesson { note: note.to_ref(), copies: shown[turn].1 }))
    };
    let mut lessons = Vec::from_iter(open().filter_map(lesson));
    lessons.sort_by_key(|(turn, _)| *turn);
    lessons.into_iter().map(|(_, lesson)| lesson).collect()
}
