//! The error cost matrix.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use super::Confusion;
use crate::{
    domain::{Label, UnknownLabel},
    text::line_at,
};

const SHIPPED: &str = include_str!("../../../models/error-costs.toml");
const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_COST: f64 = 1e9;

#[derive(Debug, thiserror::Error)]
#[error("cannot use the costs {}", path.display())]
pub struct CostsError {
    path: PathBuf,
    source: Fault,
}

/// Never quotes the file, which may be a file of notes given by mistake.
#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error(transparent)]
    Unreadable(#[from] io::Error),
    #[error("it is over the limit of 1 MiB")]
    TooLarge,
    #[error("line {0} should be [GOLD_LABEL] or, below that, PREDICTED_LABEL = COST")]
    Syntax(usize),
    #[error("it holds no costs")]
    Empty,
    #[error("a name in square brackets: {0}")]
    Gold(UnknownLabel),
    #[error("a name under [{0}]: {1}")]
    Predicted(Label, UnknownLabel),
    #[error("the cost of {predicted} under [{gold}] must be from 0 to {MAX_COST}")]
    OutOfRange { gold: Label, predicted: Label },
}

#[derive(Debug, Default)]
pub struct Costs([[f64; Label::ALL.len()]; Label::ALL.len()]);

impl Costs {
    /// The shipped costs, with those in the file `site` in their place.
    pub fn load(site: Option<&Path>) -> Result<Self, CostsError> {
        let mut costs = Self::default();
        costs.apply(SHIPPED).expect("a test loads the shipped costs");
        if let Some(path) = site {
            let mut apply_file = || {
                let text = io::read_to_string(File::open(path)?.take(MAX_FILE_BYTES + 1))?;
                if text.len() as u64 > MAX_FILE_BYTES {
                    Err(Fault::TooLarge)
                } else {
                    costs.apply(&text)
                }
            };
            apply_file().map_err(|source| CostsError { path: path.to_owned(), source })?;
        }
        Ok(costs)
    }

    fn apply(&mut self, text: &str) -> Result<(), Fault> {
        let tables: BTreeMap<String, BTreeMap<String, f64>> =
            toml::from_str(text).map_err(|error| {
                Fault::Syntax(line_at(text, error.span().map_or(0, |span| span.start)))
            })?;
        if tables.is_empty() {
            return Err(Fault::Empty);
        }
        for (gold, row) in tables {
            let gold: Label = gold.parse().map_err(Fault::Gold)?;
            for (predicted, cost) in row {
                let predicted: Label =
                    predicted.parse().map_err(|fault| Fault::Predicted(gold, fault))?;
                if !(0.0..=MAX_COST).contains(&cost) {
                    return Err(Fault::OutOfRange { gold, predicted });
                }
                self.0[gold.index()][predicted.index()] = cost;
            }
        }
        Ok(())
    }

    pub fn of(&self, gold: Label, predicted: Label) -> f64 {
        self.0[gold.index()][predicted.index()]
    }

    pub fn total(&self, confusion: &Confusion) -> f64 {
        confusion.cells().map(|(gold, predicted, n)| self.of(gold, predicted) * n as f64).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Label::{CurrentSmoker, NonSmoker, PastSmoker, Unknown};

    #[test]
    fn making_up_a_status_costs_twice_losing_one() {
        let costs = Costs::load(None).unwrap();
        let labels = [CurrentSmoker, NonSmoker, PastSmoker, Unknown];
        let matrix = labels.map(|gold| labels.map(|predicted| costs.of(gold, predicted) as u32));
        assert_eq!(matrix, [[0, 20, 5, 1], [20, 0, 10, 1], [5, 10, 0, 1], [2, 2, 2, 0]]);
        let cells = [(CurrentSmoker, NonSmoker, 2), (Unknown, PastSmoker, 3)];
        assert_eq!(costs.total(&Confusion::of(&cells)), 46.0);
    }

    #[test]
    fn a_file_changes_only_the_costs_it_names() {
        let mut costs = Costs::load(None).unwrap();
        costs.apply("[Current-Smoker]\nunknown = 7.5").unwrap();
        assert_eq!(
            [costs.of(CurrentSmoker, Unknown), costs.of(Unknown, CurrentSmoker)],
            [7.5, 2.0]
        );
    }

    #[test]
    fn a_bad_file_is_refused_with_its_cause_and_never_quoted() {
        for (text, cause) in [
            ("", "no costs"),
            ("[unknown]\nsmoker = 'secret'", "line 2"),
            ("[secret]\nsmoker = 1", "not a label"),
            ("[unknown]\nsmoker = -1", "from 0"),
            ("[unknown]\nsmoker = nan", "from 0"),
        ] {
            let message = format!("{:#}", Costs::default().apply(text).unwrap_err());
            assert!(message.contains(cause) && !message.contains("secret"), "{message}");
        }
    }
}
