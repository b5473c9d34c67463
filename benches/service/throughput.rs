//! Notes a second from the notes topic to committed statuses, beside the bare loop.

use anyhow::Result;

use crate::{
    bare_loop,
    broker::Broker,
    instance::{self, Instance},
    notes::Notes,
    report,
};

/// About the size of a document label.
const SMALL_RECORD: usize = 120;

pub fn measure(broker: &Broker, notes: &Notes, count: u64) -> Result<()> {
    let state = tempfile::tempdir()?;
    let mut service = Instance::ready(broker, state.path())?;
    broker.release_at_once(notes.many(count))?;
    let rate = count as f64 / service.wait_until(|service| service.counted() >= count)?;
    let per_cpu = count as f64 / service.cpu_seconds()?;
    instance::verify(broker)?;
    drop(service);
    report(
        "service, note to committed status",
        format!("{rate:.0} notes/s ({per_cpu:.0} per CPU second)"),
    );
    for (what, keep) in [
        ("bare loop, producing each note", usize::MAX),
        ("bare loop, producing 120 bytes of each", SMALL_RECORD),
    ] {
        let bare = bare_loop::rate(broker, count, keep)?;
        report(what, format!("{bare:.0} notes/s (the service runs at {:.2} of it)", rate / bare));
    }
    Ok(())
}
