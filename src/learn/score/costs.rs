//! The error cost matrix.

use std::{collections::BTreeMap, fs::File, io::Read, path::Path};

use anyhow::{Context, anyhow, ensure};

use super::Confusion;
use crate::domain::Label;

const SHIPPED: &str = include_str!("../../../models/error-costs.toml");
const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_COST: f64 = 1e9;

#[derive(Debug, Default)]
pub struct Costs([[f64; Label::ALL.len()]; Label::ALL.len()]);

impl Costs {
    /// The shipped costs, with those in the file `site` in their place.
    pub fn load(site: Option<&Path>) -> anyhow::Result<Self> {
        let mut costs = Self::default();
        costs.apply(SHIPPED)?;
        if let Some(path) = site {
            let mut apply_file = || {
                let text = std::io::read_to_string(File::open(path)?.take(MAX_FILE_BYTES + 1))?;
                ensure!(text.len() as u64 <= MAX_FILE_BYTES, "it is over the limit of 1 MiB");
                costs.apply(&text)
            };
            apply_file().with_context(|| format!("cannot use the costs {}", path.display()))?;
        }
        Ok(costs)
    }

    fn apply(&mut self, text: &str) -> anyhow::Result<()> {
        // The parser's own message would quote a file of notes given by mistake.
        let tables: BTreeMap<String, BTreeMap<String, f64>> =
            toml::from_str(text).map_err(|error| {
                let before = text.bytes().take(error.span().map_or(0, |span| span.start));
                let line = 1 + before.filter(|&byte| byte == b'\n').count();
                anyhow!("line {line} should be [GOLD_LABEL] or, below that, PREDICTED_LABEL = COST")
            })?;
        ensure!(!tables.is_empty(), "it holds no costs");
        for (gold, row) in tables {
            let gold: Label = gold.parse().context("a name in square brackets")?;
            for (predicted, cost) in row {
                let predicted: Label =
                    predicted.parse().with_context(|| format!("a name under [{gold}]"))?;
                ensure!(
                    (0.0..=MAX_COST).contains(&cost),
                    "the cost of {predicted} under [{gold}] must be from 0 to {MAX_COST}"
                );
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
