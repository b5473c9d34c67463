use std::{fmt, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A smoking status. The order is the document rule's precedence: the greatest wins.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Label {
    /// Nothing on the patient's own tobacco smoking.
    #[default]
    Unknown,
    /// Never smoked, does not smoke, or denies smoking.
    NonSmoker,
    /// Has a smoking history that cannot be placed in time.
    Smoker,
    /// Quit at least `--quit-months` before the note, or at no stated time.
    PastSmoker,
    /// Smokes, or quit less than `--quit-months` before the note.
    CurrentSmoker,
}

impl Label {
    /// Every label, highest precedence first.
    pub const ALL: [Self; 5] =
        [Self::CurrentSmoker, Self::PastSmoker, Self::Smoker, Self::NonSmoker, Self::Unknown];

    /// The position in `ALL`.
    pub fn index(self) -> usize {
        Self::CurrentSmoker as usize - self as usize
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::CurrentSmoker => "current_smoker",
            Self::PastSmoker => "past_smoker",
            Self::Smoker => "smoker",
            Self::NonSmoker => "non_smoker",
            Self::Unknown => "unknown",
        }
    }

    pub fn has_smoked(self) -> bool {
        self >= Self::Smoker
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// Does not repeat the value: a wrongly chosen column may hold note text.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("not a label; use current_smoker, past_smoker, smoker, non_smoker or unknown")]
pub struct UnknownLabel;

impl FromStr for Label {
    type Err = UnknownLabel;

    /// Accepts labels as people type them: "Non-smoker", "CURRENT SMOKER".
    fn from_str(typed: &str) -> Result<Self, UnknownLabel> {
        let letters = |name: &str| name.to_lowercase().replace(['_', '-', ' '], "");
        let wanted = letters(typed.trim());
        Self::ALL.into_iter().find(|label| letters(label.as_str()) == wanted).ok_or(UnknownLabel)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_typed_spellings_and_refuses_others() {
        assert_eq!(" Non-Smoker".parse(), Ok(Label::NonSmoker));
        assert_eq!("CURRENT SMOKER".parse(), Ok(Label::CurrentSmoker));
        assert_eq!("sometimes".parse::<Label>(), Err(UnknownLabel));
    }
}
