//! From one message or row to notes.

mod correction;
mod json;
mod message;
pub(super) mod names;
pub(super) mod record;
mod rows;
mod sightings;
#[cfg(test)]
mod tests;

use std::sync::atomic::Ordering::Relaxed;

pub use correction::parse as parse_correction;
pub use message::Message;
pub use names::{Column, Layout, Mapping, Needs};
pub use sightings::Doubt;

use self::{
    message::Schemas,
    names::{FIRST_COLUMN, Names, Target},
    record::{Cell, Decoded, Record},
    sightings::Sightings,
};
use super::{
    MAX_RECORD_BYTES, Rejection, cda,
    change::{Change, Key},
    fhir::{self, Resource},
    hl7, read_body,
};
use crate::domain::Note;

/// How deep FHIR Bundles may nest.
const MAX_BUNDLE_DEPTH: usize = 4;

/// How each line of the work file of `review` starts.
pub const WORK_LINE: &[u8] = br#"{"review":{"#;

pub(super) type Emit<'a> = &'a mut dyn FnMut(Result<Decoded, Rejection>);

/// What is known of a record from outside it.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub key: &'a Key,
    /// Values for the fields that it lacks, from the names of its folders.
    pub defaults: &'a [(Target, Cell<'static>)],
}

impl Setting<'_> {
    pub const NONE: Self = Setting { key: &Key::Unrelated, defaults: &[] };
}

/// Reads a record in any format, with its fields under their usual or mapped names.
pub struct Decoder {
    pub(super) names: Names,
    /// The work file is ours, so no mapping applies to it.
    work_names: Names,
    needs: Needs,
    layout: Layout,
    pub(super) sightings: Sightings,
    schemas: Schemas,
}

impl Default for Decoder {
    fn default() -> Self {
        Self::new(&Layout::default())
    }
}

impl Decoder {
    pub fn new(layout: &Layout) -> Self {
        Self::with_columns(layout, Needs::Note, &[])
    }

