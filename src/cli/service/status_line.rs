//! A status in words and colours, for a terminal.

use console::{StyledObject, style};

use crate::{
    cli::readable::{colour, id},
    cohort::words::{quit, total},
    domain::{Label, PatientStatus},
};

pub fn label(label: Label) -> StyledObject<Label> {
    colour(label).apply_to(label)
}

/// "non_smoker → current_smoker", or only the status if it is new or the same.
pub fn change(before: Option<Label>, now: Label) -> String {
    match before.filter(|&before| before != now) {
        Some(before) => format!("{} → {}", label(before), label(now).bold()),
        None => label(now).bold().to_string(),
    }
}

/// "2 current_smoker, 1 past_smoker"
pub fn counts(status: &PatientStatus) -> String {
    let counts = status.counts;
    let counts = [counts.current_smoker, counts.past_smoker, counts.smoker, counts.non_smoker];
    let counted = counts.into_iter().zip(Label::ALL).filter(|(count, _)| *count > 0);
    let parts = Vec::from_iter(counted.map(|(count, label)| format!("{count} {label}")));
    if parts.is_empty() { "no note on smoking".to_owned() } else { parts.join(", ") }
}

/// " · 30 pack-years · quit 2019-06", or as much of it as is known.
pub fn amounts(pack_years: Option<String>, quit: Option<String>) -> String {
    let pack_years = pack_years.map(|amount| format!(" · {amount} pack-years"));
    pack_years.into_iter().chain(quit.map(|when| format!(" · quit {when}"))).collect()
}

/// A history and its counts on one line, after the patient's id. `before`: the last `latest`.
pub fn status(before: Option<Label>, status: &PatientStatus) -> String {
    format!("{}  {}", headline(before, status), style(format!("({})", counts(status))).dim())
}

pub fn headline(before: Option<Label>, status: &PatientStatus) -> String {
    if let Some(survivor) = &status.merged_into {
        return format!("merged into {}", id(survivor.expose()));
    }
    let (history, latest) = (&status.history, status.history.status());
    let by_rule =
        (status.status != latest).then(|| format!(" · {} by the 2009 rule", label(status.status)));
    format!(
        "{}{}{}",
        change(before, latest),
        amounts(total(history), quit(history)),
        by_rule.unwrap_or_default()
    )
}
