//! Prints the patients whom a change would touch.

use std::{collections::BTreeMap, io::Write, path::PathBuf};

use anyhow::Result;
use chrono::NaiveDate;
use console::style;

use super::{
    args::{Rejected, buffered_stdout, day, read_people},
    readable,
};
use crate::{
    cohort::{PatientChange, Query},
    domain::PatientId,
    formats::{ReadOptions, write::OutputFormat},
    ledger::Chart,
};

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Who changes")]
pub struct ChangeListArgs {
    /// Write the list of patients as records, not in words
    #[arg(long, alias = "format", value_name = "FORMAT", ignore_case = true)]
    list_format: Option<OutputFormat>,
    /// Also compare the screening result on this day
    #[arg(long, value_name = "DATE", value_parser = day)]
    as_of: Option<NaiveDate>,
    /// A file with patient_id and birth_date, an OMOP PERSON table, or FHIR Patients
    #[arg(long, value_name = "FILE")]
    birth_dates: Option<PathBuf>,
}

pub struct ChangeList {
    format: Option<OutputFormat>,
    query: Query,
}

impl ChangeListArgs {
    pub fn read(&self, notes: &ReadOptions, rejected: &mut Rejected) -> Result<ChangeList> {
        let people = read_people(self.birth_dates.as_deref(), self.as_of, notes, rejected)?;
        let query = Query { as_of: self.as_of, keeps_undated: true, people };
        Ok(ChangeList { format: self.list_format, query })
    }
}

impl ChangeList {
    /// A line for people, which goes to standard error where the list is records.
    pub fn say(&self, lines: &str) -> Result<()> {
        match self.format {
            Some(_) => notice!("{lines}"),
            None => writeln!(std::io::stdout(), "{lines}")?,
        }
        Ok(())
    }

    /// Takes the patient's chart before and after.
    pub fn between(
        &self,
        patient: &PatientId,
        charts: [Option<&Chart>; 2],
    ) -> Option<PatientChange> {
        PatientChange::between(patient, charts, &self.query)
    }

    pub fn print(&self, changes: impl Iterator<Item = PatientChange>) -> Result<()> {
        let (mut out, mut patients, mut by_fact) = (buffered_stdout(), 0, BTreeMap::new());
        self.format.iter().try_for_each(|format| format.write_header::<PatientChange>(&mut out))?;
        for change in changes {
            patients += 1;
            change.facts.iter().for_each(|it| *by_fact.entry(it.fact).or_insert(0) += 1);
            match self.format {
                Some(format) => format.write(&mut out, &change)?,
                None => describe(&change, &mut out)?,
            }
        }
        out.flush()?;
        let counts = by_fact.iter().map(|(fact, count)| format!("\n  {fact:<16} {count:>9}"));
        let headline = format!("{} would change.", readable::counted(patients, "patient"));
        self.say(&counts.fold(headline, |lines, line| lines + &line))
    }
}

fn describe(change: &PatientChange, out: &mut impl Write) -> std::io::Result<()> {
    writeln!(out, "{}", style(readable::id(change.patient_id.expose())).bold())?;
    for fact in &change.facts {
        writeln!(out, "  {:<16} {}", fact.fact, readable::id(&fact.in_words()))?;
    }
    for note in &change.notes {
        let date = note.date.map(|date| format!(" of {date}")).unwrap_or_default();
        let line = format!("note {}{date}: {}", readable::id(&note.note_id), note.in_words());
        writeln!(out, "    {}", style(line).dim())?;
    }
    if change.notes_not_listed > 0 {
        writeln!(
            out,
            "    and {}",
            readable::counted(change.notes_not_listed as u64, "earlier note")
        )?;
    }
    writeln!(out)
}
