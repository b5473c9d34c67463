use std::{
    io::{self, Write},
    process::ExitCode,
};

use anyhow::Context;
use console::style;

use super::{
    args::{ClusterArgs, ViewArgs},
    readable,
};
use crate::{
    domain::{Label, PatientId, PatientStatus},
    kafka::statuses,
    ledger::Facts,
    pipeline::{Deployment, timeline},
};

#[derive(clap::Args)]
pub struct Args {
    /// The patient's id
    patient: String,
    #[command(flatten)]
    view: ViewArgs,
    #[command(flatten)]
    cluster: ClusterArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (cluster, patient_id) = (args.cluster.cluster()?, PatientId::from(args.patient.trim()));
    let status = statuses::of_patient(&cluster, &patient_id)?
        .context("that patient has no status; check the id and --prefix")?;
    let mut out = io::stdout().lock();
    if args.view.is_readable() {
        let notes = timeline::of_patient(&Deployment::open(cluster)?, &patient_id)?;
        describe(&status, &mut out)?;
        list_notes(&notes, &mut out)?;
    } else {
        writeln!(out, "{}", serde_json::to_string(&status)?)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn describe(status: &PatientStatus, out: &mut impl Write) -> io::Result<()> {
    let patient = style(readable::id(status.patient_id.expose())).bold();
    writeln!(out, "Patient {patient}, revision {}", status.revision)?;
    let mut line = |name: &str, value: String, from: String| {
        writeln!(out, "  {name:<11} {value}  {}", style(format!("({from})")).dim())
    };
    let note = |id: &str| format!("note {}", readable::id(id));
    let change = readable::change(status.previous_status, status.status);
    line("status", change, readable::counts(status))?;
    if let Some(latest) = &status.latest {
        let value = format!("{} on {}", readable::label(latest.status), latest.as_of);
        line("latest", value, note(&latest.note_id))?;
    }
    let amount = readable::pack_years(status.pack_years, status.pack_years_at_least);
    if let (Some(amount), Some(id)) = (amount, &status.pack_years_note_id) {
        line("pack-years", amount, note(id))?;
    }
    if let (Some(date), Some(id)) = (status.quit_date, &status.quit_date_note_id) {
        line("quit", date.to_string(), note(id))?;
    }
    Ok(())
}

fn list_notes(notes: &[(String, Facts)], out: &mut impl Write) -> io::Result<()> {
    writeln!(out)?;
    let (silent, telling): (Vec<_>, Vec<_>) =
        notes.iter().partition(|(_, facts)| facts.label == Label::Unknown);
    for (note_id, facts) in telling {
        let date = facts.date().map_or("undated".to_owned(), |date| date.to_string());
        let (label, id) = (readable::label(facts.label), readable::id(note_id));
        let amount = readable::pack_years(facts.pack_years, facts.pack_years_at_least);
        let amounts = readable::amounts(amount, facts.quit_date);
        writeln!(out, "  {date:<11} {label:<14}  note {id}{amounts}")?;
    }
    match silent.len() {
        0 => Ok(()),
        1 => writeln!(out, "  1 note says nothing on smoking."),
        count => writeln!(out, "  {count} notes say nothing on smoking."),
    }
}
