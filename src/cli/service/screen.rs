//! The service's patients, for `screen` with no file.

use std::io::{self, IsTerminal};

use anyhow::Result;
use rustix::fs::{FileType, fstat};

use super::ClusterArgs;
use crate::{
    domain::PatientId,
    kafka,
    ledger::Chart,
    pipeline::{Deployment, charts},
};

pub fn each_chart(
    cluster: &ClusterArgs,
    mut visit: impl FnMut(&PatientId, &Chart) -> Result<()>,
) -> Result<()> {
    let mut read = || {
        // Looked for at each step, since waiting would hang on a pipe that is only inherited.
        refuse_piped_notes()?;
        let cluster = cluster.cluster();
        refuse_piped_notes()?;
        charts::each(&Deployment::open(cluster?)?, |_| true, |id, chart| visit(&id, &chart))?;
        refuse_piped_notes()
    };
    read().map_err(kafka::with_advice)?;
    if stdin_is_a_pipe() {
        notice!(
            "warning: this list is of the service's patients, and standard input was not read; \
             give - as the FILE to screen piped notes"
        );
    }
    Ok(())
}

fn refuse_piped_notes() -> Result<()> {
    let has_data = rustix::io::ioctl_fionread(io::stdin()).is_ok_and(|bytes| bytes > 0);
    anyhow::ensure!(
        !has_data || io::stdin().is_terminal(),
        "standard input holds data, but with no FILE `screen` reads the service's topics; give - as \
         the FILE to screen piped notes, or add </dev/null to screen the topic"
    );
    Ok(())
}

/// Its notes may yet come, from a slow query.
fn stdin_is_a_pipe() -> bool {
    fstat(io::stdin()).is_ok_and(|it| FileType::from_raw_mode(it.st_mode) == FileType::Fifo)
}
