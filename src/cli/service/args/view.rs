use std::io::{IsTerminal, stdout};

/// Words for a person on a terminal, and JSON for anything else, unless told.
#[derive(clap::Args, Clone, Copy, Debug)]
#[command(next_help_heading = "Output")]
pub struct ViewArgs {
    /// Print JSON even to a terminal
    #[arg(long)]
    json: bool,
    /// Print for reading even to a pipe or a file
    #[arg(long, conflicts_with = "json")]
    readable: bool,
}

impl ViewArgs {
    pub fn is_readable(self) -> bool {
        self.readable || (!self.json && stdout().is_terminal())
    }
}
