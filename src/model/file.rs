//! The model file: versioned JSON, with one feature to a line so that retraining reads as a diff.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, Read, Write},
    path::Path,
};

use anyhow::{Context, anyhow, ensure};
use serde::Deserialize;
use serde_json::json;

use super::{Linear, Model};
use crate::domain::Label;

const FORMAT: &str = "smokestream-model";
/// Rises when the layout or the meaning of feature names changes.
const VERSION: u32 = 1;
/// Room for about five million features.
const MAX_FILE_BYTES: u64 = 256 << 20;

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
    sentence: Option<StoredPart>,
    field: Option<StoredPart>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredPart {
    labels: Vec<Label>,
    bias: Vec<f32>,
    weights: BTreeMap<Box<str>, Vec<f32>>,
}

impl Model {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let read = || {
            let mut json = Vec::new();
            File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut json)?;
            ensure!(
                json.len() as u64 <= MAX_FILE_BYTES,
                "it is larger than the limit of {} MiB",
                MAX_FILE_BYTES >> 20
            );
            Self::from_json(&json)
        };
        read().with_context(|| format!("cannot use the model {}", path.display()))
    }

    pub fn from_json(json: &[u8]) -> anyhow::Result<Self> {
        let stored: Stored =
            serde_json::from_slice(json).map_err(|error| diagnose(json, &error))?;
        check_header(&stored.format, stored.version)?;
        ensure!(
            stored.sentence.is_some() || stored.field.is_some(),
            "it has neither a sentence part nor a field part; train it again"
        );
        let part = |name: &str, part: Option<StoredPart>| {
            part.map(|part| Linear::new(part.labels, &part.bias, part.weights))
                .transpose()
                .map_err(|fault| anyhow!("its {name} part is damaged ({fault}); train it again"))
        };
        Ok(Self {
            language: stored.language,
            sentence: part("sentence", stored.sentence)?,
            field: part("field", stored.field)?,
        })
    }

    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let language = json!(self.language);
        write!(out, r#"{{"format":"{FORMAT}","version":{VERSION},"language":{language}"#)?;
        for (name, part) in [("sentence", &self.sentence), ("field", &self.field)] {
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

const NOT_A_MODEL: &str = "it is not a model file; give one that `smokestream train` wrote";

fn check_header(format: &str, version: u32) -> anyhow::Result<()> {
    ensure!(format == FORMAT, NOT_A_MODEL);
    ensure!(
        version == VERSION,
        "it has format version {version} and this smokestream reads version {VERSION}; \
         train it again with this smokestream"
    );
    Ok(())
}

/// Gives a position and not serde's message, which would quote a notes file given by mistake.
fn diagnose(json: &[u8], error: &serde_json::Error) -> anyhow::Error {
    let damaged = anyhow!("it is damaged or cut short at line {}; copy it again", error.line());
    match serde_json::from_slice::<Header>(json) {
        Ok(header) => check_header(&header.format, header.version).err().unwrap_or(damaged),
        Err(_) if memchr::memmem::find(json, FORMAT.as_bytes()).is_some() => damaged,
        Err(_) => anyhow!(NOT_A_MODEL),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIXTURE: &str = include_str!("../../tests/fixtures/model-v1.json");

    #[test]
    fn writing_gives_back_the_file_that_was_read() {
        let mut written = Vec::new();
        Model::from_json(FIXTURE.as_bytes()).unwrap().write_json(&mut written).unwrap();
        assert_eq!(String::from_utf8(written).unwrap(), FIXTURE);
    }

    #[test]
    fn a_bad_file_is_refused_with_its_cause_and_never_quoted() {
        for (json, cause) in [
            (String::new(), "not a model file"),
            (r#"{"format": "secret", "version": "secret"}"#.to_owned(), "not a model file"),
            (FIXTURE.replace(":1,", ":2,"), "format version 2"),
            (FIXTURE.replace(":1,", ":2,\"secret\":0,"), "format version 2"),
            (FIXTURE[..FIXTURE.len() - 20].to_owned(), "cut short at line"),
            (FIXTURE.replace("past_smoker", "secret"), "damaged"),
            (FIXTURE.replace("past_smoker", "unknown"), "different labels"),
            (FIXTURE.replace(",1.5", ""), "one finite number"),
            (FIXTURE.replace("1.5", "1e60"), "damaged"),
            (format!(r#"{{"format":"{FORMAT}","version":1,"language":"en"}}"#), "neither"),
        ] {
            let message = format!("{:#}", Model::from_json(json.as_bytes()).unwrap_err());
            assert!(message.contains(cause) && !message.contains("secret"), "{message}");
        }
    }
}
