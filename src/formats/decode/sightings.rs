//! What the notes have shown so far. A name or a date that never comes is more likely a mistake in
//! the settings than a fact about the notes.

use std::sync::{
    OnceLock,
    atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
};

use super::names::{FIRST_COLUMN, Layout, Slot, field_name};
use crate::domain::Note;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Doubt {
    #[error("no note has `{name}`, which --map gives for {field}; check its spelling")]
    UnusedMapping { field: &'static str, name: String },
    #[error(
        "no note has a date, so no history can tell what came first; name the date's column with \
         --map date=NAME"
    )]
    NoDates,
    #[error(
        "patients' ids come under several systems, or with and without one, and so count as \
         different patients; name your own with --id-system"
    )]
    SeveralSystems,
}

#[derive(Default)]
pub struct Sightings {
    /// A name for the slot has occurred in JSON, even if with no value, or in a table's header.
    names: [AtomicBool; FIRST_COLUMN],
    note: AtomicBool,
    content: AtomicBool,
    date: AtomicBool,
    first_system: OnceLock<String>,
    second_system: AtomicBool,
    pub passed_over: AtomicU64,
}

/// Looks first, so that the threads do not take the flag from each other's caches.
fn raise(flag: &AtomicBool) {
    if !flag.load(Relaxed) {
        flag.store(true, Relaxed);
    }
}

impl Sightings {
    pub fn name(&self, slot: Slot) {
        self.names.get(slot).into_iter().for_each(raise);
    }

    pub fn note(&self, note: &Note) {
        if !note.deleted && !note.is_only_an_event() {
            raise(&self.note);
        }
        let (has_patient, system) =
            (!note.patient_id.expose().is_empty(), note.patient_id.system());
        if has_patient && self.first_system.get_or_init(|| system.to_owned()) != system {
            raise(&self.second_system);
        }
        if note.deleted || note.is_only_an_event() || !note.text.expose().trim().is_empty() {
            raise(&self.content);
        }
        if note.date.is_some() {
            raise(&self.date);
        }
    }

    pub fn has_content(&self) -> bool {
        self.content.load(Relaxed)
    }

    pub fn doubts<'a>(&'a self, layout: &'a Layout) -> impl Iterator<Item = Doubt> + 'a {
        let unseen = (0..FIRST_COLUMN).filter(|&slot| !self.names[slot].load(Relaxed));
        let unused = unseen.filter_map(|slot| {
            let name = layout.mapped(slot)?.to_owned();
            Some(Doubt::UnusedMapping { field: field_name(slot), name })
        });
        let undated = (!self.date.load(Relaxed)).then_some(Doubt::NoDates);
        let is_mixed = self.second_system.load(Relaxed) && !layout.id_systems.has_own();
        unused
            .chain(undated)
            .chain(is_mixed.then_some(Doubt::SeveralSystems))
            .filter(|_| self.note.load(Relaxed))
    }
}