    pub(super) fn with_columns(layout: &Layout, needs: Needs, columns: &[Column]) -> Self {
        let (names, sightings) = (Names::new(layout, needs, columns), Sightings::default());
        let work_names = Names::new(&Layout::default(), Needs::Note, columns);
        Self {
            names,
            work_names,
            needs,
            layout: layout.clone(),
            sightings,
            schemas: Schemas::default(),
        }
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// What no note decoded so far has had.
    pub fn doubts(&self) -> impl Iterator<Item = Doubt> {
        self.sightings.doubts(&self.layout)
    }

    /// How many records were valid, but bore on no note.
    pub fn passed_over(&self) -> u64 {
        self.sightings.passed_over.load(Relaxed)
    }

    pub(super) fn pass_over(&self) {
        self.sightings.passed_over.fetch_add(1, Relaxed);
    }

    pub(super) fn decode_hl7(&self, messages: &[u8], emit: Emit) {
        hl7::each_message(messages, &self.layout.id_systems, |outcomes| {
            outcomes.is_empty().then(|| self.pass_over());
            outcomes.into_iter().for_each(|outcome| emit(outcome.map(|note| self.bare(note))));
        });
    }

    pub(super) fn decode_cda(&self, xml: &[u8], emit: Emit) {
        self.emit_all(cda::notes(xml, &self.layout.id_systems), emit);
    }

    pub(super) fn decode_json(&self, json: &[u8], setting: Setting, emit: Emit) {
        match self.work_line(json) {
            Some(decoded) if self.needs == Needs::Note => {
                self.sightings.note(&decoded.note);
                emit(Ok(decoded))
            }
            Some(_) => emit(Err(Rejection::Invalid {
                field: "a work file of `review`",
                expected: "given beside its notes, and with no --gold",
            })),
            None => self.decode_nested(json, setting, &fhir::Surroundings::default(), 0, emit),
        }
    }

    fn work_line(&self, json: &[u8]) -> Option<Decoded> {
        let json = Some(json).filter(|json| json.starts_with(WORK_LINE))?;
        let unwatched = Sightings::default();
        let record = json::record(json, &self.work_names, &unwatched).ok()?;
        record.finish(Needs::Note, None).ok().filter(|it| it.note.is_only_an_event())
    }

    fn decode_nested(
        &self,
        json: &[u8],
        setting: Setting,
        around: &fhir::Surroundings,
        depth: usize,
        emit: Emit,
    ) {
        let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
        if json.len() > MAX_RECORD_BYTES {
            return emit(Err(Rejection::RecordTooLong));
        }
        match json.trim_ascii() {
            b"" => return emit(Err(Rejection::Empty)),
            b"null" => return self.decode_null(setting.key, emit),
            _ => {}
        }
        let plain = || self.row(json, setting, None);
        // FHIR writers put the type first, and a mapped name may lead through an envelope.
        let is_worth_trying = !json.starts_with(br#"{"resourceType""#) && !self.names.has_paths();
        let tried = match is_worth_trying.then(plain) {
            Some(Ok(decoded)) if self.needs != Needs::Patient => return emit(Ok(decoded)),
            tried => tried,
        };
        match fhir::identify(json) {
            Some(Resource::Bundle(bundle)) => self.decode_bundle(&bundle, setting, depth, emit),
            Some(Resource::Patient) if self.needs == Needs::Patient => emit(plain()),
            Some(_) if self.needs == Needs::Patient => emit(Err(Rejection::OtherResource)),
            Some(Resource::Document) => {
                let notes = fhir::notes(json, around, &self.layout.id_systems);
                self.emit_all(around.check().and(notes), emit)
            }
            Some(_) => emit(tried.unwrap_or_else(plain).map_err(|_| Rejection::OtherResource)),
            None => match Change::open(json) {
                Some(Ok(change)) => self.decode_change(&change, setting, emit),
                Some(Err(rejection)) => emit(Err(rejection)),
                None => emit(tried.unwrap_or_else(plain)),
            },
        }
    }

    /// A Bundle's other resources are passed over, unless it has nothing else.
    fn decode_bundle(&self, bundle: &fhir::Bundle, setting: Setting, depth: usize, emit: Emit) {
        if depth == MAX_BUNDLE_DEPTH {
            return emit(Err(Rejection::InvalidFhir("take it out of its many nested Bundles")));
        }
        let mut found = false;
        let mut emit_found = |outcome: Result<Decoded, Rejection>| {
            if !matches!(outcome, Err(Rejection::OtherResource)) {
                found = true;
                emit(outcome);
            }
        };
        for entry in bundle.entries() {
            match (entry.deletion(), entry.resource()) {
                (Some(deletion), _) if self.needs == Needs::Note => {
                    emit_found(Ok(self.bare(deletion)))
                }
                (None, Some(json)) => {
                    let around = bundle.surroundings_of(entry);
                    self.decode_nested(
                        json.as_bytes(),
                        setting,
                        &around,
                        depth + 1,
                        &mut emit_found,
                    )
                }
                _ => {}
            }
        }
        if !found && bundle.entries().iter().any(fhir::Entry::is_deletion) {
            self.pass_over();
        } else if !found {
            emit(Err(Rejection::OtherResource));
        }
    }

    fn emit_all(&self, notes: Result<Vec<Note>, Rejection>, emit: Emit) {
        match notes {
            Ok(notes) => notes.into_iter().for_each(|note| emit(Ok(self.bare(note)))),
            Err(rejection) => emit(Err(rejection)),
        }
    }

    fn bare(&self, note: Note) -> Decoded {
        self.sightings.note(&note);
        Decoded { note, columns: vec![None; self.names.slots - FIRST_COLUMN], line: None }
    }

    pub(super) fn finish(&self, record: Record) -> Result<Decoded, Rejection> {
        let decoded = record.finish(self.needs, self.layout.date_format)?;
        self.sightings.note(&decoded.note);
        if decoded.line.is_some() { Ok(decoded) } else { decoded.with_body_read() }
    }
}

impl Decoded {
    /// For a note that is whole.
    pub fn with_body_read(mut self) -> Result<Self, Rejection> {
        self.note.text = read_body(self.note.text.into_exposed())?.into();
        Ok(Self { line: None, ..self })
    }

    /// Whatever its `line`, it is taken as all of the note.
    pub fn into_whole(self) -> Result<Self, Rejection> {
        if self.line.is_some() { self.with_body_read() } else { Ok(self) }
    }
}
