//! One note id of one patient: what was sent under the patient's own id, and under ids merged into it.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::{Dossier, Filing, IdHash, Kind, corrections::Sending, dossier::corrected};
use crate::domain::{Correction, Facts, PatientId};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub own: Dossier,
    /// Sorted by `via`, and then by `owner`.
    forwarded: Vec<Forwarded>,
    /// Those whose holders name the patient.
    handles: Box<[IdHash]>,
}

/// A copy of a retired patient's dossier.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Forwarded {
    /// The patient that was merged directly into this one.
    via: PatientId,
    owner: PatientId,
    dossier: Dossier,
}

/// A note that counts.
#[derive(Clone, Copy)]
pub struct Counted<'a> {
    /// The retired patient under whom it was filed, if it came by a merge.
    pub owner: Option<&'a PatientId>,
    /// The newest label of the text in force.
    pub filing: &'a Filing,
    pub correction: Option<Correction>,
}

impl<'a> Counted<'a> {
    fn of(owner: Option<&'a PatientId>, dossier: &'a Dossier) -> Option<Self> {
        let filing = dossier.filings.newest_label(dossier.filings.in_force()?);
        Some(Self { owner, filing, correction: dossier.correction() })
    }

    /// What it counts as.
    pub fn facts(&self) -> Cow<'a, Facts> {
        corrected(&self.filing.facts, self.correction)
    }
}

impl From<Dossier> for Row {
    fn from(own: Dossier) -> Self {
        Self { own, ..Self::default() }
    }
}

impl Row {
    pub fn is_empty(&self) -> bool {
        self.own.is_empty() && self.forwarded.is_empty() && self.handles.is_empty()
    }

    pub(super) fn handles(&self) -> &[IdHash] {
        &self.handles
    }

    /// Tells whether any of the handles is new.
    pub(super) fn list(&mut self, handles: &[IdHash]) -> bool {
        let new = Vec::from_iter(handles.iter().filter(|it| !self.handles.contains(it)).copied());
        self.handles = [&self.handles, &new[..]].concat().into();
        !new.is_empty()
    }

    /// What `patient` hands on to the patient `into`, by owner. Nothing goes round a cycle twice.
    pub(super) fn to_forward(
        &self,
        patient: &PatientId,
        into: &PatientId,
    ) -> Vec<(PatientId, Dossier)> {
        let own = [(patient, &self.own)].into_iter().filter(|(_, own)| !own.is_empty());
        let all = own.chain(self.forwarded.iter().map(|it| (&it.owner, &it.dossier)));
        let others = all.filter(|(owner, _)| *owner != into);
        let mut dossiers = Vec::from_iter(others.map(|(owner, it)| (owner.clone(), it.clone())));
        dossiers.sort_by(|a, b| a.0.cmp(&b.0));
        dossiers.dedup_by(|a, b| a.0 == b.0);
        dossiers
    }

    /// The owners of what came by way of `via`.
    pub(super) fn owners_via(&self, via: &PatientId) -> impl Iterator<Item = &PatientId> {
        self.forwarded.iter().filter(move |it| it.via == *via).map(|it| &it.owner)
    }

    /// Replaces all that came by way of `via`, and tells whether anything changed.
    pub(super) fn receive(&mut self, via: &PatientId, dossiers: Vec<(PatientId, Dossier)>) -> bool {
        let from = self.forwarded.partition_point(|it| it.via < *via);
        let to = self.forwarded.partition_point(|it| it.via <= *via);
        let forwarded = |(owner, dossier)| Forwarded { via: via.clone(), owner, dossier };
        let new = Vec::from_iter(dossiers.into_iter().map(forwarded));
        let has_changed = self.forwarded[from..to] != new;
        self.forwarded.splice(from..to, new);
        has_changed
    }

    /// Visits the notes that count. Under merged ids, one note id is one note unless the dates differ.
    pub fn each_counted<'a>(&'a self, mut visit: impl FnMut(Counted<'a>)) {
        if self.forwarded.is_empty() {
            return Counted::of(None, &self.own).into_iter().for_each(visit);
        }
        let forwarded = || self.forwarded.iter().map(|it| (Some(&it.owner), &it.dossier));
        let all = || [(None, &self.own)].into_iter().chain(forwarded());
        let in_force = |(owner, it): (_, &'a Dossier)| {
            Some((Sending::of(it.filings.in_force()?)?, it, Counted::of(owner, it)?))
        };
        let mut copies = Vec::from_iter(all().filter_map(in_force));
        copies.sort_by_key(|(sending, ..)| sending.precedence());
        while let Some((sending, newest, counted)) = copies.pop() {
            copies.retain(|(other, ..)| are_two_notes(&sending, other));
            let others = all().map(|(_, it)| it).filter(|it| !std::ptr::eq(*it, newest));
            let others = others.filter(|it| {
                it.last_sending().is_none_or(|other| !are_two_notes(&sending, &other))
            });
            if let Some(note) = combined(newest, others) {
                visit(Counted { correction: note.correction(), ..counted });
            }
        }
    }
}

fn are_two_notes(a: &Sending, b: &Sending) -> bool {
    a.day.zip(b.day).is_some_and(|(a, b)| a != b)
}

/// A note's newest copy, after what was sent about it under the other ids, unless that retracts it.
fn combined<'a>(newest: &Dossier, others: impl Iterator<Item = &'a Dossier>) -> Option<Dossier> {
    let mut note = newest.clone();
    let moved_it_here = |out: &Filing| {
        let is_its_move =
            |it: &Filing| it.kind == Kind::MovedIn && it.origin.place() == out.origin.place();
        out.kind == Kind::MovedOut && newest.filings.all().iter().any(is_its_move)
    };
    let sent = |dossier: &Dossier| dossier.last_sending().map(|it| it.sent);
    for other in others {
        let retractions =
            other.filings.all().iter().filter(|it| !it.files_the_note() && !moved_it_here(it));
        let is_retracted =
            other.filings.in_force().is_none() && retractions.clone().next().is_some();
        match sent(other) {
            // With no copy of its own to retract, the message can only have meant this one.
            None => retractions.for_each(|filing| _ = note.file(filing.clone())),
            later if is_retracted && later > sent(newest) => return None,
            Some(_) => {}
        }
        other.corrections.iter().for_each(|corrections| note.corrections().absorb(corrections));
    }
    note.filings.in_force().is_some().then_some(note)
}
