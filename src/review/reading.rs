//! A note's label and figures as the page shows them, and the correction that a person's own makes.

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    domain::{Correction, Facts, Label},
    formats::parse_correction,
};

/// The figures are text, as typed, and empty where there is none.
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
}

impl Reading {
    pub fn of(facts: &Facts) -> Self {
        Self {
            label: facts.label,
            never: facts.never,
            recently_quit: facts.recently_quit,
            pack_years: facts.pack_years.map(|it| it.to_string()).unwrap_or_default(),
            quit_date: facts.quit_date.map(|it| it.to_string()).unwrap_or_default(),
        }
    }

    /// Names only the figures that differ, so that a floor, a range or "ten years ago" stays what it is.
    pub fn correcting(&self, read: &Facts) -> Result<Correction, BadReading> {
        let label = self.label;
        let never = label == Label::NonSmoker && self.never;
        let recently_quit = label == Label::CurrentSmoker && self.recently_quit;
        let typed = |name: &str, value: &str, is_wanted: bool| {
            let value = Some(value.trim()).filter(|value| is_wanted && !value.is_empty());
            parse_correction(&json!({name: value}).to_string(), None)
        };
        let has_quit = label == Label::PastSmoker || recently_quit;
        let pack_years =
            typed("pack_years", &self.pack_years.replace(',', "."), label.has_smoked())
                .map_err(|_| BadReading::PackYears)?;
        let quit_date =
            typed("quit_date", &self.quit_date, has_quit).map_err(|_| BadReading::QuitDate)?;
        let quit_date = quit_date.quit_date.filter(|it| has_quit && *it != read.quit_date);
        if quit_date.flatten().zip(read.date()).is_some_and(|(quit, day)| quit.earliest() > day) {
            return Err(BadReading::QuitAfterNote);
        }
        Ok(Correction {
            label: Some(label),
            never: (label == Label::NonSmoker).then_some(never),
            recently_quit: (recently_quit || read.recently_quit).then_some(recently_quit),
            pack_years: pack_years
                .pack_years
                .filter(|it| label.has_smoked() && *it != read.pack_years),
            quit_date,
            agrees: (label, never, recently_quit) == (read.label, read.never, read.recently_quit),
            checksum: None,
        })
    }
}
