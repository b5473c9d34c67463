//! A person's reading of a note.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Details, Facts, Label, PartialDate, Time, is_false};

/// What is left out stays as the classifier read it, so an empty correction withdraws an earlier one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct Correction {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<Label>,
    /// For a `non_smoker`, whether the note says that the patient has never smoked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub never: Option<bool>,
    /// For a `current_smoker`, whether the label is only due to a quit within `--quit-months`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recently_quit: Option<bool>,
    /// A null removes the figure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pack_years: Option<Option<f64>>,
    /// A null removes the date.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quit_date: Option<Option<PartialDate>>,
    /// The person accepted the classifier's label, which so gains no weight in the history.
    #[serde(default, skip_serializing_if = "is_false")]
    pub agrees: bool,
    /// The CRC-32 of the text that was read, trimmed. The correction applies to no other text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checksum: Option<u32>,
}

/// A correction as the ledger stores it, with every field present.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Correction")]
pub struct StoredCorrection {
    label: Option<Label>,
    never: Option<bool>,
    recently_quit: Option<bool>,
    pack_years: Option<Option<f64>>,
    quit_date: Option<Option<PartialDate>>,
    agrees: bool,
    checksum: Option<u32>,
}

impl Correction {
    pub fn is_withdrawal(self) -> bool {
        Self { agrees: false, checksum: None, ..self } == Self::default()
    }

    pub fn applied_to(self, read: &Facts) -> Facts {
        let label = self.label.unwrap_or(read.label);
        let never = label == Label::NonSmoker && self.never.unwrap_or(read.never);
        let recently_quit =
            label == Label::CurrentSmoker && self.recently_quit.unwrap_or(read.recently_quit);
        let keeps_label = (label, recently_quit) == (read.label, read.recently_quit)
            && (self.agrees || self.label.is_none());
        let gives_figures = self.pack_years.is_some() || self.quit_date.is_some();
        let only_agrees = self.agrees && keeps_label && never == read.never && !gives_figures;
        if self.is_withdrawal() || only_agrees {
            return read.clone();
        }
        let mut facts =
            if keeps_label { read.clone() } else { relabelled(read, label, recently_quit) };
        facts.never = never;
        let mut details = Details {
            is_corrected: !self.agrees,
            has_checked_figures: gives_figures || !self.agrees,
            is_only_named: facts.details().is_only_named && self.agrees && !gives_figures,
            is_quit_unnamed: false,
            ..facts.details().clone()
        };
        if let Some(figure) = self.pack_years {
            (facts.pack_years, facts.pack_years_at_least) = (figure, false);
            (details.pack_years_range, details.is_total_computed) = (None, false);
            // The history would work the old total out again from its parts.
            (details.years_smoked, details.started) = (None, None);
        }
        if let Some(date) = self.quit_date {
            (facts.quit_date, details.quit) = (date, date.map(Time::On));
            details.quit_occasions.clear();
        }
        Facts { details: Some(Box::new(details)), ..facts }
    }
}

/// Keeps of the classifier's figures only those that can go with `label`.
fn relabelled(read: &Facts, label: Label, recently_quit: bool) -> Facts {
    let mut details = read.details().clone();
    if !label.has_smoked() {
        let details = Details {
            evidence: details.evidence,
            occasions: details.occasions,
            ..Details::default()
        };
        return Facts { label, details: Some(Box::new(details)), ..read.blank() };
    }
    let has_quit = label == Label::PastSmoker || recently_quit;
    details.quit = details.quit.filter(|_| has_quit);
    let (quit_date, details) = (read.quit_date.filter(|_| has_quit), Some(Box::new(details)));
    Facts { label, recently_quit, quit_date, details, ..*read }
}
