//! The Rust steps of `scripts/train-models`.
//!
//! `fit_models labels OUT` describes the notes on standard input as the labelling network sees them.
//! `fit_models quit-times OUT` does so for the network that finds the time of the quit.
//! `fit_models linear` fits each `models/LANG/model.json` around the network that is compiled in.

use std::{
    collections::HashMap,
    env,
    error::Error,
    fs::File,
    io::{self, BufWriter},
    path::Path,
};

use chrono::NaiveDate;
use safetensors::{Dtype, tensor::TensorView};
use serde::Deserialize;
use smokestream::{
    classify::Classifier,
    domain::{Note, document_rule},
    learn::train::shipped::{self, Corpora},
    lexicon::Lexicon,
    model::Model,
};

type Outcome = Result<(), Box<dyn Error>>;

const LANGUAGES: [&str; 2] = ["en", "sv"];

fn main() -> Outcome {
    match Vec::from_iter(env::args().skip(1)).as_slice() {
        [step, out] if step == "labels" || step == "quit-times" => {
            inputs(Path::new(out), step == "labels")
        }
        [step] if step == "linear" => linear(),
        _ => Err("give `labels OUT`, `quit-times OUT` or `linear`".into()),
    }
}

#[derive(Deserialize)]
struct Composed {
    language: String,
    date: Option<NaiveDate>,
    text: String,
}

fn inputs(out: &Path, for_labels: bool) -> Outcome {
    let mut classifiers = HashMap::new();
    for language in LANGUAGES {
        let model = Model { decision: None, ..Model::shipped(language)? };
        classifiers.insert(language, Classifier::new(Lexicon::load(language, None)?, model, None)?);
    }
    let (mut numbers, mut names) = (HashMap::new(), String::new());
    let mut columns: HashMap<&str, Vec<u8>> = HashMap::new();
    let mut push =
        |name, value: usize| columns.entry(name).or_default().extend((value as u32).to_le_bytes());
    for line in io::stdin().lines() {
        let Composed { language, date, text } = serde_json::from_str(&line?)?;
        let number = |name: &str| {
            if !numbers.contains_key(name) {
                numbers.insert(name.to_owned(), numbers.len() as u32);
                names.extend([name, "\n"]);
            }
            numbers.get(name).copied()
        };
        let note = Note { date, ..Note::of_text(&text) };
        let classifier = &classifiers[&*language];
        let (inputs, mentions) = match for_labels {
            true => classifier.network_inputs(&note, number),
            false => classifier.quit_time_inputs(&note, number),
        };
        inputs.features.iter().for_each(|&feature| push("features", feature as usize));
        (0..inputs.step_count()).for_each(|at| push("step_sizes", inputs.step(at).len()));
        for (&step, mention) in inputs.mentions.iter().zip(&mentions) {
            push("mention_steps", step);
            push("mention_starts", mention.span.start);
            push("mention_ends", mention.span.end);
            push("mention_rules", mention.by_rules.index());
        }
        push("note_steps", inputs.step_count());
        push("note_mentions", mentions.len());
        push("note_rules", document_rule(mentions.iter().map(|it| it.by_rules)).index());
    }
    let mut tensors =
        vec![("names", TensorView::new(Dtype::U8, vec![names.len()], names.as_bytes())?)];
    for (name, bytes) in &columns {
        tensors.push((name, TensorView::new(Dtype::I32, vec![bytes.len() / 4], bytes)?));
    }
    Ok(safetensors::serialize_to_file(tensors, None, out)?)
}

fn linear() -> Outcome {
    for language in LANGUAGES {
        let folder = Path::new("models").join(language);
        let (model, accuracies) = shipped::fit(language, &Corpora::read(&folder)?, false)?;
        model.write_json(&mut BufWriter::new(File::create(folder.join("model.json"))?))?;
        println!("{language}: cross-validated accuracy {accuracies:.4?}");
    }
    Ok(())
}
