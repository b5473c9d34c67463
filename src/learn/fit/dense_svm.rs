//! Fitting with linfa-svm, which builds a dense kernel of every row against every row.

use linfa::{DatasetBase, traits::Fit};
use ndarray::{Array1, Array2};

use super::{Dataset, svm::Hyperplane};
use crate::domain::Label;

/// The kernel of this many rows takes 64 MB.
const MAX_ROWS: usize = 4_000;
/// The kernel takes rows × rows × features multiplications: this many take about a minute.
const MAX_MULTIPLICATIONS: f64 = 3e10;

pub fn can_reach(data: &Dataset) -> bool {
    let rows = data.rows.len();
    rows <= MAX_ROWS && (rows * rows) as f64 * data.width as f64 <= MAX_MULTIPLICATIONS
}

pub fn fit(data: &Dataset, label: Label, c: f64) -> Result<Hyperplane, linfa_svm::SvmError> {
    assert!(data.rows.iter().all(|row| row.weight == 1), "linfa-svm cannot weight rows");
    let mut records = Array2::<f32>::zeros((data.rows.len(), data.width));
    for (at, row) in data.rows.iter().enumerate() {
        row.features.iter().for_each(|&feature| records[(at, feature as usize)] = 1.0);
    }
    let targets: Array1<bool> = data.rows.iter().map(|row| row.label == label).collect();
    let fitted = linfa_svm::Svm::<f32, bool>::params()
        .linear_kernel()
        .pos_neg_weights(c as f32, c as f32)
        // With f32 the default tolerance is never met, and shrinking gives wrong weights.
        .eps(1e-3)
        .shrinking(false)
        .fit(&DatasetBase::new(records, targets))?;

    let mut plane = Hyperplane { weights: vec![0.0; data.width], bias: -f64::from(fitted.rho) };
    for (row, &signed_alpha) in data.rows.iter().zip(&fitted.alpha) {
        plane.add(&row.features, f64::from(signed_alpha));
    }
    Ok(plane)
}
