//! As many distinct notes as a measurement needs, from the texts of one file.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

pub struct Notes {
    /// Each already a JSON string.
    texts: Vec<String>,
}

impl Notes {
    pub fn read(path: &Path) -> Result<Self> {
        let lines =
            fs::read_to_string(path).with_context(|| format!("reading {}", path.display()))?;
        let text = |line: &str| Ok(serde_json::from_str::<Value>(line)?["text"].to_string());
        let texts: Vec<_> = lines.lines().map(text).collect::<Result<_>>()?;
        ensure!(!texts.is_empty(), "{} holds no notes", path.display());
        Ok(Self { texts })
    }

    pub fn mean_bytes(&self) -> usize {
        self.texts.iter().map(String::len).sum::<usize>() / self.texts.len()
    }

    pub fn one(&self, patient: &str, number: u64) -> String {
        note(patient, number, &self.texts[number as usize % self.texts.len()])
    }

    /// Ten notes to a patient on average, in no order.
    pub fn many(&self, count: u64) -> impl Iterator<Item = String> + Send {
        let mut random = fastrand::Rng::with_seed(count);
        (0..count).map(move |n| self.one(&format!("patient-{}", random.u64(..=count / 10)), n))
    }
}

pub fn note(patient: &str, number: u64, json_text: &str) -> String {
    let date = format!("{}-{:02}-{:02}", 2010 + number % 15, 1 + number % 11, 1 + number % 28);
    format!(
        r#"{{"patient_id":"{patient}","note_id":"note-{number}","date":"{date}","text":{json_text}}}"#
    )
}
