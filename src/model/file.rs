//! The model file: versioned JSON, with one feature to a line so that retraining reads as a diff.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, Read, Write},
    path::Path,
};

use serde::Deserialize;
use serde_json::json;

use super::{BadWeights, Calibration, Linear, Model, ModelError};
use crate::domain::Label;

const FORMAT: &str = "smokestream-model";
/// Rises when the layout or the meaning of feature names changes. Version 2 only adds keys.
const VERSION: u32 = 2;
/// Room for about five million features.
const MAX_FILE_BYTES: u64 = 256 << 20;

/// Never quotes the file, which may be a file of notes given by mistake.
#[derive(Debug, thiserror::Error)]
pub enum FileFault {
    #[error(transparent)]
    Unreadable(#[from] io::Error),
    #[error("it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)]
    TooLarge,
    #[error("it is not a model file; give one that `smokestream train` wrote")]
    NotAModel,
    #[error(
        "it has format version {0} and this smokestream reads up to version {VERSION}; \
         train it again with this smokestream"
    )]
    OtherVersion(u32),
    #[error("it is damaged or cut short at line {0}; copy it again")]
    Damaged(usize),
    #[error("it has neither a sentence part nor a field part; train it again")]
    Empty,
    #[error("its {0} part is damaged ({1}); train it again")]
    BadPart(&'static str, BadWeights),
}

#[derive(Deserialize)]
struct Header {
    format: String,
    version: u32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    format: String,
    version: u32,
    language: String,
    lexicon: Option<String>,
    sentence: Option<StoredPart>,
    decision: Option<StoredPart>,
    field: Option<StoredPart>,
    added_sentence: Option<StoredPart>,
    added_field: Option<StoredPart>,
    #[serde(default)]
    keywords: Vec<String>,
    sentence_confidence: Option<Calibration>,
    field_confidence: Option<Calibration>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredPart {
    labels: Vec<Label>,
    bias: Vec<f32>,
    weights: BTreeMap<Box<str>, Vec<f32>>,
}

impl Model {
    pub fn read(path: &Path) -> Result<Self, ModelError> {
        let read = || {
            let mut json = Vec::new();
            File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut json)?;
            if json.len() as u64 > MAX_FILE_BYTES {
                Err(FileFault::TooLarge)
            } else {
                Self::from_json(&json)
            }
        };
        read().map_err(|source| ModelError::Unusable { path: path.to_owned(), source })
    }

    pub fn from_json(json: &[u8]) -> Result<Self, FileFault> {
        let stored: Stored =
            serde_json::from_slice(json).map_err(|error| diagnose(json, &error))?;
        check_header(&stored.format, stored.version)?;
        let part = |name, part: Option<StoredPart>| {
            part.map(|part| Linear::new(part.labels, &part.bias, part.weights))
                .transpose()
                .map_err(|fault| FileFault::BadPart(name, fault))
        };
        let model = Self {
            language: stored.language,
            lexicon: stored.lexicon,
            sentence: part("sentence", stored.sentence)?,
            decision: part("decision", stored.decision)?,
            field: part("field", stored.field)?,
            added_sentence: part("added_sentence", stored.added_sentence)?,
            added_field: part("added_field", stored.added_field)?,
            keywords: stored.keywords,
            sentence_confidence: stored.sentence_confidence,
            field_confidence: stored.field_confidence,
        };
        let has_a_part = model.parts().iter().any(|(_, part)| part.is_some());
        if has_a_part { Ok(model) } else { Err(FileFault::Empty) }
    }

    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let language = json!(self.language);
        write!(out, r#"{{"format":"{FORMAT}","version":{VERSION},"language":{language}"#)?;
        let small = [
            ("lexicon", json!(self.lexicon)),
            ("keywords", json!(Some(&self.keywords).filter(|words| !words.is_empty()))),
            ("sentence_confidence", json!(self.sentence_confidence)),
            ("field_confidence", json!(self.field_confidence)),
        ];
        for (name, value) in small.into_iter().filter(|(_, value)| !value.is_null()) {
            write!(out, ",\n\"{name}\":{value}")?;
        }
        for (name, part) in self.parts() {
            let Some(part) = part else { continue };
            let (labels, bias) = (json!(part.labels()), serde_json::to_string(part.bias())?);
            write!(out, ",\n\"{name}\":{{\"labels\":{labels},\"bias\":{bias},\"weights\":{{")?;
            for (at, (feature, weights)) in part.sorted_weights().into_iter().enumerate() {
                let comma = if at == 0 { "" } else { "," };
                write!(out, "{comma}\n{}:{}", json!(feature), serde_json::to_string(weights)?)?;
            }
            write!(out, "\n}}}}")?;
        }
        writeln!(out, "}}")
    }
}

fn check_header(format: &str, version: u32) -> Result<(), FileFault> {
    match version {
        _ if format != FORMAT => Err(FileFault::NotAModel),
        1..=VERSION => Ok(()),
        _ => Err(FileFault::OtherVersion(version)),
    }
}

fn diagnose(json: &[u8], error: &serde_json::Error) -> FileFault {
    let damaged = FileFault::Damaged(error.line());
    match serde_json::from_slice::<Header>(json) {
        Ok(header) => check_header(&header.format, header.version).err().unwrap_or(damaged),
        Err(_) if memchr::memmem::find(json, FORMAT.as_bytes()).is_some() => damaged,
        Err(_) => FileFault::NotAModel,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIXTURE: &str = include_str!("../../tests/fixtures/model-v1.json");

    #[test]
    fn a_version_1_file_is_read_whole() {
        let mut written = Vec::new();
        Model::from_json(FIXTURE.as_bytes()).unwrap().write_json(&mut written).unwrap();
        assert_eq!(String::from_utf8(written).unwrap(), FIXTURE.replace(":1,", ":2,"));
    }

    #[test]
    fn a_bad_file_is_refused_with_its_cause_and_never_quoted() {
        for (json, cause) in [
            (String::new(), "not a model file"),
            (r#"{"format": "secret", "version": "secret"}"#.to_owned(), "not a model file"),
            (FIXTURE.replace(":1,", ":3,"), "format version 3"),
            (FIXTURE.replace(":1,", ":3,\"secret\":0,"), "format version 3"),
            (FIXTURE[..FIXTURE.len() - 20].to_owned(), "cut short at line"),
            (FIXTURE.replace("past_smoker", "secret"), "damaged"),
            (FIXTURE.replace("past_smoker", "unknown"), "different labels"),
            (FIXTURE.replace(",1.5", ""), "one finite number"),
            (FIXTURE.replace("1.5", "1e60"), "damaged"),
            (format!(r#"{{"format":"{FORMAT}","version":1,"language":"en"}}"#), "neither"),
        ] {
            let message = Model::from_json(json.as_bytes()).err().unwrap().to_string();
            assert!(message.contains(cause) && !message.contains("secret"), "{message}");
        }
    }
}
