//! Each criterion is tried on the range of values that the notes allow, and is open only when the
//! two ends of that range disagree.

use chrono::{Months, NaiveDate};

use super::Fact;
use crate::domain::{Label, PartialDate, PatientStatus};

const YOUNGEST: u32 = 50;
const OLDEST: u32 = 80;
const PACK_YEARS: f64 = 20.0;
const QUIT_YEARS: u32 = 15;

/// The fastest that pack-years are taken to grow between a note and the day of the list.
const HEAVY_PACKS_A_DAY: f64 = 2.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    Yes,
    No,
    Lacks(Fact),
}

pub struct Finding {
    pub answer: Answer,
    pub reason: String,
}

impl Answer {
    fn because(self, reason: impl Into<String>) -> Finding {
        Finding { answer: self, reason: reason.into() }
    }
}

/// The least and the greatest age that the birth date allows.
pub fn ages(born: PartialDate, as_of: NaiveDate) -> (u32, u32) {
    let age = |birthday| as_of.years_since(birthday).unwrap_or(0);
    (age(born.latest()), age(born.earliest()))
}

pub fn age(born: Option<PartialDate>, as_of: NaiveDate) -> Finding {
    let Some((least, most)) = born.map(|born| ages(born, as_of)) else {
        return Answer::Lacks(Fact::BirthDate).because("no birth date");
    };
    let aged =
        if least == most { format!("aged {least}") } else { format!("aged {least} or {most}") };
    if most < YOUNGEST {
        Answer::No.because(format!("{aged}, under {YOUNGEST}"))
    } else if least > OLDEST {
        Answer::No.because(format!("{aged}, over {OLDEST}"))
    } else if least >= YOUNGEST && most <= OLDEST {
        Answer::Yes.because(aged)
    } else {
        Answer::Lacks(Fact::BirthDate).because(aged)
    }
}

pub fn present_status(patient: &PatientStatus) -> Label {
    patient.latest.as_ref().map_or(patient.status, |latest| latest.status)
}

pub fn smoking(patient: &PatientStatus, as_of: NaiveDate) -> Vec<Finding> {
    let no_history = |reason| vec![Answer::Lacks(Fact::SmokingHistory).because(reason)];
    let last = LastSmoked::of(patient, as_of);
    match patient.status {
        Label::Unknown => no_history("no note says whether the patient has smoked"),
        Label::NonSmoker if patient.never_note_id.is_some() => {
            vec![Answer::No.because("never smoked")]
        }
        Label::NonSmoker if last.not_after.is_some_and(|day| day < cutoff(as_of)) => {
            vec![recency(patient, &last, as_of)]
        }
        Label::NonSmoker => no_history("does not smoke, but no note says never"),
        _ => vec![exposure(patient, &last, as_of), recency(patient, &last, as_of)],
    }
}

/// Bounds on the last day that the patient smoked.
struct LastSmoked {
    not_before: Option<NaiveDate>,
    /// None for someone who may still smoke.
    not_after: Option<NaiveDate>,
}

impl LastSmoked {
    fn of(patient: &PatientStatus, as_of: NaiveDate) -> Self {
        let status = present_status(patient);
        let noted = patient.latest.as_ref().map(|latest| latest.as_of);
        let seen_smoking = patient.last_smoking.as_ref().map(|smoking| smoking.as_of);
        let stopped_by = noted.filter(|_| matches!(status, Label::PastSmoker | Label::NonSmoker));
        match patient.quit_date {
            Some(quit) if status != Label::CurrentSmoker || noted.is_none() => {
                let end = stopped_by.map_or(quit.latest(), |day| day.min(quit.latest()));
                // Of a quit date and a note that shows smoking after it, the note is the witness.
                let not_before = seen_smoking.max(Some(quit.earliest()));
                let contradicted = not_before > Some(end);
                Self { not_before, not_after: if contradicted { stopped_by } else { Some(end) } }
            }
            // Undated notes are taken to be recent, unless they disagree and so need an order.
            _ if status == Label::CurrentSmoker && noted.is_none() => {
                let agreed = patient.counts.past_smoker == 0;
                Self { not_before: agreed.then_some(as_of), not_after: None }
            }
            _ => Self { not_before: seen_smoking, not_after: stopped_by },
        }
    }
}

fn cutoff(as_of: NaiveDate) -> NaiveDate {
    as_of - Months::new(12 * QUIT_YEARS)
}

fn recency(patient: &PatientStatus, last: &LastSmoked, as_of: NaiveDate) -> Finding {
    let status = present_status(patient);
    let quit = patient.quit_date.filter(|quit| last.not_before <= Some(quit.latest()));
    let known = match (quit, last.not_before, last.not_after) {
        (Some(quit), _, Some(_)) => format!("quit {quit}"),
        (_, Some(from), Some(to)) => format!("quit between {from} and {to}"),
        (_, None, Some(to)) => format!("not smoking by {to}"),
        (_, Some(_), None) if patient.latest.is_none() => "smokes, by undated notes".to_owned(),
        (_, Some(from), None) => format!("smoking on {from}"),
        (_, None, None) => "has smoked, with no date".to_owned(),
    };
    if last.not_before.is_some_and(|day| day >= cutoff(as_of)) {
        Answer::Yes.because(known)
    } else if last.not_after.is_some_and(|day| day < cutoff(as_of)) {
        Answer::No.because(format!("{known}, over {QUIT_YEARS} years ago"))
    } else {
        let stopped = last.not_after.is_some() || status == Label::PastSmoker;
        Answer::Lacks(if stopped { Fact::QuitDate } else { Fact::CurrentStatus })
            .because(format!("{known}, which leaves the {QUIT_YEARS}-year limit open"))
    }
}

fn exposure(patient: &PatientStatus, last: &LastSmoked, as_of: NaiveDate) -> Finding {
    let open = Answer::Lacks(Fact::PackYears);
    let Some(amount) = patient.pack_years else { return open.because("no pack-years in any note") };
    let noted = patient.pack_years_date.unwrap_or(as_of);
    // The most that can be smoked between two days, none of it after the quit.
    let smoked_between = |from: NaiveDate, to: NaiveDate| {
        let days = (last.not_after.map_or(to, |quit| quit.min(to)) - from).num_days().max(0);
        HEAVY_PACKS_A_DAY * days as f64 / 365.25
    };
    if amount - smoked_between(as_of, noted) >= PACK_YEARS {
        Answer::Yes.because(format!("{amount} pack-years"))
    } else if amount >= PACK_YEARS {
        open.because(format!("{amount} pack-years on {noted}, and may have had fewer before"))
    } else if patient.pack_years_at_least {
        open.because(format!("over {amount} pack-years, which may be {PACK_YEARS} or more"))
    } else if amount + smoked_between(noted, as_of) < PACK_YEARS {
        Answer::No.because(format!("{amount} pack-years, under {PACK_YEARS}"))
    } else {
        open.because(format!(
            "{amount} pack-years on {noted}, and may have reached {PACK_YEARS} since"
        ))
    }
}
