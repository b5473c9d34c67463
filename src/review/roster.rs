//! The list of patients, to search, filter and download.

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::collection::Collection;
use crate::{
    cohort::{Eligibility, Query, Screening, words},
    domain::{Label, PatientId, PatientStatus},
    formats::write::OutputFormat,
};

const PAGE_ROWS: usize = 50;

/// Only what a filter needs, since there may be a million.
struct Entry {
    patient_id: PatientId,
    status: Label,
    result: Option<Eligibility>,
    has_conflicts: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Filter {
    /// Part of an id, in any letter case.
    pub search: String,
    pub status: Option<Label>,
    pub result: Option<Eligibility>,
    pub only_conflicts: bool,
    pub page: usize,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Listing {
    Cohort,
    Screening,
}

#[derive(Serialize)]
pub struct RosterPage {
    pub matching: usize,
    pub page: usize,
    pub page_rows: usize,
    /// Of all the patients.
    pub by_status: BTreeMap<Label, usize>,
    pub by_result: BTreeMap<Eligibility, usize>,
    pub rows: Vec<Summary>,
}

/// A patient in a few words.
#[derive(Serialize)]
pub struct Summary {
    #[serde(flatten)]
    pub status: PatientStatus,
    pub pack_years_in_words: Option<String>,
    pub quit_in_words: Option<String>,
    pub screening: Option<Screening>,
}

impl Summary {
    /// Without birth dates, nobody is screened.
    pub fn of(patient: &PatientId, notes: &Collection, query: &Query) -> Option<Self> {
        let status = query.status(patient, notes.chart(patient)?);
        Some(Self {
            pack_years_in_words: words::total(&status.history),
            quit_in_words: words::quit(&status.history),
            screening: query.people.as_ref().and_then(|_| query.screening(&status)),
            status,
        })
    }

    fn into_entry(self) -> Entry {
        Entry {
            status: self.status.history.status(),
            result: self.screening.map(|it| it.result),
            has_conflicts: !self.status.history.conflicts.is_empty(),
            patient_id: self.status.patient_id,
        }
    }
}

/// In the order of the ids.
pub struct Roster(Vec<Entry>);

impl Roster {
    pub fn new(notes: &Collection, query: &Query) -> Self {
        let mut patients = Vec::from_iter(notes.charts().map(|(patient, _)| patient));
        patients.par_sort_unstable();
        let summaries = patients.into_par_iter().filter_map(|id| Summary::of(id, notes, query));
        Self(summaries.map(Summary::into_entry).collect())
    }

    pub fn patients(&self) -> usize {
        self.0.len()
    }

    pub fn refresh(&mut self, patient: &PatientId, notes: &Collection, query: &Query) {
        let at = self.0.binary_search_by(|entry| entry.patient_id.cmp(patient)).ok();
        if let Some((at, summary)) = at.zip(Summary::of(patient, notes, query)) {
            self.0[at] = summary.into_entry();
        }
    }

    /// A retired id finds its survivor.
    fn matching(&self, filter: &Filter, notes: &Collection) -> Vec<&PatientId> {
        let typed = filter.search.trim();
        let (wanted, survivor) = (typed.to_lowercase(), notes.survivor(&typed.into()));
        let is_found = |id: &PatientId| {
            wanted.is_empty() || *id == survivor || id.expose().to_lowercase().contains(&wanted)
        };
        let matches = |entry: &&Entry| {
            filter.status.is_none_or(|status| status == entry.status)
                && filter.result.is_none_or(|_| filter.result == entry.result)
                && (entry.has_conflicts || !filter.only_conflicts)
                && is_found(&entry.patient_id)
        };
        let mut found = Vec::from_iter(self.0.iter().filter(matches).map(|it| &it.patient_id));
        if let Some(exact) = found.iter().position(|id| **id == survivor) {
            found[..=exact].rotate_right(1);
        }
        found
    }

    pub fn page(&self, filter: &Filter, notes: &Collection, query: &Query) -> RosterPage {
        let matching = self.matching(filter, notes);
        let page = filter.page.min(matching.len().saturating_sub(1) / PAGE_ROWS);
        let (mut by_status, mut by_result) = (BTreeMap::new(), BTreeMap::new());
        for entry in &self.0 {
            *by_status.entry(entry.status).or_default() += 1;
            entry.result.into_iter().for_each(|it| *by_result.entry(it).or_default() += 1);
        }
        let shown = matching.iter().skip(page * PAGE_ROWS).take(PAGE_ROWS);
        let rows = shown.filter_map(|id| Summary::of(id, notes, query)).collect();
        RosterPage {
            matching: matching.len(),
            page,
            page_rows: PAGE_ROWS,
            by_status,
            by_result,
            rows,
        }
    }

    /// Every page, with the columns of `patients` or `screen`.
    pub fn write_csv(
        &self,
        out: &mut impl Write,
        (listing, filter): (Listing, &Filter),
        notes: &Collection,
        query: &Query,
    ) -> io::Result<()> {
        let csv = OutputFormat::Csv;
        match listing {
            Listing::Cohort => csv.write_header::<PatientStatus>(out)?,
            Listing::Screening => csv.write_header::<Screening>(out)?,
        }
        let matching = self.matching(filter, notes).into_iter();
        matching.filter_map(|id| Summary::of(id, notes, query)).try_for_each(|it| match listing {
            Listing::Cohort => csv.write(out, &it.status),
            Listing::Screening => it.screening.iter().try_for_each(|it| csv.write(out, it)),
        })
    }
}
