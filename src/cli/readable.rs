//! Labels and statuses in words and colours, for a terminal.

use console::{Style, StyledObject, style};
use indicatif::HumanCount;

use crate::{
    cohort::words::{quit, total},
    domain::{Label, PatientStatus},
};

pub fn colour(label: Label) -> Style {
    match label {
        Label::CurrentSmoker => Style::new().red(),
        Label::PastSmoker => Style::new().yellow(),
        Label::Smoker => Style::new().magenta(),
        Label::NonSmoker => Style::new().green(),
        Label::Unknown => Style::new().dim(),
    }
}

pub fn label(label: Label) -> StyledObject<Label> {
    colour(label).apply_to(label)
}

/// An id as text: it can neither move the cursor nor turn the line around.
pub fn id(id: &str) -> String {
    id.escape_debug().to_string()
}

/// "1 note", "2,000 notes"
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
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

#[cfg(test)]
mod tests {
    #[test]
    fn an_id_cannot_control_the_terminal() {
        assert_eq!(super::id("Åsa\u{1b}[2J\u{202e}"), r"Åsa\u{1b}[2J\u{202e}");
    }
}
