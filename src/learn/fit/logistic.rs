//! Fits a calibration to labels whose rightness is known.

use crate::model::{Calibration, Support};

/// How firmly each weight is held to its starting value: about as much as a few rows.
const FIRMNESS: f64 = 1.0;
const ROUNDS: usize = 300;

/// Logistic regression by Newton's method, one weight at a time. `outcomes` says whether each label was right.
pub fn calibrate(outcomes: &[(Support, bool)], start: Calibration) -> Calibration {
    let rows: Vec<_> = outcomes.iter().map(|(it, right)| (it.terms(), f64::from(*right))).collect();
    let mut fitted = start;
    for at in (0..ROUNDS).flat_map(|_| 0..Calibration::TERMS) {
        let (mut slope, mut curvature) = (FIRMNESS * (start.0[at] - fitted.0[at]), FIRMNESS);
        for (terms, right) in &rows {
            let expected = fitted.probability(terms);
            slope += (right - expected) * terms[at];
            curvature += expected * (1.0 - expected) * terms[at] * terms[at];
        }
        // A full step can overshoot while the weights are far off.
        fitted.0[at] += (slope / curvature).clamp(-0.5, 0.5);
    }
    Calibration(fitted.0.map(|weight| (weight * 1e3).round() / 1e3))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn confidence_is_the_share_of_such_labels_that_were_right() {
        let at = |margin| Support { margin, network: None, rules_agree: false, is_sites: false };
        let rows = (0..1000).flat_map(|n| [(at(0.2), n % 10 < 6), (at(2.0), n % 20 > 0)]);
        let fitted = calibrate(&rows.collect::<Vec<_>>(), Calibration::default());
        assert!((fitted.confidence(at(0.2)) - 0.6).abs() < 0.01, "{fitted:?}");
        assert!((fitted.confidence(at(2.0)) - 0.95).abs() < 0.01, "{fitted:?}");
    }
}
