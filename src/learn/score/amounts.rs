//! Agreement on pack-years and the year of quitting.

use serde::Serialize;

/// The lowest and highest right value; the same unless the note gives a range.
pub type Bounds = [f64; 2];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Amount {
    PackYears,
    QuitYear,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Within,
    Wrong,
    Missed,
    /// Reported for a row that has none.
    Invented,
}

/// What is scored. A patient's pack-years are an estimate from many notes, and get more room.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    #[default]
    Row,
    Patient,
}

impl Unit {
    pub fn pack_years_tolerance(self) -> f64 {
        match self {
            Self::Row => 0.05,
            Self::Patient => 0.15,
        }
    }
}

impl Amount {
    /// `None` when there is no value and none is reported.
    pub fn judge(self, unit: Unit, gold: Option<Bounds>, reported: Option<f64>) -> Option<Outcome> {
        const ROUNDING: f64 = 1e-9;
        // An abstractor writes 0 for one who never smoked, where a history has no figure.
        let gold = gold.filter(|gold| unit == Unit::Row || reported.is_some() || *gold != [0.0; 2]);
        let tolerance = unit.pack_years_tolerance();
        let Some([low, high]) = gold else { return reported.map(|_| Outcome::Invented) };
        let Some(reported) = reported else { return Some(Outcome::Missed) };
        let (low, high) = match self {
            Self::PackYears => (low * (1.0 - tolerance), high * (1.0 + tolerance)),
            Self::QuitYear => (low - 1.0, high + 1.0),
        };
        let within = (low - ROUNDING..=high + ROUNDING).contains(&reported);
        Some(if within { Outcome::Within } else { Outcome::Wrong })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Agreement {
    /// Rows that have a gold value.
    pub gold: u64,
    pub within: u64,
    /// `within` over `gold`.
    pub share: f64,
    pub wrong: u64,
    pub missed: u64,
    pub invented: u64,
}

impl Agreement {
    pub fn add(&mut self, outcome: Outcome) {
        *match outcome {
            Outcome::Within => &mut self.within,
            Outcome::Wrong => &mut self.wrong,
            Outcome::Missed => &mut self.missed,
            Outcome::Invented => &mut self.invented,
        } += 1;
        self.gold = self.within + self.wrong + self.missed;
        self.share = super::ratio(self.within as f64, self.gold as f64);
    }
}

#[cfg(test)]
mod tests {
    use super::{Amount::*, Outcome::*, *};

    #[test]
    fn judges_within_five_percent_or_one_year() {
        let mut agreement = Agreement::default();
        for (amount, gold, reported, expected) in [
            (PackYears, Some([20.0, 20.0]), Some(21.0), Within),
            (PackYears, Some([20.0, 20.0]), Some(18.9), Wrong),
            (PackYears, Some([30.0, 60.0]), Some(45.0), Within),
            (PackYears, None, Some(5.0), Invented),
            (QuitYear, Some([2005.0, 2005.0]), Some(2004.0), Within),
            (QuitYear, Some([2005.0, 2005.0]), Some(2007.0), Wrong),
            (QuitYear, Some([2005.0, 2005.0]), None, Missed),
        ] {
            assert_eq!(amount.judge(Unit::Row, gold, reported), Some(expected));
            agreement.add(expected);
        }
        assert_eq!((agreement.gold, agreement.share, agreement.invented), (6, 0.5, 1));
        assert_eq!(PackYears.judge(Unit::Row, None, None), None);
        assert_eq!(PackYears.judge(Unit::Patient, Some([20.0; 2]), Some(17.0)), Some(Within));
        assert_eq!(PackYears.judge(Unit::Patient, Some([0.0; 2]), None), None);
    }
}
