//! Features, linear scoring and the model file.

mod file;
mod linear;
mod ngrams;

use std::path::Path;

use anyhow::{Context, ensure};
use sha2::{Digest, Sha256};

pub use linear::{Linear, Scores};
pub use ngrams::{ngrams, unigrams};

/// The text of each `models/LANG/model.json`, by language. `build.rs` writes the list.
const SHIPPED: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/shipped_models.rs"));

/// The trained parts of one language's classifier.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub language: String,
    /// Labels the sentences of a note that rules leave open.
    pub sentence: Option<Linear>,
    /// Labels short form fields.
    pub field: Option<Linear>,
}

impl Model {
    pub fn empty(language: &str) -> Self {
        Self { language: language.to_owned(), sentence: None, field: None }
    }

    /// The model compiled in for `language`, if there is one.
    pub fn shipped(language: &str) -> anyhow::Result<Option<Self>> {
        let found = SHIPPED.iter().find(|(name, _)| *name == language);
        found
            .map(|(_, json)| Self::from_json(json.as_bytes()))
            .transpose()
            .with_context(|| format!("cannot use models/{language}/model.json"))
    }

    /// The shipped model of `language`, with the parts that the file `site` has in their place.
    /// A part that neither has is `None`.
    pub fn load(language: &str, site: Option<&Path>) -> anyhow::Result<Self> {
        let shipped = Self::shipped(language)?.unwrap_or_else(|| Self::empty(language));
        let Some(path) = site else { return Ok(shipped) };
        let site = Self::read(path)?;
        ensure!(
            site.language == language,
            "the model {} was trained for language {:?}, not {language:?}; set --language to match",
            path.display(),
            site.language,
        );
        Ok(Self {
            language: site.language,
            sentence: site.sentence.or(shipped.sentence),
            field: site.field.or(shipped.field),
        })
    }

    /// A digest of the labels and weights, whatever the layout of the file they came from.
    pub fn fingerprint(&self) -> [u8; 32] {
        let mut digest = Sha256::new();
        for part in [&self.sentence, &self.field] {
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
        let model = Model::load("en", Some(Path::new(FIXTURE))).unwrap();
        assert_eq!(model.field.unwrap().scores(&["gave", "gave up"]).best(), Label::PastSmoker);
        assert_eq!(model.sentence, Model::load("en", None).unwrap().sentence);
    }

    #[test]
    fn a_model_of_another_language_is_refused() {
        let error = Model::load("sv", Some(Path::new(FIXTURE))).unwrap_err();
        assert!(error.to_string().contains("--language"), "{error}");
    }

    #[test]
    fn shipped_models_are_found_by_their_language() {
        for (language, _) in SHIPPED {
            assert_eq!(Model::shipped(language).unwrap().unwrap().language, *language);
        }
        assert_eq!(Model::shipped("tlh").unwrap(), None);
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
