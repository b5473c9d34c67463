//! Questions about many patients: who is in the cohort, and who to review for lung screening.

mod changes;
mod count;
mod query;
mod retractions;
mod screening;
mod summary;
pub mod words;

pub use changes::{ChangedFact, ChangedNote, PatientChange};
pub use count::LabelledRow;
pub use query::{IndexRows, Query};
pub use retractions::Retractions;
pub use screening::{Eligibility, Fact, Screening, note_ids, screen};
pub use summary::{CohortSummary, ScreeningSummary};
