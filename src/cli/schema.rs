use std::{
    io::{self, Write},
    process::ExitCode,
};

use schemars::{JsonSchema, Schema, generate::SchemaSettings};
use serde_json::{Value, json};

use crate::domain::{DocumentLabel, Note, PatientStatus, SentenceLabel};

#[derive(clap::Args)]
pub struct Args {
    /// The record to describe
    record: Record,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Record {
    Note,
    SentenceLabel,
    DocumentLabel,
    PatientStatus,
    #[cfg(feature = "service")]
    DeadLetter,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    writeln!(io::stdout(), "{:#}", args.record.schema())?;
    Ok(ExitCode::SUCCESS)
}

impl Record {
    fn schema(self) -> Value {
        match self {
            Self::Note => as_accepted(written::<Note>().to_value()),
            Self::SentenceLabel => written::<SentenceLabel>().to_value(),
            Self::DocumentLabel => written::<DocumentLabel>().to_value(),
            Self::PatientStatus => written::<PatientStatus>().to_value(),
            #[cfg(feature = "service")]
            Self::DeadLetter => written::<crate::pipeline::DeadLetter>().to_value(),
        }
    }
}

fn written<T: JsonSchema>() -> Schema {
    let settings = SchemaSettings::draft2020_12().for_serialize();
    settings.into_generator().into_root_schema_for::<T>()
}

/// A note is read more leniently than its type is written.
fn as_accepted(mut note: Value) -> Value {
    note["description"] =
        json!("A clinical note, or an event about a note or a patient. Other fields are ignored.");
    for id in ["patient_id", "note_id"] {
        note["properties"][id] = json!({"type": ["string", "integer"]});
    }
    for id in ["previous_patient_id", "merged_into"] {
        note["properties"][id]["anyOf"][0] = json!({"type": ["string", "integer"]});
    }
    note["$defs"].as_object_mut().expect("a note refers to other types").remove("PatientId");
    note["properties"]["date"] =
        json!({"description": "The date or date-time of the care.", "type": ["string", "null"]});
    note["required"] = json!(["patient_id"]);
    note["anyOf"] = json!([
        {"required": ["note_id", "text"]},
        {"required": ["note_id", "deleted"], "properties": {"deleted": {"const": true}}},
        {"required": ["note_id", "correction"]},
        {"required": ["merged_into"]},
        {"required": ["erase"], "properties": {"erase": {"const": true}}},
    ]);
    note
}

#[cfg(test)]
mod tests {
    use std::fs;

    use clap::ValueEnum;

    use super::*;

    #[test]
    fn the_checked_in_schemas_are_current() {
        for record in Record::value_variants() {
            let name = record.to_possible_value().unwrap().get_name().to_owned();
            let path = format!("docs/schemas/{name}.json");
            let stored = fs::read_to_string(&path).ok();
            assert!(
                stored.and_then(|text| text.parse::<Value>().ok()) == Some(record.schema()),
                "out of date; run: cargo run -- schema {name} > {path}"
            );
        }
    }
}
