//! Reads digits: numbers, fractions, ranges and dates.

use super::{Amount, Calendar, DAYS_PER_YEAR, Value, When, Year};

/// Late years are real: de-identification shifts dates a century or two ahead.
pub(super) const YEARS: std::ops::RangeInclusive<u16> = 1900..=2299;
const LONGEST_NUMERAL: usize = 24;

pub fn read_numeral(numeral: &str) -> Value {
    if numeral.len() > LONGEST_NUMERAL {
        return Value::None;
    }
    let single = || number(numeral).map(|figure| Value::Number(Amount::exactly(figure)));
    // "08.2012" is no decimal.
    let dotted_month =
        || date(numeral).filter(|_| numeral.len() == 7 && numeral.find('.') == Some(2));
    compact_date(numeral)
        .or_else(dotted_month)
        .or_else(single)
        .or_else(|| date(numeral))
        .or_else(|| range(numeral))
        .unwrap_or(Value::None)
}

/// "20190603".
fn compact_date(numeral: &str) -> Option<Value> {
    let digits: u32 = numeral.parse().ok().filter(|_| numeral.len() == 8)?;
    let [year, month, day] =
        [digits / 10_000, digits / 100 % 100, digits % 100].map(|it| it as u16);
    Some(Value::Time(When::On(Calendar::day(year_of(year, 4)?, month, day)?)))
}

fn number(numeral: &str) -> Option<f32> {
    match numeral.split_once('/') {
        Some((top, bottom @ ("2" | "3" | "4"))) if top.len() == 1 && top < bottom => {
            Some(number(top)? / number(bottom)?)
        }
        Some(_) => None,
        None if numeral.contains(',') => numeral.replace(',', ".").parse().ok(),
        None => numeral.parse().ok(),
    }
}

fn range(numeral: &str) -> Option<Value> {
    let (first, second) = numeral.split_once('-')?;
    let low = number(first)?;
    let high = match second.split_once('-') {
        Some((whole, fraction)) => number(whole)? + number(fraction)?,
        None => number(second)?,
    };
    let amount = if high < 1.0 && low >= 1.0 {
        Amount::exactly(low + high) // "1-1/2"
    } else if first.len() == 4 && second.len() == 2 {
        let year = (low / 100.0).floor() * 100.0 + high; // "1975-92"
        Amount::between(low, if year > low { year } else { year + 100.0 })
    } else {
        Amount::between(low, high)
    };
    (amount.low <= amount.high).then_some(Value::Number(amount))
}

fn date(numeral: &str) -> Option<Value> {
    let separator = numeral.chars().find(|c| !c.is_ascii_digit())?;
    let mut fields =
        numeral.split(separator).map(|field| Some((field.parse::<u16>().ok()?, field.len())));
    let (first, second) = (fields.next()??, fields.next()??);
    let calendar = match (first, second, fields.next(), fields.next()) {
        ((year, 4), (month @ 1..=12, 2), None, None) => Calendar::month(year_of(year, 4)?, month),
        ((month @ 1..=12, _), (year, 4), None, None) => Calendar::month(year_of(year, 4)?, month),
        ((count, _), (unit @ (7 | 12 | 52), 1..), None, None) if separator == '/' => {
            let days = if unit == 7 { 1.0 } else { DAYS_PER_YEAR / f32::from(unit) };
            let days = f32::from(count) * days;
            // No date has a 52nd part, nor a month above twelve.
            let is_duration = unit == 52 || count > 12;
            return Some(if is_duration {
                Value::Duration(Amount::exactly(days))
            } else {
                Value::Shorthand(days)
            });
        }
        // Only a number that cannot be a day is taken for a year.
        ((month @ 1..=12, _), (year @ (0..=9 | 32..), 2), None, None) if separator == '/' => {
            Calendar::month(Year::Short(year), month)
        }
        ((year, 4), (month, _), Some(Some((day, _))), None) => {
            Calendar::day(year_of(year, 4)?, month, day)?
        }
        ((a, _), (b, _), Some(Some((year, digits))), None) => {
            let year = year_of(year, digits)?;
            match (Calendar::day(year, b, a), Calendar::day(year, a, b)) {
                (Some(_), Some(_)) if a != b && separator != '.' => {
                    Calendar::months(year, a.min(b), a.max(b))
                }
                (day_first, month_first) => day_first.or(month_first)?,
            }
        }
        _ => return None,
    };
    Some(Value::Time(When::On(calendar)))
}

fn year_of(year: u16, digits: usize) -> Option<Year> {
    match digits {
        2 => Some(Year::Short(year)),
        _ => YEARS.contains(&year).then_some(Year::Full(year)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_fractions_and_ranges() {
        for (numeral, low, high) in [
            ("1,5", 1.5, 1.5),
            ("3/4", 0.75, 0.75),
            ("2-1/2", 2.5, 2.5),
            ("1/2-1", 0.5, 1.0),
            ("1975-92", 1975.0, 1992.0),
        ] {
            assert_eq!(
                read_numeral(numeral),
                Value::Number(Amount::between(low, high)),
                "{numeral}"
            );
        }
    }

    #[test]
    fn a_date_is_no_more_precise_than_its_spelling_allows() {
        for (numeral, expected) in [
            ("2019-06-03", "2019-06-03"),
            ("6/23/2019", "2019-06-23"),
            ("23/6/19", "2019-06-23"),
            ("03.06.2019", "2019-06-03"),
            ("03/06/2019", "2019"),
            ("6/2019", "2019-06"),
            ("6/94", "1994-06"),
        ] {
            let Value::Time(when) = read_numeral(numeral) else { panic!("{numeral}") };
            assert_eq!(when.date("2024-01-10".parse().ok()).unwrap().to_string(), expected);
        }
    }
}
