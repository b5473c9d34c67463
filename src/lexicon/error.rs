//! Why a lexicon cannot be used.

use std::{io, path::PathBuf};

use super::pattern::{ANY_NUMERAL, LONGEST_PHRASE, MOST_EXPANSIONS};

#[derive(Debug, thiserror::Error)]
pub enum LexiconError {
    #[error("no lexicon for language `{language}`: use {shipped}, or give your own with --lexicon")]
    UnknownLanguage { language: String, shipped: String },
    #[error("cannot read the lexicon at {}", path.display())]
    Unreadable { path: PathBuf, source: io::Error },
    #[error("{} is over the 4 MiB limit of a lexicon file", .0.display())]
    TooLarge(PathBuf),
    #[error("{} holds no .toml file; see docs/lexicons.md", .0.display())]
    NoFiles(PathBuf),
    /// Leaves out the line itself, since the file may hold notes.
    #[error("cannot read lexicon file {file}, line {line}: {message}")]
    Syntax { file: String, line: usize, message: String },
    #[error("{origin}: {fault}")]
    Rule { origin: String, fault: RuleFault },
}

#[derive(Debug, thiserror::Error)]
pub enum RuleFault {
    #[error("{0}")]
    Malformed(String),
    #[error("it needs {0}")]
    Lacks(&'static str),
    #[error("its concept needs a figure for each phrase: use `values` instead of `phrases`")]
    NeedsValues,
    #[error("its values must lie from 0 to a million")]
    ValueOutOfRange,
    #[error("{0} already has this id")]
    IdTaken(String),
    #[error("no shipped rule has this id, so it cannot be disabled")]
    NothingToDisable,
    #[error("`{0}` already has another value")]
    ValueTaken(String),
    #[error("the phrase `{0}` has no required word")]
    AllOptional(String),
    #[error(
        "the phrase `{0}` has over {LONGEST_PHRASE} words or {MOST_EXPANSIONS} forms; split it"
    )]
    TooLong(String),
    #[error("a phrase has an empty alternative")]
    EmptyAlternative,
    #[error("`{0}` has digits, so it can never match; write {ANY_NUMERAL} for any numeral")]
    HasDigits(String),
    #[error("`{0}` can never match: a star goes at one end of a plain word, as in `*smoker`")]
    MisplacedStar(String),
    #[error("the phrase `{phrase}` can never match, because {because}")]
    NeverMatches { phrase: String, because: String },
}
