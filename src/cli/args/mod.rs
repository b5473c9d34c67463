//! Groups of options that several commands share.

mod classifier;

pub use classifier::ClassifierArgs;
