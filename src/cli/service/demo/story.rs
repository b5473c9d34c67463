//! A few notes about invented patients, one at a time, with what comes of each.

use std::{
    collections::BTreeMap,
    io::{self, IsTerminal, Write},
    thread,
    time::Duration,
};

use anyhow::Result;
use console::style;
use indicatif::{ProgressBar, ProgressFinish};
use serde::Deserialize;

use crate::{
    cli::readable,
    cli::service::status_line,
    domain::{DocumentLabel, Note, PatientId, PatientStatus},
    formats::Decoder,
    pipeline::Sandbox,
};

const STORY: &str = include_str!("story.jsonl");
const TIME_TO_READ: Duration = Duration::from_millis(250);

#[derive(Deserialize)]
struct Scene {
    caption: Option<String>,
}

pub fn tell(sandbox: &mut Sandbox) -> Result<()> {
    let mut out = io::stdout().lock();
    writeln!(out, "{}  notes → labels → patient status", style("smokestream").bold())?;
    let setting = "The real service, on a Kafka stand-in in this process. Invented patients.";
    writeln!(out, "{}", style(setting).dim())?;
    let mut starting = Some(ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear));
    starting.iter().for_each(|spinner| {
        spinner.set_message("joining the consumer groups");
        spinner.enable_steady_tick(Duration::from_millis(80));
    });
    let mut patients: BTreeMap<PatientId, PatientStatus> = BTreeMap::new();
    for line in STORY.lines() {
        let note = Decoder::default().decode(line.as_bytes()).remove(0)?;
        sandbox.queue(&note)?;
        let mut outcome = sandbox.send()?;
        drop(starting.take());
        if let Scene { caption: Some(caption) } = serde_json::from_str(line)? {
            writeln!(out, "\n{}", style(caption).cyan().bold())?;
        }
        show_note(&note, &outcome.labels[0], &mut out)?;
        if outcome.statuses.is_empty() {
            writeln!(out, "    {}", style("no status changes, so none is published").dim())?;
        }
        outcome.statuses.sort_by(|a, b| a.patient_id.cmp(&b.patient_id));
        for status in outcome.statuses {
            let before = patients.get(&status.patient_id).map(|before| before.history.status());
            let patient = status.patient_id.expose();
            writeln!(out, "    ↳ {patient:<4} {}", status_line::headline(before, &status))?;
            patients.insert(status.patient_id.clone(), status);
        }
        if out.is_terminal() {
            thread::sleep(TIME_TO_READ);
        }
    }
    writeln!(out, "\n{}", style("The status topic now says:").cyan().bold())?;
    for (patient_id, status) in &patients {
        writeln!(out, "  {:<4} {}", patient_id.expose(), status_line::headline(None, status))?;
    }
    let next = "Next: `smokestream demo FILE` with your notes, or `smokestream run` on Kafka.";
    Ok(writeln!(out, "\n{}", style(next).dim())?)
}

/// The note, with its deciding sentences in the colour of their labels.
fn show_note(note: &Note, label: &DocumentLabel, out: &mut impl Write) -> io::Result<()> {
    let letters: Vec<char> = note.text.expose().chars().collect();
    let (mut text, mut shown) = (String::new(), 0);
    for evidence in &label.evidence {
        let from = evidence.start.max(shown);
        text.extend(&letters[shown..from]);
        shown = evidence.end.max(from);
        let sentence = String::from_iter(&letters[from..shown]);
        text += &readable::colour(evidence.label).underlined().apply_to(sentence).to_string();
    }
    text.extend(&letters[shown..]);
    let date = style(note.date.unwrap_or_default()).dim();
    writeln!(out, "  {:<4} {date}  {text}", style(note.patient_id.expose()).bold())
}
