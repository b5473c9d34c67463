//! From what speaks for a label to how often such a label is right.

use serde::{Deserialize, Serialize};

/// No label is called certain.
const HIGHEST: f64 = 0.999;
/// The network's log odds count up to this.
const SUREST: f64 = 9.0;
/// Stands in for the network's probability where it was not asked, as when a site's rule decides.
const UNASKED: f64 = 0.95;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Support {
    /// How far the SVM's scores are from giving another label.
    pub margin: f64,
    /// The network's probability for the label, if it was asked.
    pub network: Option<f64>,
    pub rules_agree: bool,
    /// A site's weights changed the label.
    pub is_sites: bool,
}

impl Support {
    /// What `Calibration` weighs. Where a site overrules the shipped readers, their view is beside the point.
    pub fn terms(self) -> [f64; Calibration::TERMS] {
        let log_odds = |p: f64| (p.max(0.0) / (1.0 - p).max(0.0)).ln().clamp(-SUREST, SUREST);
        match self.is_sites {
            true => [0.0, self.margin, 0.0, 0.0, 1.0],
            false => {
                let network = log_odds(self.network.unwrap_or(UNASKED));
                [1.0, self.margin, network, f64::from(self.rules_agree), 0.0]
            }
        }
    }
}

/// The weights of a logistic regression on [`Support::terms`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Calibration(pub [f64; Calibration::TERMS]);

impl Calibration {
    pub const TERMS: usize = 5;

    pub fn probability(&self, terms: &[f64; Self::TERMS]) -> f64 {
        let log_odds: f64 = self.0.iter().zip(terms).map(|(weight, term)| weight * term).sum();
        1.0 / (1.0 + (-log_odds).exp())
    }

    /// To three decimals.
    pub fn confidence(&self, support: Support) -> f64 {
        (self.probability(&support.terms()).min(HIGHEST) * 1e3).round() / 1e3
    }
}
