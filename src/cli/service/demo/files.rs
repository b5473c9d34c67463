//! The user's own notes, with each change of a patient's status.

use std::{
    collections::HashMap,
    io::{self, Write},
    process::ExitCode,
};

use anyhow::Result;
use indicatif::HumanCount;

use crate::{
    cli::service::status_line,
    cli::{args::Input, readable},
    cohort::Retractions,
    domain::Label,
    jobs::Listener,
    pipeline::Sandbox,
};

pub fn show(sandbox: &mut Sandbox, mut input: Input) -> Result<ExitCode> {
    let mut out = io::stdout().lock();
    let (mut patients, mut notes, mut ended) = (HashMap::new(), 0, false);
    let mut retractions = Retractions::default();
    while !ended {
        while !sandbox.is_full() {
            let Some((row, place)) = input.next_plain(&mut retractions) else {
                ended = true;
                break;
            };
            for note in row {
                match sandbox.queue(&note) {
                    Ok(()) => notes += 1,
                    Err(why) => input.rejected.reject(&place, &why),
                }
            }
        }
        let outcome = sandbox.send()?;
        for status in outcome.statuses {
            let before = patients.insert(status.patient_id.clone(), status.history.status());
            if before.unwrap_or_default() != status.history.status() {
                let patient = readable::id(status.patient_id.expose());
                writeln!(out, "{patient:<12} {}", status_line::status(before, &status))?;
            }
            status.merged_into.iter().for_each(|_| _ = patients.remove(&status.patient_id));
        }
        outcome.erased.iter().for_each(|id| _ = patients.remove(id));
    }
    writeln!(out, "\n{} notes, {} patients", HumanCount(notes), HumanCount(patients.len() as u64))?;
    for label in Label::ALL {
        let count = HumanCount(patients.values().filter(|&&status| status == label).count() as u64);
        writeln!(out, "  {:<14} {:>9}", status_line::label(label), count.to_string())?;
    }
    Ok(input.finish())
}
