//! The scores of passages that were read before. Notes are full of templates and copied text.

use std::{
    hash::{BuildHasher, RandomState},
    mem,
    sync::{Mutex, MutexGuard, PoisonError},
};

use rustc_hash::FxHashMap;

use super::Inputs;

/// At least so many of the newest passages are remembered, and at most twice as many: about 5 MB.
const REMEMBERED: usize = 25_000;
/// Longer answers are rare, and would leave the memory with no bound.
const MOST_SCORES: usize = 40;

/// A hash of all that the network sees, so that no word is kept.
type Key = [u64; 2];

#[derive(Default)]
pub struct Recall {
    hashers: [RandomState; 2],
    newer_and_older: Mutex<[FxHashMap<Key, Box<[f32]>>; 2]>,
}

impl Recall {
    /// What `work_out` gives, or gave for the same inputs.
    pub fn or_else<const N: usize>(
        &self,
        inputs: &Inputs,
        work_out: impl FnOnce() -> Vec<[f32; N]>,
    ) -> Vec<[f32; N]> {
        if !(1..=MOST_SCORES).contains(&(inputs.mentions.len() * N)) {
            return work_out();
        }
        let key = self.hashers.each_ref().map(|hasher| hasher.hash_one(inputs));
        let known = self.lock().iter().find_map(|it| Some(it.get(&key)?.as_chunks().0.to_vec()));
        let scores = known.unwrap_or_else(work_out);
        let [newer, older] = &mut *self.lock();
        if newer.len() >= REMEMBERED {
            *older = mem::take(newer);
        }
        newer.entry(key).or_insert_with(|| scores.as_flattened().into());
        scores
    }

    fn lock(&self) -> MutexGuard<'_, [FxHashMap<Key, Box<[f32]>>; 2]> {
        self.newer_and_older.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_same_inputs_are_recalled_and_old_ones_are_forgotten() {
        let recall = Recall::default();
        let inputs = |word, mention| Inputs {
            features: vec![word, 7],
            step_ends: vec![1, 2],
            mentions: vec![mention],
        };
        let ask =
            |word, mention, fresh| recall.or_else(&inputs(word, mention), || vec![[fresh]])[0][0];
        assert_eq!(
            [ask(0, 0, 1.0), ask(0, 0, 2.0), ask(0, 1, 3.0), ask(1, 0, 4.0)],
            [1.0, 1.0, 3.0, 4.0]
        );
        (2..2 * REMEMBERED as u32).for_each(|word| _ = ask(word, 0, 0.0));
        assert_eq!(ask(0, 0, 5.0), 5.0);
    }
}
