//! A note's label and figures as the page shows them, and the correction that a person's own makes.

use chrono::Months;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    cohort::words,
    domain::{Correction, Facts, Label, PartialDate},
    formats::parse_correction,
};

/// The figures are text, as typed, and empty where there is none. A range or a floor is shown as one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub label: Label,
    pub never: bool,
    pub recently_quit: bool,
    pub pack_years: String,
    pub quit_date: String,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadReading {
    #[error("Pack-years must be a number from 0 to 400, or empty.")]
    PackYears,
    #[error("Write the quit date as 2019, 2019-06 or 2019-06-30, or leave it empty.")]
    QuitDate,
    #[error("The quit date is later than the note.")]
    QuitAfterNote,
    #[error("The quit date is before the patient’s birth.")]
    QuitBeforeBirth,
    #[error("That quit is not recent, so choose Past smoker.")]
    QuitNotRecent,
}

/// What a quit date must fit, beside the note's own date.
#[derive(Clone, Copy)]
pub struct Limits {
    pub born: Option<PartialDate>,
    pub quit_months: u32,
}

impl Limits {
    fn check(self, quit: PartialDate, is_recent: bool, read: &Facts) -> Result<(), BadReading> {
        let recent_from =
            read.date().and_then(|day| day.checked_sub_months(Months::new(self.quit_months)));
        if read.date().is_some_and(|day| quit.earliest() > day) {
            Err(BadReading::QuitAfterNote)
        } else if self.born.is_some_and(|born| quit.latest() < born.earliest()) {
            Err(BadReading::QuitBeforeBirth)
        } else if is_recent && recent_from.is_some_and(|from| quit.latest() < from) {
            Err(BadReading::QuitNotRecent)
        } else {
            Ok(())
        }
    }
}

impl Reading {
    pub fn of(facts: &Facts) -> Self {
        Self {
            label: facts.label,
            never: facts.never,
            recently_quit: facts.recently_quit,
            pack_years: words::pack_years(
                facts.pack_years,
                facts.pack_years_at_least,
                facts.details().pack_years_range,
            )
            .unwrap_or_default(),
            quit_date: facts.quit_date.map(|it| it.to_string()).unwrap_or_default(),
        }
    }

    /// Names only the figures that differ, so that a floor, a range or "ten years ago" stays what it is.
    pub fn correcting(&self, read: &Facts, limits: Limits) -> Result<Correction, BadReading> {
        let label = self.label;
        let never = label == Label::NonSmoker && self.never;
        let recently_quit = label == Label::CurrentSmoker && self.recently_quit;
        let typed = |name: &str, value: &str, is_wanted: bool| {
            let value = Some(value.trim()).filter(|value| is_wanted && !value.is_empty());
            parse_correction(&json!({name: value}).to_string(), None)
        };
        let has_quit = label == Label::PastSmoker || recently_quit;
        let keeps_figure =
            !label.has_smoked() || self.pack_years.trim() == Self::of(read).pack_years;
        let pack_years = typed("pack_years", &self.pack_years.replace(',', "."), !keeps_figure)
            .map_err(|_| BadReading::PackYears)?;
        let quit_date = typed("quit_date", &self.quit_date, has_quit)
            .map_err(|_| BadReading::QuitDate)?
            .quit_date;
        let is_changed = quit_date != Some(read.quit_date) || recently_quit != read.recently_quit;
        let checked = quit_date.flatten().filter(|_| is_changed);
        checked.into_iter().try_for_each(|quit| limits.check(quit, recently_quit, read))?;
        Ok(Correction {
            label: Some(label),
            never: (label == Label::NonSmoker).then_some(never),
            recently_quit: (recently_quit || read.recently_quit).then_some(recently_quit),
            pack_years: pack_years.pack_years.filter(|_| !keeps_figure),
            quit_date: quit_date.filter(|it| has_quit && *it != read.quit_date),
            agrees: (label, never, recently_quit) == (read.label, read.never, read.recently_quit),
            checksum: None,
        })
    }
}
