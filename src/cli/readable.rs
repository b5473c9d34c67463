//! Labels, ids and counts, for a terminal.

use console::Style;
use indicatif::HumanCount;

use crate::domain::Label;

pub fn colour(label: Label) -> Style {
    match label {
        Label::CurrentSmoker => Style::new().red(),
        Label::PastSmoker => Style::new().yellow(),
        Label::Smoker => Style::new().magenta(),
        Label::NonSmoker => Style::new().green(),
        Label::Unknown => Style::new().dim(),
    }
}

/// An id as text: it can neither move the cursor nor turn the line around.
pub fn id(id: &str) -> String {
    id.escape_debug().to_string()
}

/// "1 note", "2,000 notes"
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_id_cannot_control_the_terminal() {
        assert_eq!(super::id("Åsa\u{1b}[2J\u{202e}"), r"Åsa\u{1b}[2J\u{202e}");
    }
}
