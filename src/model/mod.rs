//! Linear scoring, calibration and the model file.

mod calibration;
mod file;
mod linear;
mod ngrams;

use std::path::{Path, PathBuf};

pub use calibration::{Calibration, Support};
pub use file::FileFault;
pub use linear::{BadWeights, Linear, Scores};
pub use ngrams::{ngrams, unigrams};
use sha2::{Digest, Sha256};

use crate::domain::Note;

/// The text of each `models/LANG/model.json`, by language. `build.rs` writes the list.
const SHIPPED: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/shipped_models.rs"));

#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    #[error("cannot use the model {}", path.display())]
    Unusable { path: PathBuf, source: FileFault },
    #[error(
        "the model {} was trained for language {trained:?}, not {wanted:?}; set --language to match",
        path.display()
    )]
    OtherLanguage { path: PathBuf, trained: String, wanted: String },
}

/// The trained parts of one language's classifier.
#[derive(Clone, Default, PartialEq)]
pub struct Model {
    pub language: String,
    /// The fingerprint of the lexicon that it was fitted with. Format 1 has none.
    pub lexicon: Option<String>,
    /// Gives the cascade the tense of a sentence that the rules leave open.
    pub sentence: Option<Linear>,
    /// Labels a sentence from the cascade's and the network's readings.
    pub decision: Option<Linear>,
    /// Labels short form fields.
    pub field: Option<Linear>,
    /// A site's weights, which add to the scores of a sentence or field.
    pub added_sentence: Option<Linear>,
    pub added_field: Option<Linear>,
    /// A site's words that open the gate.
    pub keywords: Vec<String>,
    pub sentence_confidence: Option<Calibration>,
    pub field_confidence: Option<Calibration>,
}

impl Model {
    pub fn empty(language: &str) -> Self {
        Self { language: language.to_owned(), ..Self::default() }
    }

    pub fn for_lexicon(language: &str, fingerprint: &str) -> Self {
        Self { lexicon: Some(fingerprint.to_owned()), ..Self::empty(language) }
    }

    /// The model compiled in for `language`, which is empty if there is none.
    pub fn shipped(language: &str) -> Result<Self, ModelError> {
        let Some((_, json)) = SHIPPED.iter().find(|(name, _)| *name == language) else {
            return Ok(Self::empty(language));
        };
        Self::from_json(json.as_bytes()).map_err(|source| ModelError::Unusable {
            path: format!("models/{language}/model.json").into(),
            source,
        })
    }

    pub fn read_for(language: &str, path: &Path) -> Result<Self, ModelError> {
        let model = Self::read(path)?;
        if model.language != language {
            let (trained, wanted) = (model.language, language.to_owned());
            return Err(ModelError::OtherLanguage { path: path.to_owned(), trained, wanted });
        }
        Ok(model)
    }

    /// This model, with the parts that it lacks taken from `shipped`.
    pub fn over(self, shipped: &Self) -> Self {
        Self {
            sentence: self.sentence.or_else(|| shipped.sentence.clone()),
            decision: self.decision.or_else(|| shipped.decision.clone()),
            field: self.field.or_else(|| shipped.field.clone()),
            sentence_confidence: self.sentence_confidence.or(shipped.sentence_confidence),
            field_confidence: self.field_confidence.or(shipped.field_confidence),
            ..self
        }
    }

    /// The site's weights for notes like this one.
    pub fn added(&self, note: &Note) -> Option<&Linear> {
        if note.field.is_some() { &self.added_field } else { &self.added_sentence }.as_ref()
    }

    pub fn calibration(&self, note: &Note) -> Option<&Calibration> {
        if note.field.is_some() { &self.field_confidence } else { &self.sentence_confidence }
            .as_ref()
    }

    /// Each with its name in the file.
    fn parts(&self) -> [(&'static str, &Option<Linear>); 5] {
        [
            ("sentence", &self.sentence),
            ("decision", &self.decision),
            ("field", &self.field),
            ("added_sentence", &self.added_sentence),
            ("added_field", &self.added_field),
        ]
    }

    /// A digest of all that decides a label, whatever the layout of the file that it came from.
    pub fn fingerprint(&self) -> [u8; 32] {
        let mut digest = Sha256::new();
        digest.update(format!(
            "{:?}",
            (&self.keywords, self.sentence_confidence, self.field_confidence)
        ));
        for (_, part) in self.parts() {
            digest.update([u8::from(part.is_some())]);
            let Some(part) = part else { continue };
            let rows = part.sorted_weights();
            digest.update(format!("{:?} {}", part.labels(), rows.len()));
            for (feature, weights) in rows.into_iter().chain([("", part.bias())]) {
                digest.update((feature.len() as u64).to_le_bytes());
                digest.update(feature);
                weights.iter().for_each(|weight| digest.update(weight.to_le_bytes()));
            }
        }
        digest.finalize().into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Label;

    const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/model-v1.json");

    #[test]
    fn a_version_1_file_replaces_only_the_part_it_has() {
        let shipped = Model::shipped("en").unwrap();
        let model = Model::read_for("en", Path::new(FIXTURE)).unwrap().over(&shipped);
        assert_eq!(model.field.unwrap().scores(&["gave", "gave up"]).best(), Label::PastSmoker);
        assert_eq!((model.sentence, model.decision), (shipped.sentence, shipped.decision));
    }

    #[test]
    fn a_model_of_another_language_is_refused() {
        let error = Model::read_for("sv", Path::new(FIXTURE)).err().unwrap();
        assert!(error.to_string().contains("--language"), "{error}");
    }

    #[test]
    fn shipped_models_are_found_by_their_language() {
        for (language, _) in SHIPPED {
            assert_eq!(Model::shipped(language).unwrap().language, *language);
        }
        assert!(Model::shipped("tlh").unwrap() == Model::empty("tlh"));
    }

    #[test]
    fn the_fingerprint_follows_weights_and_parts_but_not_layout() {
        let json = std::fs::read_to_string(FIXTURE).unwrap();
        let of = |json: &str| Model::from_json(json.as_bytes()).unwrap().fingerprint();
        assert_eq!(of(&json), of(&json.replace('\n', "\r\n  ")));
        assert_ne!(of(&json), of(&json.replace("1.5", "1.6")));
        assert_ne!(of(&json), of(&json.replace("\"field\"", "\"sentence\"")));
    }
}
