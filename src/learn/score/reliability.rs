//! Whether labels are right as often as their confidence says.

use serde::Serialize;

use super::ratio;

/// Where each band of confidence starts.
const BANDS: [f64; 6] = [0.0, 0.6, 0.8, 0.9, 0.97, 0.99];
/// The share of rows that a site might accept without review.
const SUREST_SHARE: f64 = 0.9;

#[derive(Debug, Serialize)]
pub struct Reliability {
    /// The gap between confidence and accuracy in each band, averaged over the rows.
    pub expected_error: f64,
    pub accuracy_of_surest_90_percent: f64,
    pub bands: Vec<Band>,
}

#[derive(Debug, Serialize)]
pub struct Band {
    pub from: f64,
    pub rows: usize,
    pub confidence: f64,
    pub accuracy: f64,
}

impl Reliability {
    /// `rows`: each label's confidence, and whether it was right.
    pub fn new(mut rows: Vec<(f64, bool)>) -> Option<Self> {
        // Among equally sure rows the wrong ones come first, so that a tie never flatters.
        rows.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        let band_of =
            |row: &(f64, bool)| BANDS.into_iter().rfind(|from| row.0 >= *from).unwrap_or(0.0);
        let mean = |rows: &[(f64, bool)], of: fn(&(f64, bool)) -> f64| {
            ratio(rows.iter().map(of).sum(), rows.len() as f64)
        };
        let band = |rows: &[(f64, bool)]| Band {
            from: band_of(&rows[0]),
            rows: rows.len(),
            confidence: mean(rows, |row| row.0),
            accuracy: mean(rows, |row| row.1.into()),
        };
        let bands: Vec<Band> = rows.chunk_by(|a, b| band_of(a) == band_of(b)).map(band).collect();
        let gaps =
            bands.iter().map(|band| band.rows as f64 * (band.confidence - band.accuracy).abs());
        let surest = &rows[..(rows.len() as f64 * SUREST_SHARE).ceil() as usize];
        (!rows.is_empty()).then_some(Self {
            expected_error: ratio(gaps.sum(), rows.len() as f64),
            accuracy_of_surest_90_percent: mean(surest, |row| row.1.into()),
            bands,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bands_compare_confidence_with_accuracy() {
        let mut rows = vec![(0.5, false), (0.5, true)];
        rows.extend([(1.0, true); 6].into_iter().chain([(1.0, false); 2]));
        let found = Reliability::new(rows).unwrap();
        let bands = found.bands.iter().map(|it| (it.from, it.rows, it.confidence, it.accuracy));
        assert_eq!(Vec::from_iter(bands), [(0.99, 8, 1.0, 0.75), (0.0, 2, 0.5, 0.5)]);
        assert_eq!((found.expected_error, found.accuracy_of_surest_90_percent), (0.2, 6.0 / 9.0));
        assert!(Reliability::new(Vec::new()).is_none());
    }
}
