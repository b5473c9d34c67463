//! The commands of `docs/training.md`, and the example files that they use.

use std::{fs, path::Path};

/// The arguments of each command in the guide's shell blocks, in order.
pub fn commands() -> Vec<Vec<&'static str>> {
    let blocks = include_str!("../../docs/training.md").split("```sh\n").skip(1);
    let lines = blocks.flat_map(|block| block.lines().take_while(|line| *line != "```"));
    lines.map(|line| line.strip_prefix("smokestream ").unwrap().split(' ').collect()).collect()
}

pub fn needs_a_broker(command: &[&str]) -> bool {
    matches!(command[0], "run" | "replay")
}

pub fn copy_examples(to: &Path) {
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/examples");
    for name in ["train.csv", "test.csv"] {
        fs::copy(examples.join(name), to.join(name)).unwrap();
    }
}
