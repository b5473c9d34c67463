//! Reads the value of `correction`.

use serde_json::{Map, Value};

use super::names::same_name;
use crate::{
    domain::{Correction, Label, PartialDate},
    formats::{DateFormat, Rejection, parse_date},
};

const MOST_PACK_YEARS: f64 = 400.0;

const NOT_AN_OBJECT: Rejection = Rejection::Invalid {
    field: "correction",
    expected: "an object with any of label, never, recently_quit, pack_years, quit_date, agrees and checksum, and nothing else",
};

pub fn parse(json: &str, dates: Option<DateFormat>) -> Result<Correction, Rejection> {
    let members: Map<String, Value> = serde_json::from_str(json).map_err(|_| NOT_AN_OBJECT)?;
    let mut correction = Correction::default();
    for (name, value) in &members {
        let given = Some(value).filter(|value| !value.is_null());
        if same_name(name, "label") {
            correction.label = given.map(label).transpose()?;
        } else if same_name(name, "never") {
            correction.never = flag(given, "correction.never")?;
        } else if same_name(name, "recently_quit") {
            correction.recently_quit = flag(given, "correction.recently_quit")?;
        } else if same_name(name, "agrees") {
            correction.agrees = flag(given, "correction.agrees")? == Some(true);
        } else if same_name(name, "checksum") {
            correction.checksum = given.map(checksum).transpose()?;
        } else if same_name(name, "pack_years") {
            correction.pack_years = Some(given.map(pack_years).transpose()?);
        } else if same_name(name, "quit_date") {
            correction.quit_date = Some(given.map(|value| quit_date(value, dates)).transpose()?);
        } else {
            return Err(NOT_AN_OBJECT);
        }
    }
    let has_figures = correction.pack_years.flatten().is_some_and(|it| it > 0.0)
        || correction.quit_date.flatten().is_some();
    if has_figures && correction.label.is_some_and(|label| !label.has_smoked()) {
        let expected = "without pack-years or a quit date if its label is non_smoker or unknown";
        return Err(Rejection::Invalid { field: "correction", expected });
    }
    Ok(correction)
}

/// A number or a string, as typed.
fn typed(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned())
}

fn flag(value: Option<&Value>, field: &'static str) -> Result<Option<bool>, Rejection> {
    let invalid = Rejection::Invalid { field, expected: "true or false" };
    value.map(|value| value.as_bool().ok_or(invalid)).transpose()
}

fn checksum(value: &Value) -> Result<u32, Rejection> {
    let expected = "the CRC-32 of the note's text, as a whole number";
    typed(value).parse().map_err(|_| Rejection::Invalid { field: "correction.checksum", expected })
}

fn label(value: &Value) -> Result<Label, Rejection> {
    let expected = "current_smoker, past_smoker, smoker, non_smoker or unknown";
    typed(value).parse().map_err(|_| Rejection::Invalid { field: "correction.label", expected })
}

fn pack_years(value: &Value) -> Result<f64, Rejection> {
    let figure = typed(value).parse().ok().filter(|it| (0.0..=MOST_PACK_YEARS).contains(it));
    figure.ok_or(Rejection::Invalid {
        field: "correction.pack_years",
        expected: "a number from 0 to 400, or null",
    })
}

fn quit_date(value: &Value, dates: Option<DateFormat>) -> Result<PartialDate, Rejection> {
    let typed = typed(value);
    let partial =
        typed.parse().ok().filter(|date: &PartialDate| (1900..2300).contains(&date.year()));
    partial.or_else(|| parse_date(&typed, dates).ok().map(PartialDate::from)).ok_or(
        Rejection::Invalid {
            field: "correction.quit_date",
            expected: "YYYY, YYYY-MM or YYYY-MM-DD, or null",
        },
    )
}
