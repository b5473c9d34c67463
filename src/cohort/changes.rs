//! How a patient's history differs between two readings of the notes, and which notes are the cause.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use serde::Serialize;

use super::{Query, words};
use crate::{
    domain::{Facts, PatientId},
    formats::write::{Tabular, list},
    ledger::{Chart, View},
};

/// The newest so many are listed for one patient.
const MOST_NOTES: usize = 20;

#[derive(Debug, PartialEq, Serialize)]
pub struct PatientChange {
    pub patient_id: PatientId,
    pub facts: Vec<ChangedFact>,
    /// Those that are read otherwise, from the oldest.
    pub notes: Vec<ChangedNote>,
    pub notes_not_listed: usize,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct ChangedFact {
    pub fact: &'static str,
    pub before: Option<String>,
    pub after: Option<String>,
}

/// Where it does not count, it has no reading.
#[derive(Debug, PartialEq, Serialize)]
pub struct ChangedNote {
    pub note_id: String,
    pub date: Option<NaiveDate>,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl PatientChange {
    /// The histories are of all the notes. The query's day is only that of the screening result.
    pub fn between(
        patient: &PatientId,
        charts: [Option<&Chart>; 2],
        query: &Query,
    ) -> Option<Self> {
        let [before, after] = charts.map(|chart| facts_of(patient, chart, query));
        let changed = before.into_iter().zip(after).filter(|(before, after)| before != after);
        let facts = changed.map(|((fact, before), (_, after))| ChangedFact { fact, before, after });
        let facts = Some(Vec::from_iter(facts)).filter(|facts| !facts.is_empty())?;
        let mut notes = changed_notes(charts);
        let notes_not_listed = notes.drain(..notes.len().saturating_sub(MOST_NOTES)).count();
        Some(Self { patient_id: patient.clone(), facts, notes, notes_not_listed })
    }
}

/// All that a status or a screening says, but for which notes it cites.
fn facts_of(
    patient: &PatientId,
    chart: Option<&Chart>,
    query: &Query,
) -> [(&'static str, Option<String>); 13] {
    let whole = View { born: query.person(patient).born, ..View::default() };
    let status = chart.map(|chart| chart.status_in(patient, &whole)).unwrap_or_default();
    let counted = chart.filter(|chart| chart.survivor().is_none());
    let screened = counted.filter(|_| query.as_of.is_some());
    let screening = screened.and_then(|chart| query.screening(&query.status(patient, chart)));
    let (history, latest) = (&status.history, status.history.latest.as_ref());
    let text = |day: Option<NaiveDate>| day.map(|day| day.to_string());
    let conflicts = list(history.conflicts.iter().map(|it| <&str>::from(it.kind)));
    let bounds = history.quit_range.filter(|_| history.quit_date.is_some());
    [
        ("screening", screening.map(|it| it.result.as_str().to_owned())),
        ("latest", counted.map(|_| history.status().to_string())),
        ("never", latest.filter(|it| it.never).map(|_| "true".to_owned())),
        ("pack_years", words::total(history)),
        ("quit_date", words::quit(history)),
        ("quit_range", bounds.and_then(words::quit_range)),
        ("packs_a_day", history.packs_a_day.map(|packs| packs.to_string())),
        ("conflicts", Some(conflicts).filter(|kinds| !kinds.is_empty())),
        ("latest_as_of", text(latest.and_then(|it| it.as_of))),
        ("pack_years_date", text(history.pack_years_date)),
        ("last_smoking", text(history.last_smoking.as_ref().map(|it| it.as_of))),
        ("merged_into", status.merged_into.clone().map(PatientId::into_exposed)),
        ("status", counted.map(|_| status.status.to_string())),
    ]
}

fn changed_notes(charts: [Option<&Chart>; 2]) -> Vec<ChangedNote> {
    let notes = charts.map(|chart| chart.map(|it| it.notes(&View::default())).unwrap_or_default());
    let mut readings: BTreeMap<_, [Option<&Facts>; 2]> = BTreeMap::new();
    for (side, notes) in notes.iter().enumerate() {
        for (note_id, facts) in notes.iter().filter(|(_, facts)| facts.bears_on_history()) {
            readings.entry((facts.date(), *note_id)).or_default()[side] = Some(facts);
        }
    }
    // A note that says nothing is a cause only if it says something on the other side.
    for (side, notes) in notes.iter().enumerate() {
        for (note_id, facts) in notes {
            readings.entry((facts.date(), *note_id)).and_modify(|it| it[side] = Some(facts));
        }
    }
    let changed = readings.into_iter().filter(|(_, [before, after])| before != after);
    let describe = |((date, note_id), sides): ((_, &str), [Option<&Facts>; 2])| {
        let [before, after] = sides.map(|facts| facts.map(reading));
        ChangedNote { note_id: note_id.to_owned(), date, before, after }
    };
    let (mut subtle, plain): (Vec<_>, Vec<_>) =
        changed.map(describe).partition(|it| it.before == it.after);
    // Such as an age or the words by which a copy is known, which matter only if nothing else differs.
    subtle.iter_mut().flat_map(|it| &mut it.after).for_each(|it| it.push_str(", other details"));
    if plain.is_empty() { subtle } else { plain }
}

fn reading(facts: &Facts) -> String {
    let label = [facts.label.to_string()].into_iter().chain(facts.never.then(|| "never".into()));
    Vec::from_iter(label.chain(words::particulars(facts))).join(", ")
}

impl ChangedFact {
    pub fn in_words(&self) -> String {
        let [before, after] = [&self.before, &self.after].map(|it| it.as_deref().unwrap_or("none"));
        format!("{before} -> {after}")
    }
}

impl ChangedNote {
    pub fn in_words(&self) -> String {
        let [before, after] =
            [&self.before, &self.after].map(|it| it.as_deref().unwrap_or("not counted"));
        format!("{before} -> {after}")
    }
}

impl Tabular for PatientChange {
    const COLUMNS: &[&str] = &["patient_id", "facts", "changes", "notes", "notes_not_listed"];

    fn cells(&self) -> Vec<String> {
        vec![
            self.patient_id.expose().to_owned(),
            list(self.facts.iter().map(|it| it.fact)),
            list(self.facts.iter().map(|it| format!("{}: {}", it.fact, it.in_words()))),
            list(self.notes.iter().map(|it| format!("{}: {}", it.note_id, it.in_words()))),
            self.notes_not_listed.to_string(),
        ]
    }
}
