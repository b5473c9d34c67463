//! All that was sent about one note under one patient id.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::{
    Filing, Filings,
    corrections::{Corrections, Sending, SentCorrection},
};
use crate::domain::{Correction, Facts};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Dossier {
    pub(super) filings: Filings,
    /// None until there is more than one message, as for most notes there never is.
    pub(super) corrections: Option<Box<Corrections>>,
}

impl Dossier {
    /// Adds a message, and tells whether anything changed.
    pub fn file(&mut self, filing: Filing) -> bool {
        if self.is_empty() {
            self.filings.add(filing);
            return true;
        }
        let before = self.clone();
        let is_only_a_repeat = self.corrections.is_none()
            && self
                .filings
                .all()
                .iter()
                .all(|it| (it.kind, it.origin.sent()) == (filing.kind, filing.origin.sent()));
        if !is_only_a_repeat {
            let corrections = self.corrections();
            Sending::of(&filing).into_iter().for_each(|sending| corrections.hear_of(sending));
        }
        self.filings.add(filing);
        self.drop_lapsed();
        *self != before
    }

    /// Adds a correction, and tells whether anything changed.
    pub fn correct(&mut self, correction: SentCorrection) -> bool {
        let before = self.corrections.clone();
        self.corrections().add(correction, None);
        self.drop_lapsed();
        self.corrections != before
    }

    pub(super) fn corrections(&mut self) -> &mut Corrections {
        self.corrections.get_or_insert_with(|| {
            let mut corrections = Box::<Corrections>::default();
            self.filings
                .all()
                .iter()
                .filter_map(Sending::of)
                .for_each(|it| corrections.hear_of(it));
            corrections
        })
    }

    fn drop_lapsed(&mut self) {
        self.corrections.iter_mut().for_each(|it| it.drop_lapsed(self.filings.all()));
    }

    pub fn is_empty(&self) -> bool {
        self.filings.all().is_empty() && self.corrections.is_none()
    }

    pub fn filings(&self) -> &Filings {
        &self.filings
    }

    /// The last time that the note's text was sent under this id.
    pub(super) fn last_sending(&self) -> Option<Sending> {
        match &self.corrections {
            Some(corrections) => corrections.sendings.last().copied(),
            None => self.filings.all().iter().filter_map(Sending::of).max(),
        }
    }

    /// The person's reading that applies to the text in force.
    pub(super) fn correction(&self) -> Option<Correction> {
        let correction = self.corrections.as_ref()?.of(self.filings.in_force()?);
        correction.filter(|it| !it.is_withdrawal())
    }

    /// What the note counts as: its newest label, with a person's correction.
    pub fn facts(&self) -> Option<Cow<'_, Facts>> {
        Some(corrected(
            &self.filings.newest_label(self.filings.in_force()?).facts,
            self.correction(),
        ))
    }
}

pub(super) fn corrected(read: &Facts, correction: Option<Correction>) -> Cow<'_, Facts> {
    correction.map_or(Cow::Borrowed(read), |it| Cow::Owned(it.applied_to(read)))
}
