//! A ledger for files, in a fraction of the memory.
//!
//! A note concerns only its own patient, so it waits as a few packed bytes until the chart is wanted.
//! A patient whom any other event reaches is unpacked at once.

use std::collections::{HashMap, HashSet};

use super::{Chart, Event, Ledger};
use crate::domain::PatientId;

/// Up to here a buffer grows by exactly what it needs, since there are millions.
const SMALL_BYTES: usize = 4 << 10;

#[derive(Default)]
pub struct Backlog {
    packed: HashMap<PatientId, Vec<u8>>,
    ledger: Ledger,
    /// Those whose events go straight to `ledger`, which has no chart for an erased one.
    unpacked: HashSet<PatientId>,
}

pub enum PackedChart {
    Packed(Vec<u8>),
    Open(Box<Chart>),
}

fn unpack(patient: &PatientId, mut bytes: &[u8], ledger: &mut Ledger) {
    while !bytes.is_empty() {
        let (event, rest) = postcard::take_from_bytes(bytes).expect("`add` packed it");
        ledger.add(patient, event);
        bytes = rest;
    }
}

fn alone(patient: &PatientId, bytes: &[u8]) -> Ledger {
    let mut ledger = Ledger::default();
    unpack(patient, bytes, &mut ledger);
    ledger
}

impl PackedChart {
    pub fn open(self, patient: &PatientId) -> Chart {
        match self {
            Self::Packed(bytes) => alone(patient, &bytes).into_charts().remove(0).1,
            Self::Open(chart) => *chart,
        }
    }

    pub fn is_retired(&self) -> bool {
        matches!(self, Self::Open(chart) if chart.survivor().is_some())
    }
}

impl Backlog {
    pub fn add(&mut self, patient: &PatientId, event: Event) {
        if matches!(event, Event::Filed { .. }) && !self.unpacked.contains(patient) {
            let bytes = postcard::to_stdvec(&event).expect("an event has a known length");
            match self.packed.get_mut(patient) {
                Some(packed) => {
                    packed.reserve_exact(if packed.len() < SMALL_BYTES { bytes.len() } else { 0 });
                    packed.extend(bytes);
                }
                None => _ = self.packed.insert(patient.clone(), bytes[..].to_vec()),
            }
            return;
        }
        if event.handle().is_none() && self.unpacked.insert(patient.clone()) {
            unpack(patient, &self.packed.remove(patient).unwrap_or_default(), &mut self.ledger);
        }
        self.ledger.add(patient, event);
    }

    /// It has every patient who was merged, erased or corrected, and every notice.
    pub fn eventful(&mut self) -> &mut Ledger {
        &mut self.ledger
    }

    /// See [`Ledger::settle`]. Nothing may be added afterwards.
    pub fn settle(&mut self) {
        self.ledger.settle_watched(|ledger, patient| {
            unpack(patient, &self.packed.remove(patient).unwrap_or_default(), ledger);
        });
    }

    /// See [`Ledger::replaced`].
    pub fn replaced(&self) -> u64 {
        let packed = self.packed.iter().map(|(patient, bytes)| alone(patient, bytes).replaced());
        self.ledger.replaced() + packed.sum::<u64>()
    }

    pub fn into_ledger(mut self) -> Ledger {
        self.settle();
        self.packed.into_iter().for_each(|(id, bytes)| unpack(&id, &bytes, &mut self.ledger));
        self.ledger
    }

    /// In the order of the ids.
    pub fn into_charts(mut self) -> Vec<(PatientId, PackedChart)> {
        self.settle();
        let open = self
            .ledger
            .into_charts()
            .into_iter()
            .map(|(id, it)| (id, PackedChart::Open(it.into())));
        let packed = self.packed.into_iter().map(|(id, it)| (id, PackedChart::Packed(it)));
        let mut charts = Vec::from_iter(open.chain(packed));
        charts.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        charts
    }
}
