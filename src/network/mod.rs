//! The sequence models: two bidirectional LSTM layers that score chosen terms in their surroundings.

mod arithmetic;
mod inputs;
mod recall;
mod weights;

use std::sync::LazyLock;

pub use inputs::{Inputs, Mention, Surroundings, terms_near};
use pulp::{Arch, Simd, WithSimd};
pub use weights::{DamagedNetwork, Network};

use crate::domain::Label;

/// Longer input is read in pieces, which bounds memory.
const LONGEST_RUN: usize = 1024;

/// Gives a mention of smoking the probability of each label.
pub static SHIPPED: LazyLock<Network> = LazyLock::new(|| {
    Network::from_bytes(include_bytes!("../../models/network.safetensors"))
        .expect("a test loads the shipped network")
});

/// Gives a time the probabilities that it is not, and that it is, the time of the patient's quit.
pub static QUIT_TIME: LazyLock<Network> = LazyLock::new(|| {
    Network::from_bytes(include_bytes!("../../models/quit-time.safetensors"))
        .expect("a test loads the shipped network")
});

/// The probability of each of `Label::ALL`, where any quit is past.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Probabilities(pub [f32; Label::ALL.len()]);

impl Probabilities {
    /// With the odds of `label` multiplied by `factor`.
    pub fn with_odds(mut self, label: Label, factor: f32) -> Self {
        self.0[label.index()] *= factor;
        let total: f32 = self.0.iter().sum();
        Self(self.0.map(|it| it / total))
    }

    pub fn of(&self, label: Label) -> f32 {
        self.0[label.index()]
    }

    /// The document rule in probabilities: how likely each label is to be the highest of `parts`.
    pub fn of_highest<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut at_most = [1.0; Label::ALL.len() + 1];
        at_most[Label::ALL.len()] = 0.0;
        for part in parts {
            for (at, all) in at_most.iter_mut().enumerate() {
                *all *= part.0[at..].iter().sum::<f32>();
            }
        }
        Self(std::array::from_fn(|at| at_most[at] - at_most[at + 1]))
    }
}

impl Network {
    /// One for each of `inputs.mentions`. Each sum is taken in one order, whatever the width of the
    /// processor's vectors, so every machine gives the same scores.
    pub fn probabilities<const N: usize>(&self, inputs: &Inputs) -> Vec<[f32; N]> {
        self.recall.or_else(inputs, || Arch::new().dispatch(Pass { network: self, inputs }))
    }
}

struct Pass<'a, const N: usize> {
    network: &'a Network,
    inputs: &'a Inputs,
}

impl<const N: usize> WithSimd for Pass<'_, N> {
    type Output = Vec<[f32; N]>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        let Self { network, inputs } = self;
        let mut scores = Vec::with_capacity(inputs.mentions.len());
        let runs = inputs.mentions.chunk_by(|a, b| a / LONGEST_RUN == b / LONGEST_RUN);
        for mentions in runs {
            let from = mentions[0] / LONGEST_RUN * LONGEST_RUN;
            let steps = LONGEST_RUN.min(inputs.step_count() - from);
            let mut embedded = vec![0.0; steps * network.embedding_width];
            for (step, sum) in embedded.chunks_exact_mut(network.embedding_width).enumerate() {
                for &feature in inputs.step(from + step) {
                    arithmetic::add(simd, network.embedding(feature), sum);
                }
            }
            let [lower, upper] = &network.layers;
            let states = arithmetic::both_ways(simd, lower, &embedded, 0..steps);
            let needed = mentions[0] - from..mentions[mentions.len() - 1] - from + 1;
            let states = arithmetic::both_ways(simd, upper, &states, needed);
            let width = states.len() / steps;
            for mention in mentions {
                let state = &states[(mention - from) * width..][..width];
                let mut hidden = arithmetic::project(simd, &network.hidden, state);
                hidden.iter_mut().for_each(|value| *value = value.max(0.0));
                scores.push(softmax(&network.output, &hidden));
            }
        }
        scores
    }
}

fn softmax<const N: usize>(output: &weights::Dense, hidden: &[f32]) -> [f32; N] {
    let mut logits: [f32; N] = output.bias[..].try_into().expect("the network has N outputs");
    for (value, weights) in hidden.iter().zip(output.weights.chunks_exact(logits.len())) {
        logits.iter_mut().zip(weights).for_each(|(logit, weight)| *logit += value * weight);
    }
    let highest = logits.into_iter().fold(f32::MIN, f32::max);
    let odds = logits.map(|logit| (logit - highest).exp());
    let total: f32 = odds.iter().sum();
    odds.map(|odds| odds / total)
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;

    /// What the trainer fed to its own copy of the network, and what came out.
    #[derive(Deserialize)]
    struct Sample {
        steps: Vec<Vec<String>>,
        mentions: Vec<usize>,
        scores: Vec<Vec<f32>>,
    }

    const LABEL_SAMPLES: &str = include_str!("../../tests/fixtures/network-scores.jsonl");
    const QUIT_TIME_SAMPLES: &str = include_str!("../../tests/fixtures/quit-time-scores.jsonl");

    fn samples(network: &Network, lines: &str) -> Vec<(Inputs, Vec<Vec<f32>>)> {
        let read = |line| {
            let sample: Sample = serde_json::from_str(line).unwrap();
            let mut inputs = Inputs { mentions: sample.mentions, ..Inputs::default() };
            for step in sample.steps {
                inputs.features.extend(step.iter().map(|name| network.feature(name).unwrap()));
                inputs.step_ends.push(inputs.features.len());
            }
            (inputs, sample.scores)
        };
        lines.lines().map(read).collect()
    }

    fn assert_agrees_with_trainer<const N: usize>(network: &Network, lines: &str) {
        assert!(lines.lines().count() >= 40);
        for (inputs, expected) in samples(network, lines) {
            let found = network.probabilities::<N>(&inputs);
            assert_eq!(found.len(), expected.len());
            for (found, expected) in found.iter().zip(expected) {
                let is_close = found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 0.002);
                assert!(is_close, "{found:?} {expected:?}");
            }
        }
    }

    #[test]
    fn rust_and_the_trainer_give_the_same_scores() {
        assert_agrees_with_trainer::<5>(&SHIPPED, LABEL_SAMPLES);
        assert_agrees_with_trainer::<2>(&QUIT_TIME, QUIT_TIME_SAMPLES);
    }

    #[test]
    fn scores_do_not_depend_on_the_processors_vectors() {
        for (inputs, _) in &samples(&SHIPPED, LABEL_SAMPLES)[..10] {
            let plain = Pass::<5> { network: &SHIPPED, inputs }.with_simd(pulp::Scalar::new());
            assert_eq!(plain, SHIPPED.probabilities(inputs));
        }
    }

    #[test]
    fn the_highest_of_two_mentions_takes_precedence() {
        let parts = [[0.5, 0.0, 0.0, 0.0, 0.5], [0.0, 0.0, 0.0, 1.0, 0.0]].map(Probabilities);
        assert_eq!(Probabilities::of_highest(&parts).0, [0.5, 0.0, 0.0, 0.5, 0.0]);
        assert_eq!(Probabilities::of_highest([]).of(Label::Unknown), 1.0);
    }
}
