//! Figures and dates in words.

use crate::domain::{Facts, History, QuitRange};

/// "30", "30+" for a floor, or "10 to 25".
pub fn pack_years(figure: Option<f64>, at_least: bool, range: Option<[f64; 2]>) -> Option<String> {
    let amount =
        range.map(|[low, high]| format!("{low} to {high}")).or(figure.map(|it| it.to_string()))?;
    Some(if at_least { amount + "+" } else { amount })
}

pub fn total(history: &History) -> Option<String> {
    pack_years(history.pack_years, history.pack_years_at_least, history.pack_years_range)
}

/// "2019-06" or, with no date, "by 2021-02-18" and its like.
pub fn quit(history: &History) -> Option<String> {
    history.quit_date.map(|date| date.to_string()).or(history.quit_range.and_then(quit_range))
}

pub fn quit_range(QuitRange { earliest, latest }: QuitRange) -> Option<String> {
    match (earliest, latest) {
        (Some(from), Some(to)) => Some(format!("between {from} and {to}")),
        (from, to) => to.map(|day| format!("by {day}")).or(from.map(|day| format!("after {day}"))),
    }
}

/// What a note gives beside its label, such as "30 pack-years" and "quit 2019".
pub fn particulars(facts: &Facts) -> Vec<String> {
    let details = facts.details();
    let amount = pack_years(facts.pack_years, facts.pack_years_at_least, details.pack_years_range);
    let parts = [
        amount.map(|amount| format!("{amount} pack-years")),
        facts.quit_date.map(|date| format!("quit {date}")),
        details.packs_a_day.map(|packs| format!("{} ppd", (packs * 100.0).round() / 100.0)),
        details.reports_relapse.then(|| "relapse".to_owned()),
        details.has_checked_figures.then(|| "corrected".to_owned()),
    ];
    parts.into_iter().flatten().collect()
}
