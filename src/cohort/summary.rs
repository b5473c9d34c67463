//! The few lines that close a list on a terminal.

use std::{collections::BTreeMap, fmt};

use super::{Eligibility, Fact, Screening};
use crate::domain::{Label, PatientStatus};

#[derive(Default)]
pub struct CohortSummary {
    by_status: BTreeMap<Label, u64>,
    by_latest: BTreeMap<Label, u64>,
    with_pack_years: u64,
    with_quit_date: u64,
}

impl CohortSummary {
    pub fn add(&mut self, patient: &PatientStatus) {
        *self.by_status.entry(patient.status).or_default() += 1;
        let latest = patient.latest.as_ref().map_or(Label::Unknown, |latest| latest.status);
        *self.by_latest.entry(latest).or_default() += 1;
        self.with_pack_years += u64::from(patient.pack_years.is_some());
        self.with_quit_date += u64::from(patient.quit_date.is_some());
    }

    /// The patients who have no `latest`.
    pub fn without_dated_status(&self) -> u64 {
        count(&self.by_latest, Label::Unknown)
    }
}

impl fmt::Display for CohortSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let total = self.by_status.values().sum();
        writeln!(f, "{:<20}{:>16}{:>20}", patients(total), "by all notes", "by latest note")?;
        for label in Label::ALL {
            let [all, latest] =
                [&self.by_status, &self.by_latest].map(|by| share(count(by, label), total));
            writeln!(f, "  {label:<18}{all:>16}{latest:>20}")?;
        }
        write!(
            f,
            "Pack-years for {}, a quit date for {}.",
            self.with_pack_years, self.with_quit_date
        )?;
        match self.without_dated_status() - count(&self.by_status, Label::Unknown) {
            0 => Ok(()),
            undated => write!(f, " No latest status for {undated} whose notes have no date."),
        }
    }
}

#[derive(Default)]
pub struct ScreeningSummary {
    by_result: BTreeMap<Eligibility, u64>,
    by_missing: BTreeMap<Fact, u64>,
}

impl ScreeningSummary {
    pub fn add(&mut self, screening: &Screening) {
        *self.by_result.entry(screening.result).or_default() += 1;
        for &fact in &screening.missing {
            *self.by_missing.entry(fact).or_default() += 1;
        }
    }
}

impl fmt::Display for ScreeningSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let total = self.by_result.values().sum();
        writeln!(f, "{} against USPSTF 2021", patients(total))?;
        for result in [Eligibility::Meets, Eligibility::DoesNotMeet, Eligibility::CannotBeJudged] {
            writeln!(
                f,
                "  {:<28}{:>16}",
                result.as_str(),
                share(count(&self.by_result, result), total)
            )?;
        }
        for (fact, &lacking) in &self.by_missing {
            writeln!(f, "    missing {:<18}{:>16}", fact.as_str(), share(lacking, total))?;
        }
        f.write_str("This is a list for review, not a clinical decision.")
    }
}

fn count<K: Ord>(counts: &BTreeMap<K, u64>, key: K) -> u64 {
    counts.get(&key).copied().unwrap_or_default()
}

fn patients(total: u64) -> String {
    format!("{total} patient{}", if total == 1 { "" } else { "s" })
}

fn share(part: u64, total: u64) -> String {
    format!("{part} {:>5.1}%", 100.0 * part as f64 / total.max(1) as f64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::Latest;

    #[test]
    fn the_cohort_is_counted_by_both_statuses() {
        let as_of = "2024-03-01".parse().unwrap();
        let quit = Latest { status: Label::PastSmoker, as_of, note_id: "n".into(), never: false };
        let mut summary = CohortSummary::default();
        for (status, latest, pack_years) in [
            (Label::CurrentSmoker, Some(quit), Some(30.0)),
            (Label::CurrentSmoker, None, None),
            (Label::Unknown, None, None),
        ] {
            summary.add(&PatientStatus { status, latest, pack_years, ..PatientStatus::default() });
        }
        let expected = "\
3 patients              by all notes      by latest note
  current_smoker            2  66.7%            0   0.0%
  past_smoker               0   0.0%            1  33.3%
  smoker                    0   0.0%            0   0.0%
  non_smoker                0   0.0%            0   0.0%
  unknown                   1  33.3%            2  66.7%
Pack-years for 1, a quit date for 0. No latest status for 1 whose notes have no date.";
        assert_eq!(summary.to_string(), expected);
    }
}
