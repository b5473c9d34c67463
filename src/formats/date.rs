//! The date column, in the spellings that databases and spreadsheets write.

use std::{ops::RangeInclusive, sync::LazyLock};

use chrono::{DateTime, Datelike, Month, NaiveDate};
use regex::Regex;

use super::Rejection;

/// Leaves out placeholders such as 0001 and 9999, but not the shifted years of MIMIC.
const YEARS: RangeInclusive<i32> = 1850..=2299;

/// A note's two-digit year is the last such year up to this one, as in POSIX.
const LAST_SHORT_YEAR: i32 = 2068;

/// Days from a spreadsheet's day zero to 1970-01-01.
const SPREADSHEET_EPOCH_DAYS: f64 = 25_569.0;

/// How to read dates that do not speak for themselves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum DateFormat {
    Dmy,
    Mdy,
    Ymd,
    Excel,
    UnixDays,
    UnixSeconds,
    UnixMillis,
    UnixMicros,
}

/// The day as written: a time and zone after it are dropped, so the date stays local.
pub fn parse_date(typed: &str, format: Option<DateFormat>) -> Result<NaiveDate, Rejection> {
    parse_date_up_to(typed, format, LAST_SHORT_YEAR)
}

pub(super) fn parse_date_up_to(
    typed: &str,
    format: Option<DateFormat>,
    last_short_year: i32,
) -> Result<NaiveDate, Rejection> {
    let typed = typed.trim();
    let date = match typed.parse::<NaiveDate>() {
        Ok(date) if date.year() >= 100 => date,
        _ => match typed.parse::<f64>() {
            Ok(number) if number.is_finite() => from_number(typed, number, format)?,
            _ => compact(typed).map_or_else(|| spelled(typed, format, last_short_year), Ok)?,
        },
    };
    YEARS.contains(&date.year()).then_some(date).ok_or(Rejection::InvalidDate)
}

/// A connector's bare number as a day. No two units give a day from 1973 on for the same number.
pub(super) fn day_by_size(typed: &str) -> Option<NaiveDate> {
    let ticks = typed.parse().ok().filter(|_| compact(typed).is_none())?;
    // Four digits may be a year, and a count of days after 2049 a spreadsheet's serial number.
    let is_days = (1_000..1_850).contains(&ticks) || (2_300..29_220).contains(&ticks);
    let units = [MILLIS_A_DAY, MICROS_A_DAY, NANOS_A_DAY].into_iter().chain(is_days.then_some(1));
    units
        .filter_map(|per_day| day_of_ticks(ticks, per_day))
        .find(|day| (1973..=*YEARS.end()).contains(&day.year()))
}

/// The UTC day of a count since 1970.
pub(super) fn day_of_ticks(ticks: i64, per_day: i64) -> Option<NaiveDate> {
    NaiveDate::from_epoch_days(ticks.div_euclid(per_day).try_into().ok()?)
}

pub(super) const MILLIS_A_DAY: i64 = 86_400_000;
pub(super) const MICROS_A_DAY: i64 = MILLIS_A_DAY * 1_000;
pub(super) const NANOS_A_DAY: i64 = MICROS_A_DAY * 1_000;

fn from_number(
    typed: &str,
    number: f64,
    format: Option<DateFormat>,
) -> Result<NaiveDate, Rejection> {
    let seconds = match format {
        Some(DateFormat::Excel) => (number - SPREADSHEET_EPOCH_DAYS) * 86_400.0,
        Some(DateFormat::UnixDays) => number * 86_400.0,
        Some(DateFormat::UnixSeconds) => number,
        Some(DateFormat::UnixMillis) => number / 1e3,
        Some(DateFormat::UnixMicros) => number / 1e6,
        _ if matches!(typed.len(), 4 | 8) && !typed.contains('.') => {
            return compact(typed).ok_or(Rejection::InvalidDate);
        }
        _ => return compact(typed).ok_or(Rejection::NumericDate),
    };
    let time = DateTime::from_timestamp(seconds.floor() as i64, 0);
    time.map(|time| time.date_naive()).ok_or(Rejection::DateAgainstFormat)
}

/// `YYYYMMDD`, and the timestamps of HL7 v2 and basic ISO 8601 that start so.
fn compact(typed: &str) -> Option<NaiveDate> {
    let digits = typed.bytes().take_while(u8::is_ascii_digit).count();
    let day = typed.get(..8).filter(|_| matches!(digits, 8 | 12 | 14))?;
    NaiveDate::parse_from_str(day, "%Y%m%d").ok().filter(|date| YEARS.contains(&date.year()))
}

static SPELLED: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?xi-u) ^
        (?: (?:mon|tue|wed|thu|fri|sat|sun)[a-z]* [.,\s]+ )?
        (\d{1,4}|[a-z]{3,9}) (?:st|nd|rd|th)? [-/.,\s]+
        (\d{1,2}|[a-z]{3,9}) (?:st|nd|rd|th)? [-/.,\s]+
        (\d{1,4})
        (?: [T,\s]+ (?:at\s)? \d\d? (?:[:.]?\d\d){0,2} (?:[.,:]\d+)? \s* (?:[ap]m)? \s* [a-z]{0,5} )?
        \s* Z? (?: [+-]\d\d (?::?\d\d)? )? (?: \[ [a-z_/]+ \] )? $";
    Regex::new(pattern).expect("the pattern is valid")
});

