use std::{
    io::{self, Write},
    process::ExitCode,
};

use anyhow::Context;
use chrono::NaiveDate;
use console::style;

use super::{
    args::{ClusterArgs, ViewArgs},
    status_line,
};
use crate::{
    cli::{args::day, readable},
    cohort::words,
    domain::{Conflict, Facts, Label, PatientId, PatientStatus},
    kafka::statuses,
    ledger::{Chart, View},
    pipeline::{Deployment, charts},
};

const NO_STATUS: &str = "that patient has no status; check the id and --prefix";

#[derive(clap::Args)]
pub struct Args {
    /// The patient's id
    patient: String,
    /// Use only the notes dated on or before this day
    #[arg(long, value_name = "DATE", value_parser = day)]
    as_of: Option<NaiveDate>,
    #[command(flatten)]
    view: ViewArgs,
    #[command(flatten)]
    cluster: ClusterArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (cluster, patient_id) = (args.cluster.cluster()?, PatientId::from(args.patient.trim()));
    let mut out = io::stdout().lock();
    let mut status = statuses::of_patient(&cluster, &patient_id)?.context(NO_STATUS)?;
    if args.view.is_readable() || args.as_of.is_some() {
        let chart =
            charts::of_patient(&Deployment::open(cluster)?, &patient_id)?.context(NO_STATUS)?;
        let view = View { as_of: args.as_of, ..View::default() };
        if args.as_of.is_some() {
            status = chart.status_in(&patient_id, &view);
        }
        if args.view.is_readable() {
            describe(&status, args.as_of, &mut out)?;
            list_notes(&chart, &view, &mut out)?;
            return Ok(ExitCode::SUCCESS);
        }
    }
    writeln!(out, "{}", serde_json::to_string(&status)?)?;
    Ok(ExitCode::SUCCESS)
}

fn describe(
    status: &PatientStatus,
    as_of: Option<NaiveDate>,
    out: &mut impl Write,
) -> io::Result<()> {
    let (patient, history) =
        (style(readable::id(status.patient_id.expose())).bold(), &status.history);
    let when = as_of.map_or(format!("revision {}", status.revision), |day| format!("as of {day}"));
    writeln!(out, "Patient {patient}, {when}")?;
    if let Some(survivor) = &status.merged_into {
        return writeln!(
            out,
            "  Merged into {}, for whom these notes count.",
            readable::id(survivor.expose())
        );
    }
    let mut line = |name: &str, value: String, from: String| {
        let from = if from.is_empty() { from } else { format!("  ({from})") };
        writeln!(out, "  {name:<11} {value}{}", style(from).dim())
    };
    if let Some(latest) = &history.latest {
        let day = latest.as_of.map(|day| format!(" on {day}")).unwrap_or_default();
        line(
            "latest",
            format!("{}{day}", status_line::label(latest.status).bold()),
            notes([&latest.note_id]),
        )?;
    }
    if let Some(amount) = words::total(history) {
        line(
            "pack-years",
            amount,
            notes(history.pack_years_note_id.iter().chain(&history.pack_years_other_note_ids)),
        )?;
    }
    if let Some(quit) = words::quit(history) {
        line("quit", quit, notes(&history.quit_date_note_id))?;
    }
    for Conflict { kind, note_ids } in &history.conflicts {
        line("conflict", <&str>::from(kind).to_owned(), notes(note_ids))?;
    }
    if !status.merged_from.is_empty() {
        let ids = Vec::from_iter(status.merged_from.iter().map(|id| readable::id(id.expose())));
        line("merged from", ids.join(", "), String::new())?;
    }
    line(
        "2009 rule",
        status_line::change(status.previous_status, status.status),
        status_line::counts(status),
    )
}

/// "note n4", or "notes n4, n9"
fn notes<'a>(ids: impl IntoIterator<Item = &'a String>) -> String {
    match &Vec::from_iter(ids.into_iter().map(|id| readable::id(id)))[..] {
        [] => String::new(),
        [only] => format!("note {only}"),
        several => format!("notes {}", several.join(", ")),
    }
}

/// The timeline: the undated notes, and then the rest from the oldest.
fn list_notes(chart: &Chart, view: &View, out: &mut impl Write) -> io::Result<()> {
    writeln!(out)?;
    let mut notes = chart.notes(view);
    notes.sort_by_key(|(note_id, facts)| (facts.day, *note_id));
    let (silent, telling): (Vec<_>, Vec<_>) =
        notes.iter().partition(|(_, facts)| facts.label == Label::Unknown);
    for (note_id, facts) in telling {
        let date = facts.date().map_or("undated".to_owned(), |date| date.to_string());
        let (label, id) = (status_line::label(facts.label_that_day()), readable::id(note_id));
        writeln!(out, "  {date:<11} {label:<14}  note {id}{}", particulars(facts))?;
    }
    match silent.len() {
        0 => Ok(()),
        1 => writeln!(out, "  1 note says nothing on smoking."),
        count => writeln!(out, "  {count} notes say nothing on smoking."),
    }
}

fn particulars(facts: &Facts) -> String {
    let place = |(start, end)| style(format!("characters {start} to {end}")).dim().to_string();
    let parts = words::particulars(facts).into_iter().chain(facts.details().evidence.map(place));
    parts.fold(String::new(), |line, part| format!("{line} · {part}"))
}
