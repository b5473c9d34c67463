//! Notes, labels, the records that carry them, and the document and patient rules.

mod document;
mod label;
mod note;
mod partial_date;
mod private;
mod status;

pub use document::{DocumentLabel, Evidence, OtherProduct, SentenceLabel, document_rule};
pub use label::{Label, UnknownLabel};
pub use note::{Field, MAX_NOTE_BYTES, Note};
pub use partial_date::PartialDate;
pub use private::{NoteText, PatientId};
pub use status::{Counts, LastSmoking, Latest, PatientStatus};

fn is_false(flag: &bool) -> bool {
    !flag
}