fn spelled(
    typed: &str,
    format: Option<DateFormat>,
    last_short_year: i32,
) -> Result<NaiveDate, Rejection> {
    // SAS writes 31JAN2024, and a time after a colon.
    if let Ok((date, rest)) = NaiveDate::parse_and_remainder(typed, "%d%b%Y")
        && date.year() >= *YEARS.start()
        && (rest.is_empty() || rest.starts_with(':'))
    {
        return Ok(date);
    }
    let typed = typed.replace(char::is_whitespace, " ");
    let (_, [a, b, c]) = SPELLED.captures(&typed).ok_or(Rejection::InvalidDate)?.extract();
    let day_of = |year: &str, month: &str, day: &str| {
        let year = match (year.len(), year.parse::<i32>().ok()?) {
            (4, year) => year,
            (2, short) => last_short_year - (last_short_year - short).rem_euclid(100),
            _ => return None,
        };
        NaiveDate::from_ymd_opt(year, month_number(month)?, day.parse().ok()?)
    };
    let is_word = |part: &str| part.starts_with(char::is_alphabetic);
    match format {
        _ if is_word(a) => day_of(c, a, b),
        _ if a.len() == 4 => day_of(a, b, c),
        Some(DateFormat::Ymd) if c.len() < 4 => day_of(a, b, c),
        _ if is_word(b) => day_of(c, b, a),
        Some(DateFormat::Dmy) => return day_of(c, b, a).ok_or(Rejection::DateAgainstFormat),
        Some(DateFormat::Mdy) => return day_of(c, a, b).ok_or(Rejection::DateAgainstFormat),
        _ => {
            let mut readings =
                [day_of(c, b, a), day_of(c, a, b), day_of(a, b, c)].into_iter().flatten();
            let first = readings.next();
            if readings.any(|other| Some(other) != first) {
                return Err(Rejection::AmbiguousDate);
            }
            first
        }
    }
    .ok_or(Rejection::InvalidDate)
}

fn month_number(month: &str) -> Option<u32> {
    let name = if month.eq_ignore_ascii_case("sept") { "sep" } else { month };
    month.parse().ok().or_else(|| Some(name.parse::<Month>().ok()?.number_from_month()))
}

#[cfg(test)]
mod tests {
    use super::{DateFormat::*, *};

    #[test]
    fn usual_spellings_give_the_day_as_written() {
        for typed in [
            "2024-01-31",
            " 2024-1-31 ",
            "2024-01-31T23:59:59-08:00",
            "2024-01-31T00:10:00.123456Z",
            "2024-01-31T00:10+01:00[Europe/Stockholm]",
            "2024-01-31 23:59:59.000 +0100",
            "2024-01-31 08:00:00 UTC",
            "2024/01/31",
            "20240131",
            "20240131235959",
            "202401312359-0500",
            "20240131T235959Z",
            "31/01/2024",
            "1/31/2024 11:05 PM",
            "1/31/24",
            "31.01.2024 23.59",
            "31 Jan 2024",
            "31\u{a0}January\u{a0}2024",
            "31-JAN-24",
            "31JAN2024:10:00:00",
            "Wednesday, January 31st, 2024",
            "Jan 31 2024 10:00AM",
        ] {
            assert_eq!(
                parse_date(typed, None).map(|d| d.to_string()),
                Ok("2024-01-31".into()),
                "{typed}"
            );
        }
    }

    #[test]
    fn the_format_settles_what_is_otherwise_refused() {
        for (typed, refusal, format) in [
            ("01/02/2024", Rejection::AmbiguousDate, Dmy),
            ("2/1/24", Rejection::AmbiguousDate, Mdy),
            ("24-02-01", Rejection::AmbiguousDate, Ymd),
            ("45323.75", Rejection::NumericDate, Excel),
            ("19754", Rejection::NumericDate, UnixDays),
            ("1706745600", Rejection::NumericDate, UnixSeconds),
            ("1706745600000", Rejection::NumericDate, UnixMillis),
            ("1706745600000000", Rejection::NumericDate, UnixMicros),
        ] {
            assert_eq!(parse_date(typed, None), Err(refusal), "{typed}");
            assert_eq!(parse_date(typed, Some(format)).unwrap().to_string(), "2024-02-01");
        }
        assert_eq!(parse_date("31/01/2024", Some(Mdy)), Err(Rejection::DateAgainstFormat));
    }

    #[test]
    fn impossible_partial_and_placeholder_dates_are_refused() {
        for typed in [
            "2023-02-29",
            "2024-03",
            "2024",
            "9999-12-31",
            "0001-01-01",
            "soon",
            "Jan 31 10:00 2024",
        ] {
            assert_eq!(parse_date(typed, None), Err(Rejection::InvalidDate), "{typed}");
        }
    }
}
