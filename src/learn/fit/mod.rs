//! The learning algorithms, all on sparse binary rows.

pub mod bayes;
mod dataset;
mod dense_svm;
pub mod logistic;
pub mod neighbour;
pub mod offset_svm;
pub mod selection;
mod sparse_svm;
pub mod svm;
pub mod tree;

pub use dataset::{Dataset, Examples, Row, Tally, Vocabulary};
