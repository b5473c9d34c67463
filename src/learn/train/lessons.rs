//! Fits weights to labelled notes. Only the whole note has a label: one of its sentences must have
//! that label, and none a higher one.

use std::collections::{BTreeMap, BTreeSet};

use super::privacy::SafeWords;
use crate::{
    classify::Candidate,
    domain::{Label, document_rule},
    learn::{
        cases::Case,
        fit::{
            Tally, Vocabulary,
            offset_svm::{Demand, Weights},
        },
    },
    model::{Linear, Scores},
};

/// Times that each note's deciding sentence is chosen again with the weights so far.
const ROUNDS: usize = 3;
/// How much of the shipped scores it is worth that a wording always goes with one label.
const TRUST_IN_LABELS: f64 = 8.0;

/// A labelled note as the classifier reads it.
pub struct Lesson<'a> {
    pub case: &'a Case,
    pub candidates: Vec<Candidate>,
    /// Any quit is past.
    pub gold: Label,
}

impl Lesson<'_> {
    /// It has a status, and gets another label.
    pub fn is_missed(&self) -> bool {
        let label = document_rule(self.candidates.iter().map(|it| it.scores.best()));
        self.gold != Label::Unknown && label != self.gold
    }
}

/// A sentence's features, and the shipped scores in thousandths so that equal sentences can merge.
type Encoded = (Vec<u32>, [i64; Label::ALL.len()]);

/// Notes that read alike count once, under their commonest label.
pub struct Lessons {
    vocabulary: Vocabulary,
    notes: Vec<(Vec<Encoded>, Label)>,
    /// For each feature, the labels of the rows that have it, repeats included.
    tallies: Vec<Tally>,
    pub conflicts: usize,
}

impl Lessons {
    pub fn new(lessons: &[Lesson], safe: &SafeWords) -> Self {
        let candidates = lessons.iter().flat_map(|lesson| &lesson.candidates);
        let names: BTreeSet<&String> = candidates.flat_map(|it| &it.site_features).collect();
        let vocabulary = Vocabulary::of(names.into_iter().filter(|it| safe.allows(it)).cloned());
        let mut votes: BTreeMap<Vec<Encoded>, Tally> = BTreeMap::new();
        for lesson in lessons.iter().filter(|lesson| !lesson.candidates.is_empty()) {
            let sentences = lesson.candidates.iter().map(|it| {
                (
                    vocabulary.encode(&it.site_features),
                    it.scores.0.map(|score| (score * 1e3) as i64),
                )
            });
            votes.entry(sentences.collect()).or_default()[lesson.gold.index()] += lesson.case.count;
        }
        let conflicts =
            votes.values().filter(|it| it.iter().filter(|&&n| n > 0).count() > 1).count();
        let commonest = |(note, votes): (_, Tally)| (note, Scores(votes.map(|n| n as f64)).best());
        let mut tallies = vec![Tally::default(); vocabulary.names().len()];
        for (sentences, votes) in &votes {
            for &id in BTreeSet::from_iter(sentences.iter().flat_map(|it| &it.0)) {
                tallies[id as usize].iter_mut().zip(votes).for_each(|(tally, rows)| *tally += rows);
            }
        }
        Self { vocabulary, notes: votes.into_iter().map(commonest).collect(), tallies, conflicts }
    }

    pub fn distinct(&self) -> usize {
        self.notes.len()
    }

    pub fn fit(&self, penalty: f64) -> Linear {
        let width = self.vocabulary.names().len();
        let has_choice = self.notes.iter().any(|(sentences, _)| sentences.len() > 1);
        let mut weights = Weights::none(width);
        for _ in 0..if has_choice { ROUNDS } else { 1 } {
            let of_note = |(sentences, gold): &'_ (Vec<Encoded>, Label)| {
                targets(sentences, *gold, &weights, &self.tallies)
            };
            let targets: Vec<Vec<(Label, bool)>> = self.notes.iter().map(of_note).collect();
            let demands =
                self.notes.iter().zip(&targets).flat_map(|((sentences, gold), targets)| {
                    sentences.iter().zip(targets).flat_map(move |(sentence, &(winner, decides))| {
                        let shipped = shipped_scores(sentence);
                        // The other sentences may have any label up to the note's.
                        let rivals = Label::ALL
                            .into_iter()
                            .filter(move |&it| it != winner && (decides || it > *gold));
                        rivals.map(move |loser| {
                            let lead = shipped.of(winner) - shipped.of(loser);
                            Demand { features: &sentence.0, winner, loser, lead, penalty }
                        })
                    })
                });
            weights = Weights::fit(&demands.collect::<Vec<_>>(), width);
        }
        let rounded =
            |row: &[f64; 5]| row.map(|it| ((it * 1e4).round() / 1e4) as f32 + 0.0).to_vec();
        let rows =
            self.vocabulary.names().iter().map(String::as_str).zip(weights.0.iter().map(rounded));
        let rows = rows.filter(|(_, row)| row.iter().any(|&weight| weight != 0.0));
        Linear::new(Label::ALL.to_vec(), &[0.0; 5], rows).expect("each label has a finite weight")
    }
}

fn shipped_scores(sentence: &Encoded) -> Scores {
    Scores(sentence.1.map(|score| score as f64 / 1e3))
}

/// The label that each sentence is trained towards, and whether it decides the note.
/// The note's label goes to the sentence that is
/// nearest to it, or whose wording goes with that label in other notes.
fn targets(
    sentences: &[Encoded],
    gold: Label,
    weights: &Weights,
    tallies: &[Tally],
) -> Vec<(Label, bool)> {
    let scores: Vec<Scores> =
        sentences.iter().map(|it| shipped_scores(it) + weights.scores(&it.0)).collect();
    let purity = |&id: &u32| {
        let tally = &tallies[id as usize];
        tally[gold.index()] as f64 / (tally.iter().sum::<u64>() + 2) as f64
    };
    let fitness = |at: usize| {
        let association = sentences[at].0.iter().map(purity).fold(0.0, f64::max);
        scores[at].of(gold) - scores[at].of(scores[at].best()) + TRUST_IN_LABELS * association
    };
    let deciding = (0..sentences.len()).max_by(|&a, &b| fitness(a).total_cmp(&fitness(b)));
    let target = |(at, scores): (usize, &Scores)| match scores.best() {
        _ if Some(at) == deciding => (gold, true),
        // A sentence that claims too much, such as a footer, is best taken to say nothing.
        label if label > gold => (Label::Unknown, false),
        label => (label, false),
    };
    scores.iter().enumerate().map(target).collect()
}
