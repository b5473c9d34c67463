//! Lists `models/LANG/model.json` for compiling in, which leaves the corpora beside them out, and
//! digests the code that labels, so that the classifier's id changes with it, and likewise the code
//! that works out a status, so that an upgrade publishes the statuses again.

use std::{env, error::Error, fmt::Write, fs, path::Path};

use sha2::{Digest, Sha256};
use walkdir::WalkDir;

/// All that `classify` imports. A test holds this list against the source.
const READER: [&str; 9] = [
    "models/network.safetensors",
    "models/quit-time.safetensors",
    "src/classify",
    "src/domain",
    "src/lexicon",
    "src/model",
    "src/network",
    "src/rules",
    "src/text",
];

const HISTORY: [&str; 3] = ["src/history", "src/domain", "src/ledger"];

fn main() -> Result<(), Box<dyn Error>> {
    // Cargo does not otherwise notice a new language.
    println!("cargo::rerun-if-changed=models");
    println!("cargo::rerun-if-changed=lexicons");
    // Nor a new file of the review page.
    println!("cargo::rerun-if-changed=src/cli/review/page");
    list_models()?;
    digest("READER_DIGEST", &READER)?;
    digest("HISTORY_DIGEST", &HISTORY)
}

fn list_models() -> Result<(), Box<dyn Error>> {
    let mut entries = String::new();
    for language in WalkDir::new("models").min_depth(1).max_depth(1).sort_by_file_name() {
        let language = language?;
        let file = std::path::absolute(language.path().join("model.json"))?;
        if file.is_file() {
            writeln!(entries, "({:?}, include_str!({file:?})),", language.file_name())?;
        }
    }
    let list = Path::new(&env::var("OUT_DIR")?).join("shipped_models.rs");
    Ok(fs::write(list, format!("&[{entries}]"))?)
}

fn digest(name: &str, roots: &[&str]) -> Result<(), Box<dyn Error>> {
    let mut digest = Sha256::new();
    for root in roots {
        println!("cargo::rerun-if-changed={root}");
        for entry in WalkDir::new(root).sort_by_file_name() {
            let path = entry?.into_path();
            if path.extension().is_some_and(|end| end == "rs" || end == "safetensors") {
                digest.update(fs::read(path)?);
            }
        }
    }
    let hex: String = digest.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
    println!("cargo::rustc-env={name}={hex}");
    Ok(())
}
