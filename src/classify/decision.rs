//! What the deciding SVM sees of a sentence: the network's scores, the rules' findings and the paper's features.
//! Model files hold these features by name, so a change here needs `scripts/train-models`.

use super::{
    paper_features, prior,
    reading::{Reading, Sentence},
};
use crate::{
    domain::{Label, Note},
    lexicon::Lexicon,
    network::{self, Inputs, Mention, Probabilities, Surroundings},
};

/// Terms read before and after a mention.
const REACH: [usize; 2] = [10, 14];

/// A probability is given as each of these that it exceeds, since the SVM's features are binary.
const STEPS: [(f32, &str); 11] = [
    (0.01, ">0.01"),
    (0.03, ">0.03"),
    (0.1, ">0.1"),
    (0.2, ">0.2"),
    (0.35, ">0.35"),
    (0.5, ">0.5"),
    (0.65, ">0.65"),
    (0.8, ">0.8"),
    (0.9, ">0.9"),
    (0.97, ">0.97"),
    (0.99, ">0.99"),
];

/// The network's inputs for the mentions of all `sentences`.
pub fn network_inputs(
    lexicon: &Lexicon,
    note: &Note,
    reading: &Reading,
    sentences: &[Sentence],
    number: impl FnMut(&str) -> Option<u32>,
) -> Inputs {
    let mut mentions = Vec::new();
    for sentence in sentences {
        let (statements, dismissed) =
            (reading.statements_of(sentence), &reading.dismissed[sentence.dismissed.clone()]);
        for &at in &sentence.mentions {
            let up_to_mention =
                &statements[..statements.partition_point(|it| it.before.len() <= at)];
            let statement =
                up_to_mention.last().filter(|it| at < it.before.len() + it.clause.terms.len());
            let stated = statement.iter().flat_map(|it| [&it.finding].into_iter().chain(&it.veto));
            let dismissal = dismissed.iter().filter(|it| it.cue.start == reading.terms[at].start);
            let findings = stated.chain(dismissal).map(|finding| finding.reason.id());
            mentions.push(Mention {
                at,
                findings: findings.chain([sentence.label.as_str()]).collect(),
            });
        }
    }
    let (text, noted, terms) = (note.text.expose(), note.date, reading.terms);
    let is_read = &network::terms_near(terms, mentions.iter().map(|it| it.at), REACH);
    Inputs::new(&Surroundings { lexicon, text, noted, terms, is_read, mentions: &mentions }, number)
}

/// The distinct features of `sentence`. `whole`: the cascade's label for the note.
pub fn features(
    lexicon: &Lexicon,
    note: &Note,
    reading: &Reading,
    sentence: &Sentence,
    (whole, network): (Label, &Probabilities),
) -> Vec<String> {
    let terms = reading.statements_of(sentence).iter().flat_map(|it| it.clause.terms);
    let mut features = paper_features::features(lexicon, note.text.expose(), terms);
    features.push(["rules:", sentence.label.as_str()].concat());
    features.push(["rules on the note:", whole.as_str()].concat());
    if let Some(finding) = reading.deciding(sentence) {
        features.push(["decided by:", finding.reason.id()].concat());
    }
    features.extend(reading.findings(sentence).map(|it| ["found:", it.reason.id()].concat()));
    let network = prior::applied(*network, reading, sentence);
    for label in Label::ALL {
        let passed = STEPS.iter().take_while(|(step, _)| network.of(label) > *step);
        features.extend(passed.map(|(_, step)| ["network:", label.as_str(), step].concat()));
    }
    // A linear model cannot otherwise learn to side with the rules when the network half agrees.
    let passed = STEPS.iter().take_while(|(step, _)| network.of(sentence.label) > *step);
    features.extend(
        passed.map(|(_, step)| ["rules and network:", sentence.label.as_str(), step].concat()),
    );
    features.sort_unstable();
    features.dedup();
    features
}
