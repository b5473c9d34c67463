//! All that a status needs from a set of notes. Summaries of disjoint sets combine.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::Facts;
use crate::domain::{Counts, Label, LastSmoking, Latest, PartialDate, PatientId, PatientStatus};

/// A note that a value of the status comes from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Source {
    note_id: String,
    facts: Facts,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    counts: Counts,
    newest: Option<Source>,
    heaviest: Option<Source>,
    /// The newest note that gives a quit date, or that shows smoking since any earlier quit.
    quit: Option<Source>,
    smoking: Option<Source>,
    never: Option<Source>,
}

impl Summary {
    pub(super) fn add(&mut self, note_id: &str, facts: &Facts) {
        match facts.label {
            Label::CurrentSmoker => self.counts.current_smoker += 1,
            Label::PastSmoker => self.counts.past_smoker += 1,
            Label::Smoker => self.counts.smoker += 1,
            Label::NonSmoker => self.counts.non_smoker += 1,
            Label::Unknown => {}
        }
        self.consider(note_id, facts);
    }

    pub(super) fn absorb(&mut self, other: &Self) {
        self.counts.current_smoker += other.counts.current_smoker;
        self.counts.past_smoker += other.counts.past_smoker;
        self.counts.smoker += other.counts.smoker;
        self.counts.non_smoker += other.counts.non_smoker;
        let Self { counts: _, newest, heaviest, quit, smoking, never } = other;
        for source in [newest, heaviest, quit, smoking, never].into_iter().flatten() {
            self.consider(&source.note_id, &source.facts);
        }
    }

    fn consider(&mut self, note_id: &str, facts: &Facts) {
        if facts.label != Label::Unknown && facts.date().is_some() {
            let key = |f: &Facts| (f.date(), f.label_that_day(), f.never);
            keep_greater(&mut self.newest, note_id, facts, |a, b| key(a).cmp(&key(b)));
        }
        if facts.pack_years.is_some() {
            let amount = |f: &Facts| f.pack_years.unwrap_or_default();
            keep_greater(&mut self.heaviest, note_id, facts, |a, b| {
                let tie = |f: &Facts| (f.pack_years_at_least, f.date());
                amount(a).total_cmp(&amount(b)).then(tie(a).cmp(&tie(b)))
            });
        }
        if facts.quit_date.is_some() || facts.label == Label::CurrentSmoker {
            let key = |f: &Facts| (f.date(), f.label_that_day(), f.quit_date);
            keep_greater(&mut self.quit, note_id, facts, |a, b| key(a).cmp(&key(b)));
        }
        let by_date = |a: &Facts, b: &Facts| a.date().cmp(&b.date());
        if facts.label_that_day() == Label::CurrentSmoker {
            keep_greater(&mut self.smoking, note_id, facts, by_date);
        }
        if facts.never {
            keep_greater(&mut self.never, note_id, facts, by_date);
        }
    }

    /// The status, but for its revision and its predecessor.
    pub(super) fn status(&self, patient_id: &PatientId) -> PatientStatus {
        let status = self.counts.patient_rule();
        let quit = self.quit();
        PatientStatus {
            patient_id: patient_id.clone(),
            status,
            counts: self.counts,
            latest: self.latest(status.has_smoked()),
            pack_years: self.heaviest.as_ref().and_then(|source| source.facts.pack_years),
            pack_years_at_least: self
                .heaviest
                .as_ref()
                .is_some_and(|it| it.facts.pack_years_at_least),
            pack_years_note_id: self.heaviest.as_ref().map(|source| source.note_id.clone()),
            pack_years_date: self.heaviest.as_ref().and_then(|source| source.facts.date()),
            quit_date: quit.map(|(date, _)| date),
            quit_date_note_id: quit.map(|(_, note_id)| note_id.to_owned()),
            last_smoking: self.smoking.as_ref().and_then(|Source { note_id, facts }| {
                Some(LastSmoking { as_of: facts.date()?, note_id: note_id.clone() })
            }),
            never_note_id: (self.never.as_ref().filter(|_| status == Label::NonSmoker))
                .map(|source| source.note_id.clone()),
            revision: 0,
            previous_status: None,
        }
    }

    fn latest(&self, has_smoked: bool) -> Option<Latest> {
        let Source { note_id, facts } = self.newest.as_ref()?;
        let status = match facts.label_that_day() {
            Label::NonSmoker if has_smoked => Label::PastSmoker,
            label => label,
        };
        let never = facts.never && status == Label::NonSmoker;
        Some(Latest { status, as_of: facts.date()?, note_id: note_id.clone(), never })
    }

    fn quit(&self) -> Option<(PartialDate, &str)> {
        let Source { note_id, facts } = self.quit.as_ref()?;
        let smokes = facts.label_that_day() == Label::CurrentSmoker;
        Some((facts.quit_date.filter(|_| !smokes)?, note_id))
    }
}

/// The note id breaks ties, so that the order of arrival never does.
fn keep_greater(
    best: &mut Option<Source>,
    note_id: &str,
    facts: &Facts,
    compare: impl Fn(&Facts, &Facts) -> Ordering,
) {
    let beats = |best: &Source| compare(facts, &best.facts).then(note_id.cmp(&best.note_id));
    if best.as_ref().is_none_or(|best| beats(best).is_gt()) {
        *best = Some(Source { note_id: note_id.to_owned(), facts: *facts });
    }
}
