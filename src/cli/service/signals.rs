//! SIGTERM and Ctrl-C ask for an orderly stop.

use std::{
    process,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::Duration,
};

use tokio::signal::unix::{SignalKind, signal};

/// Within the ten seconds that Docker allows before it kills.
const GRACE: Duration = Duration::from_secs(8);

/// A flag that the first signal sets. Ending at any moment loses nothing, so a second signal, or a
/// stop that hangs, ends the process at once.
pub fn stop_flag() -> anyhow::Result<Arc<AtomicBool>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (mut terminate, mut interrupt) = {
        let _inside = runtime.enter();
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?)
    };
    let flag = Arc::new(AtomicBool::new(false));
    let stop = Arc::clone(&flag);
    let listen = async move {
        let mut next = async || {
            tokio::select! {
                _ = terminate.recv() => {}
                _ = interrupt.recv() => {}
            }
        };
        next().await;
        stop.store(true, Ordering::Relaxed);
        _ = tokio::time::timeout(GRACE, next()).await;
        tracing::warn!("stopped without finishing the batch, which will be done again");
        process::exit(1);
    };
    thread::Builder::new().name("signals".to_owned()).spawn(move || runtime.block_on(listen))?;
    Ok(flag)
}
