//! The learning algorithms, all on sparse binary rows.

pub mod bayes;
mod dataset;
mod dense_svm;
pub mod neighbour;
pub mod selection;
mod sparse_svm;
pub mod svm;
pub mod tree;

pub use dataset::{Dataset, Examples, Row, Tally, Vocabulary};
