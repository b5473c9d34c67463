//! A label's scores, and how firmly they hold it.

use crate::{
    domain::{Label, document_rule},
    model::{Scores, Support},
    network::Probabilities,
};

/// What gave a sentence its scores.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scorer {
    Cascade,
    Decision,
    Field,
}

/// A sentence's scores, where any quit is past.
pub struct Verdict {
    pub scorer: Scorer,
    pub network: Option<Probabilities>,
    /// With a site's weights added.
    pub scores: Scores,
    /// The label without them.
    pub shipped_label: Label,
}

impl Verdict {
    pub fn new(scorer: Scorer, scores: Scores) -> Self {
        // A site can teach a label that the shipped model never gives.
        const LOWEST: f64 = -3.0;
        let scores = Scores(scores.0.map(|score| if score.is_finite() { score } else { LOWEST }));
        Self { scorer, network: None, scores, shipped_label: scores.best() }
    }

    /// A label with the scores that an SVM gives a row on its margin.
    pub fn of_cascade(label: Label) -> Self {
        let scores = Label::ALL.map(|other| if other == label { 1.0 } else { -1.0 });
        Self::new(Scorer::Cascade, Scores(scores))
    }

    pub fn label(&self) -> Label {
        self.scores.best()
    }

    pub fn is_surely_unknown(&self) -> bool {
        margin(std::slice::from_ref(self), Label::Unknown) > 1.0
    }
}

/// How far the sentences' scores must move before the highest of their labels is no longer
/// `label`; negative if it is not.
pub fn margin(verdicts: &[Verdict], label: Label) -> f64 {
    /// That of a note with no keyword.
    const WIDEST: f64 = 4.0;
    let highest = |verdict: &Verdict, among: &[Label]| {
        among.iter().map(|&label| verdict.scores.of(label)).fold(f64::MIN / 2.0, f64::max)
    };
    let (higher, rest) = Label::ALL.split_at(label.index());
    let none_is_higher = verdicts.iter().map(|it| highest(it, rest) - highest(it, higher));
    let one_has_it = verdicts.iter().map(|it| it.scores.of(label) - highest(it, &rest[1..]));
    let at_worst = if label == Label::Unknown { WIDEST } else { -WIDEST };
    none_is_higher.fold(one_has_it.fold(at_worst, f64::max).min(WIDEST), f64::min)
}

/// What speaks for the highest label of `verdicts`. `by_rules`: the cascade's label for the same text.
pub fn support(verdicts: &[Verdict], by_rules: Label) -> Support {
    let label = document_rule(verdicts.iter().map(Verdict::label));
    let has_nothing_to_score =
        |it: &Verdict| it.scorer == Scorer::Cascade && it.shipped_label == Label::Unknown;
    let is_networks = |it: &Verdict| it.network.is_some() || has_nothing_to_score(it);
    let network = Probabilities::of_highest(verdicts.iter().filter_map(|it| it.network.as_ref()));
    Support {
        margin: margin(verdicts, label),
        network: verdicts.iter().all(is_networks).then(|| network.of(label).into()),
        rules_agree: label == by_rules,
        is_sites: label != document_rule(verdicts.iter().map(|it| it.shipped_label)),
    }
}
