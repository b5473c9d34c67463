//! What one note says, as a patient's history needs it. The ledger stores these types as they
//! are, so a change to them is a new format.

use chrono::{Datelike, NaiveDate};
use serde::{Deserialize, Serialize};

use super::{DocumentLabel, Label, PartialDate};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    /// Days of the common era: a page is rewritten often, and formatting dates would dominate.
    pub day: Option<i32>,
    pub label: Label,
    pub never: bool,
    pub recently_quit: bool,
    pub pack_years: Option<f64>,
    pub pack_years_at_least: bool,
    pub quit_date: Option<PartialDate>,
    /// None for a note that gives none, or that format 1 stored.
    pub details: Option<Box<Details>>,
}

/// The parts of a history that a note gives beside its label.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Details {
    /// Now, or before the quit.
    pub packs_a_day: Option<f32>,
    /// The rate follows a change, and so says nothing of earlier years.
    pub is_new_rate: bool,
    pub years_smoked: Option<f32>,
    pub pack_years_range: Option<[f64; 2]>,
    /// The note gives a rate and a time, and not the total itself.
    pub is_total_computed: bool,
    pub started: Option<Time>,
    /// Also beside a statement that the patient smokes, which may have been copied forward.
    pub quit: Option<Time>,
    /// The note does not say that `quit` is of smoking.
    pub is_quit_unnamed: bool,
    /// The kinds of event that the quit is said to go with, where it has no time of its own.
    pub quit_occasions: Vec<u16>,
    /// Also in a note that says nothing on smoking.
    pub occasions: Vec<Occasion>,
    /// It tells of the act of quitting, and not only of a former smoker.
    pub reports_quit: bool,
    pub reports_relapse: bool,
    pub relapsed: Option<Time>,
    /// Smoking is only named, as in a list of problems or risks.
    pub is_only_named: bool,
    /// The patient's age in years.
    pub age: Option<f32>,
    /// Cigars or a pipe, with cigarettes denied for life.
    pub never_cigarettes: bool,
    /// It says that an earlier entry was wrong.
    pub corrects_record: bool,
    /// It marks its statement as copied from an older record.
    pub is_marked_as_copy: bool,
    /// A person's reading has replaced the classifier's.
    pub is_corrected: bool,
    /// A person has given the figures, or let them stand in a correction.
    pub has_checked_figures: bool,
    /// A checksum of each deciding sentence, to know a copy. It is too short to give the words back.
    pub wording: Vec<u16>,
    /// A deciding sentence is too long to have been written twice by chance.
    pub is_distinctive: bool,
    /// The first deciding sentence, in code points.
    pub evidence: Option<(u32, u32)>,
}

/// An event of a kind that the lexicon lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Occasion {
    pub kind: u16,
    pub date: PartialDate,
    /// Otherwise the note only mentions it, and `date` is the note's.
    pub is_dated: bool,
}

/// A point in time, in the way that the note gave it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Time {
    On(PartialDate),
    /// No later than this, and most likely then.
    By(PartialDate),
    AtAge(f32),
    /// Days before the note.
    Ago(u32),
    /// "Over 20 years ago", "5 to 10 years ago": the fewest days before the note, and the most.
    AgoBetween(u32, Option<u32>),
}

impl Facts {
    pub fn new(label: &DocumentLabel, details: Option<Box<Details>>) -> Self {
        Self {
            day: label.date.map(|date| date.num_days_from_ce()),
            label: label.label,
            never: label.never,
            recently_quit: label.recently_quit,
            pack_years: label.pack_years,
            pack_years_at_least: label.pack_years_at_least,
            quit_date: label.quit_date,
            details,
        }
    }

    pub fn date(&self) -> Option<NaiveDate> {
        self.day.and_then(NaiveDate::from_num_days_from_ce_opt)
    }

    /// The label if any quit counts as past, however recent.
    pub fn label_that_day(&self) -> Label {
        if self.recently_quit { Label::PastSmoker } else { self.label }
    }

    /// It says something on smoking, or tells of an event or a quit.
    pub fn bears_on_history(&self) -> bool {
        self.label != Label::Unknown || self.details.is_some()
    }

    /// Empty ones where there are none.
    pub fn details(&self) -> &Details {
        static NONE: std::sync::LazyLock<Details> = std::sync::LazyLock::new(Details::default);
        self.details.as_deref().unwrap_or(&NONE)
    }

    /// Of a note that says nothing, on the same day.
    pub fn blank(&self) -> Self {
        Self { day: self.day, ..Self::default() }
    }
}
