//! Notes in, from messages and files; statuses out, as JSON Lines, CSV, FHIR and OMOP.
//!
//! Input has four layers: framing (`read`), codec (`decode`, `hl7`, `avro`), envelope (`change`,
//! `fhir`, `cda`) and body (`body`).

mod avro;
mod body;
mod cda;
mod change;
mod date;
mod decode;
pub mod fhir;
mod hl7;
mod identity;
pub mod omop;
mod parallel;
mod people;
mod quoted;
mod read;
mod rejection;
mod signature;
pub mod write;

pub use avro::{Registered, SchemaId};
pub use body::read_body;
pub use date::{DateFormat, parse_date};
pub use decode::{
    Column, Decoder, Doubt, Layout, Mapping, Message, Needs, WORK_LINE, parse_correction,
};
pub use identity::IdSystems;
pub use parallel::map_in_order;
pub use people::People;
pub use quoted::{Quote, Quoter, QuotingFormat};
pub use read::{
    BadRow, Fingerprint, InputFormat, OpenError, PathPattern, Place, Progress, ReadOptions, Reader,
    Row,
};
pub use rejection::Rejection;

/// The longest message, line or row: room for the longest note with every character escaped.
pub const MAX_RECORD_BYTES: usize = 64 << 20;

/// The longest patient or note id.
pub const MAX_ID_BYTES: usize = 256;
