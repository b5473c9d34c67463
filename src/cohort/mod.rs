//! Questions about many patients: who is in the cohort, and who to review for lung screening.

mod count;
mod screening;
mod summary;

pub use count::LabelledNote;
pub use screening::{Eligibility, Fact, Screening, screen};
pub use summary::{CohortSummary, ScreeningSummary};
