//! Measures of how predictions agree with gold labels.

pub mod amounts;
pub mod bias;
mod confusion;
mod costs;
pub mod metrics;
pub mod reliability;
pub mod roc;
pub mod stratified;

pub use confusion::Confusion;
pub use costs::{Costs, CostsError};

/// `part / whole`, and 0 when there is no whole, as scikit-learn and Sohn and Savova have it.
fn ratio(part: f64, whole: f64) -> f64 {
    if whole == 0.0 { 0.0 } else { part / whole }
}
