//! `train`, `evaluate` and `compare`.

mod compare;
mod evaluate;
mod guide;
mod review;
mod train;
#[path = "../../support/training_guide.rs"]
mod training_guide;

use std::{fs, path::PathBuf};

use serde_json::Value;
use smokestream::model::Model;

use crate::support::{Folder, Ran};

/// A scratch folder that starts with the guide's `train.csv` and `test.csv`.
fn site() -> Folder {
    let site = Folder::new();
    training_guide::copy_examples(&site.file(""));
    site
}

impl Folder {
    fn file(&self, name: &str) -> PathBuf {
        self.command("").get_current_dir().unwrap().join(name)
    }

    fn text_of(&self, name: &str) -> String {
        fs::read_to_string(self.file(name)).unwrap()
    }

    fn model(&self, name: &str) -> Model {
        Model::read(&self.file(name)).unwrap()
    }

    #[track_caller]
    fn json(&self, line: &str) -> Value {
        self.run(&format!("{line} --json")).ok().records().remove(0)
    }

    /// Expects an error that has `cause` and none of the input, which says "secret".
    #[track_caller]
    fn refuse(&self, line: &str, cause: &str) {
        let Ran { code, stdout, stderr } = self.run(line);
        assert!(matches!(code, 1 | 2) && stdout.is_empty(), "{line}: {stderr}");
        assert!(stderr.contains(cause) && !stderr.contains("secret"), "{line}: {stderr}");
    }
}
