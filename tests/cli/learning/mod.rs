//! `train`, `evaluate` and `compare`.

mod compare;
mod evaluate;
mod guide;
mod shipped;
mod train;
#[path = "../../support/training_guide.rs"]
mod training_guide;

use std::{
    fs,
    path::PathBuf,
    process::{Command, Output},
};

use serde_json::Value;
use smokestream::model::Model;
use tempfile::TempDir;

/// A scratch folder that starts with the guide's `train.csv` and `test.csv`. Command lines are
/// split at spaces.
struct Site(TempDir);

impl Site {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        training_guide::copy_examples(folder.path());
        Self(folder)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: &str) -> &Self {
        fs::write(self.path(name), content).unwrap();
        self
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn model(&self, name: &str) -> Model {
        Model::read(&self.path(name)).unwrap()
    }

    fn run(&self, line: &str) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_smokestream"));
        command.args(line.split(' ')).current_dir(self.0.path()).output().unwrap()
    }

    /// Standard output and standard error.
    #[track_caller]
    fn succeed(&self, line: &str) -> [String; 2] {
        let Output { status, stdout, stderr } = self.run(line);
        let printed = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(status.success(), "{line}: {}", printed[1]);
        printed
    }

    #[track_caller]
    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.succeed(&format!("{line} --json"))[0]).unwrap()
    }

    /// Expects an error that has `cause` and none of the input, which says "secret".
    #[track_caller]
    fn refuse(&self, line: &str, cause: &str) {
        let Output { status, stdout, stderr } = self.run(line);
        let message = String::from_utf8(stderr).unwrap();
        assert!(matches!(status.code(), Some(1 | 2)) && stdout.is_empty(), "{line}: {message}");
        assert!(message.contains(cause) && !message.contains("secret"), "{line}: {message}");
    }
}
