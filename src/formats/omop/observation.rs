//! A patient's status and pack-years.

use chrono::NaiveDate;

use super::{Cells, Concepts, NotAnInteger, is_integer, row};
use crate::domain::{Label, Latest, PatientStatus};

pub const OBSERVATION_COLUMNS: &[&str] = &[
    "observation_id",
    "person_id",
    "observation_concept_id",
    "observation_date",
    "observation_datetime",
    "observation_type_concept_id",
    "value_as_number",
    "value_as_string",
    "value_as_concept_id",
    "qualifier_concept_id",
    "unit_concept_id",
    "provider_id",
    "visit_occurrence_id",
    "visit_detail_id",
    "observation_source_value",
    "observation_source_concept_id",
    "unit_source_value",
    "qualifier_source_value",
    "value_source_value",
    "observation_event_id",
    "obs_event_field_concept_id",
];

/// They follow `latest`. A patient with no dated note has none, since a row needs a date.
pub fn observations(
    status: &PatientStatus,
    concepts: &Concepts,
) -> Result<Vec<Cells>, NotAnInteger> {
    let (person, history) = (status.patient_id.expose(), &status.history);
    let Some(latest @ Latest { as_of: Some(as_of), .. }) = &history.latest else {
        return Ok(Vec::new());
    };
    if !is_integer(person) {
        return Err(NotAnInteger::Person);
    }
    let observation =
        |name: &str, date: NaiveDate, [column, value, in_words, qualifier]: [&str; 4]| {
            row(
                OBSERVATION_COLUMNS,
                [
                    ("person_id", person.to_owned()),
                    ("observation_concept_id", concepts.id(name)),
                    ("observation_date", date.to_string()),
                    ("observation_type_concept_id", concepts.id("type")),
                    (column, value.to_owned()),
                    ("observation_source_value", format!("smokestream {name}")),
                    ("value_source_value", in_words.to_owned()),
                    ("qualifier_source_value", qualifier.to_owned()),
                ],
            )
        };
    let answer = match latest.status {
        Label::CurrentSmoker if history.smokes_daily() => "daily_smoker",
        Label::NonSmoker if latest.never => "never_smoker",
        Label::Unknown => return Ok(Vec::new()),
        label => label.as_str(),
    };
    let value = ["value_as_concept_id", &concepts.id(answer), latest.status.as_str(), ""];
    let mut rows = vec![observation("status", *as_of, value)];
    if let Some(figure) = history.pack_years.map(|it| it.to_string()) {
        let range = history.pack_years_range.map(|[low, high]| format!("{low} to {high}"));
        let bound = if history.pack_years_at_least { "at least" } else { "" };
        let value = ["value_as_number", &figure, range.as_ref().unwrap_or(&figure), bound];
        rows.push(observation("pack_years", history.pack_years_date.unwrap_or(*as_of), value));
    }
    Ok(rows)
}
