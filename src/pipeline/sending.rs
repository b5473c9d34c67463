//! When a message was sent, given that its producer's clock may be wrong.

use std::time::Duration;

use chrono::{DateTime, Days, NaiveDate};

/// A message stamped further ahead of our own clock than this has a false timestamp.
const CLOCK_TOLERANCE_MS: i64 = 60_000;
/// How long a message may be on the broker before a waiting consumer has it.
const FETCH_DELAY: Duration = Duration::from_millis(250);
/// A timestamp in 1970 is a missing one, or counts seconds.
const FIRST_REAL_TIMESTAMP: i64 = 365 * 86_400_000;
/// Room for time zones, and for a note that is written ahead of its visit.
pub const MOST_DAYS_AHEAD: u64 = 31;

pub fn is_false(timestamp: i64, now: i64) -> bool {
    timestamp > now + CLOCK_TOLERANCE_MS
}

/// A time before which nothing was sent that is now read from a partition that was empty `since` ago.
pub fn not_before(now: i64, since: Duration) -> i64 {
    now - (since + FETCH_DELAY).as_millis() as i64
}

/// The last day that a note in a message can be dated.
pub fn latest_date(timestamp: i64, now: i64) -> NaiveDate {
    let sent = if timestamp < FIRST_REAL_TIMESTAMP { now } else { timestamp.min(now) };
    let day = DateTime::from_timestamp_millis(sent).unwrap_or_default().date_naive();
    day + Days::new(MOST_DAYS_AHEAD)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_note_may_be_dated_a_month_past_its_message_or_else_past_today() {
        let (march_2020, march_2024) = (1_583_020_800_000, 1_709_251_200_000);
        for (timestamp, expected) in [
            (march_2020, "2020-04-01"),
            (i64::MAX, "2024-04-01"),
            (march_2020 / 1000, "2024-04-01"),
            (-1, "2024-04-01"),
        ] {
            assert_eq!(latest_date(timestamp, march_2024).to_string(), expected);
        }
    }
}
