//! A point in time as a note gives it, and what follows from it given the note's date.

use chrono::{Datelike, Days, NaiveDate};

use super::{Amount, Bound, DAYS_PER_YEAR};
use crate::domain::PartialDate;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum When {
    /// Days before the note.
    Ago(Amount),
    On(Calendar),
    /// The patient's age in years.
    AtAge(f32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Calendar {
    year: Year,
    /// The first and last month that it may be.
    months: (u8, u8),
    day: Option<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Year {
    Full(u16),
    Short(u16),
    /// Years before the note's.
    Back(u16),
    /// The last time that the month came round.
    Unstated,
}

/// With no note date, a two-digit year is read as no later than this.
const PIVOT_YEAR: i32 = 2039;
/// "5 to 10 years ago" gives no year.
const WIDEST_RANGE_DAYS: f32 = 2.5 * DAYS_PER_YEAR;
const DAYS_PER_MONTH: f32 = DAYS_PER_YEAR / 12.0;

impl Calendar {
    pub(super) fn months(year: Year, first: u16, last: u16) -> Self {
        Self { year, months: (first.clamp(1, 12) as u8, last.clamp(1, 12) as u8), day: None }
    }

    pub(super) fn year(year: Year) -> Self {
        Self::months(year, 1, 12)
    }

    pub(super) fn month(year: Year, month: u16) -> Self {
        Self::months(year, month, month)
    }

    pub(super) fn day(year: Year, month: u16, day: u16) -> Option<Self> {
        let valid = (1..=12).contains(&month) && (1..=31).contains(&day);
        valid.then_some(Self { day: Some(day as u8), ..Self::month(year, month) })
    }

    fn full_year(self, noted: Option<NaiveDate>) -> Option<i32> {
        Some(match self.year {
            Year::Full(year) => year.into(),
            Year::Short(year) => {
                // A planned quit may lie in the year after the note.
                let latest = noted.map_or(PIVOT_YEAR, |date| date.year() + 1);
                latest - (latest - i32::from(year)).rem_euclid(100)
            }
            Year::Back(years) => noted?.year() - i32::from(years),
            Year::Unstated => noted?.year() - i32::from(u32::from(self.months.0) > noted?.month()),
        })
    }

    fn earliest(self, noted: Option<NaiveDate>) -> Option<NaiveDate> {
        let first = NaiveDate::from_ymd_opt(self.full_year(noted)?, self.months.0.into(), 1)?;
        first.checked_add_days(Days::new(u64::from(self.day.unwrap_or(1)) - 1))
    }
}

impl When {
    pub fn in_year(year: u16) -> Self {
        Self::On(Calendar::year(Year::Full(year)))
    }

    /// This time moved by `days`, which are negative for an earlier one.
    pub fn shifted(self, days: f32) -> Option<Self> {
        let years = (days / DAYS_PER_YEAR).round() as i16;
        Some(match self {
            Self::Ago(ago) => Self::Ago(Some(ago.plus(-days)).filter(|it| it.low >= 0.0)?),
            Self::AtAge(age) => Self::AtAge(age + f32::from(years)),
            Self::On(_) if years == 0 => self,
            Self::On(calendar) => Self::On(Calendar::year(match calendar.year {
                Year::Full(year) => Year::Full(year.checked_add_signed(years)?),
                Year::Short(year) => Year::Short((year + 100).checked_add_signed(years)? % 100),
                Year::Back(_) | Year::Unstated => return None,
            })),
        })
    }

    /// "Recently" and "in May" place something only loosely.
    pub fn is_loose(self) -> bool {
        matches!(
            self,
            Self::Ago(Amount { bound: Bound::Vague, .. })
                | Self::On(Calendar { year: Year::Unstated, .. })
        )
    }

    /// Whether it is written as a day, though "03/06/2019" leaves the month open.
    pub fn is_a_day(self) -> bool {
        let Self::On(Calendar { months: (first, last), day, .. }) = self else { return false };
        day.is_some() || (first != last && (first, last) != (1, 12)) || self.is_loose()
    }

    /// Whether it is a date that is written with more than its year.
    pub fn has_month(self) -> bool {
        matches!(self, Self::On(Calendar { months, .. }) if months != (1, 12)) && !self.is_loose()
    }

    /// The date, no more precise than the note. An age alone gives none.
    pub fn date(self, noted: Option<NaiveDate>) -> Option<PartialDate> {
        match self {
            Self::AtAge(_) => None,
            Self::On(calendar) => {
                let year = calendar.full_year(noted)?;
                let (month, last_month) = calendar.months;
                match calendar.day {
                    Some(day) => PartialDate::of_day(year, month.into(), day.into()),
                    None if month == last_month => PartialDate::of_month(year, month.into()),
                    None => PartialDate::of_year(year),
                }
            }
            Self::Ago(days) => {
                let back = |days: f32| noted?.checked_sub_days(Days::new(days.round() as u64));
                let (first, last, middle) =
                    (back(days.high)?, back(days.low)?, back((days.low + days.high) / 2.0)?);
                match days.bound {
                    Bound::AtLeast => None,
                    Bound::Exact if days.high - days.low > WIDEST_RANGE_DAYS => None,
                    Bound::Vague | Bound::AtMost => PartialDate::of_year(first.year())
                        .filter(|_| first.year() == noted.unwrap_or(last).year()),
                    Bound::Exact
                        if days.high >= DAYS_PER_YEAR || days.high - days.low > DAYS_PER_MONTH =>
                    {
                        PartialDate::of_year(middle.year())
                    }
                    Bound::Exact if days.high >= 7.0 || first != last => {
                        PartialDate::of_month(middle.year(), middle.month())
                    }
                    Bound::Exact => {
                        PartialDate::of_day(middle.year(), middle.month(), middle.day())
                    }
                }
            }
        }
    }

    /// The most months before the note that this may lie; negative after it.
    pub fn months_ago_at_most(self, noted: Option<NaiveDate>, age: Option<f32>) -> Option<f32> {
        // Just under the figure, so that "less than a year" is within twelve months.
        const JUST: f32 = 0.1;
        match (self, noted) {
            (Self::Ago(days), _) => match days.bound {
                Bound::AtLeast => None,
                Bound::AtMost | Bound::Vague => Some((days.high / DAYS_PER_MONTH - JUST).max(0.0)),
                Bound::Exact => Some(days.high / DAYS_PER_MONTH + JUST / 10.0),
            },
            (Self::AtAge(then), _) => {
                Some((age? - then + 1.0) * 12.0 - JUST).filter(|months| *months > 0.0)
            }
            (Self::On(calendar), Some(noted)) => {
                let earliest = calendar.earliest(Some(noted))?;
                let months = (noted.year() - earliest.year()) * 12 + noted.month() as i32
                    - earliest.month() as i32;
                Some(months as f32 + (noted.day() as f32 - earliest.day() as f32) / 31.0)
            }
            (Self::On(Calendar { year: Year::Unstated | Year::Back(0), .. }), None) => {
                Some(12.0 - JUST)
            }
            (Self::On(_), None) => None,
        }
    }

    /// The years from this to `later`, where the note says enough to tell.
    pub fn years_until(
        self,
        later: Self,
        noted: Option<NaiveDate>,
        age: Option<f32>,
    ) -> Option<f32> {
        let years_ago = |when: Self| match when {
            Self::Ago(days) => Some(days.figure()? / DAYS_PER_YEAR),
            Self::AtAge(then) => Some(age? - then),
            Self::On(calendar) => Some((noted?.year() - calendar.full_year(noted)?) as f32),
        };
        let years = match (self, later) {
            (Self::AtAge(first), Self::AtAge(last)) => last - first,
            (Self::On(first), Self::On(last)) => {
                (last.full_year(noted)? - first.full_year(noted)?) as f32
            }
            _ => years_ago(self)? - years_ago(later)?,
        };
        (years > 0.0).then_some(years)
    }
}
