use std::io::{self, BufWriter, IsTerminal, StdoutLock};

use crate::formats::omop::{Concepts, Override};

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "OMOP")]
pub struct OmopArgs {
    /// Your own concept id, such as past_smoker=4310250; repeatable
    #[arg(long, value_name = "NAME=ID", value_delimiter = ',')]
    omop_concept: Vec<Override>,
    /// The id of the first row; choose one above those in your table
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u64).range(..1 << 62))]
    pub omop_first_id: u64,
}

impl OmopArgs {
    pub fn concepts(&self) -> Concepts {
        Concepts(self.omop_concept.clone())
    }
}

pub fn buffered_stdout() -> BufWriter<StdoutLock<'static>> {
    BufWriter::with_capacity(64 << 10, io::stdout().lock())
}

pub fn show_on_terminal(summary: &impl std::fmt::Display) {
    if io::stderr().is_terminal() {
        notice!("\n{summary}");
    }
}
