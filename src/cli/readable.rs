//! Labels and statuses in words and colours, for a terminal.

use console::{Style, StyledObject, style};

use crate::domain::{Label, PartialDate, PatientStatus};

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

/// "30", or "30+" for a floor.
pub fn pack_years(figure: Option<f64>, at_least: bool) -> Option<String> {
    figure.map(|figure| format!("{figure}{}", if at_least { "+" } else { "" }))
}

/// " · 30 pack-years · quit 2019-06", or as much of it as is known.
pub fn amounts(pack_years: Option<String>, quit_date: Option<PartialDate>) -> String {
    let pack_years = pack_years.map(|amount| format!(" · {amount} pack-years"));
    pack_years.into_iter().chain(quit_date.map(|date| format!(" · quit {date}"))).collect()
}

/// A status and its counts on one line, after the patient's id.
pub fn status(before: Option<Label>, status: &PatientStatus) -> String {
    format!("{}  {}", headline(before, status), style(format!("({})", counts(status))).dim())
}

pub fn headline(before: Option<Label>, status: &PatientStatus) -> String {
    let latest = status.latest.as_ref().filter(|latest| latest.status != status.status);
    let latest = latest.map(|latest| format!(" · latest {}", label(latest.status)));
    format!(
        "{}{}{}",
        change(before, status.status),
        latest.unwrap_or_default(),
        amounts(pack_years(status.pack_years, status.pack_years_at_least), status.quit_date)
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_id_cannot_control_the_terminal() {
        assert_eq!(super::id("Åsa\u{1b}[2J\u{202e}"), r"Åsa\u{1b}[2J\u{202e}");
    }
}
