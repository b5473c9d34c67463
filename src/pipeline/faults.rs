//! Named points at which tests crash or freeze the process. An ordinary release build has none.
//!
//! `FAULT_CRASH_AT=aggregator.sent:3` kills it at the third pass, and `FAULT_FREEZE_AT` stops it.

use std::{
    env,
    sync::{
        LazyLock,
        atomic::{AtomicU64, Ordering},
    },
};

use rustix::process::{Signal, getpid, kill_process};

const COMPILED_IN: bool = cfg!(any(debug_assertions, feature = "fault-injection"));

pub fn point(actor: &str, step: &str) {
    static TRAPS: [(&str, Signal, AtomicU64); 2] = [
        ("FAULT_CRASH_AT", Signal::KILL, AtomicU64::new(0)),
        ("FAULT_FREEZE_AT", Signal::STOP, AtomicU64::new(0)),
    ];
    if !COMPILED_IN {
        return;
    }
    for (variable, signal, passes) in &TRAPS {
        let Ok(trap) = env::var(variable) else { continue };
        let (name, pass) = trap.split_once(':').unwrap_or((&trap, "1"));
        if name.split_once('.') == Some((actor, step))
            && pass.parse() == Ok(passes.fetch_add(1, Ordering::Relaxed) + 1)
        {
            kill_process(getpid(), *signal).expect("a process may signal itself");
        }
    }
}

/// Stands in for a bug that one message brings out.
pub fn panic_at_offset(offset: i64) {
    static TRAP: LazyLock<Option<i64>> =
        LazyLock::new(|| env::var("FAULT_PANIC_AT_OFFSET").ok()?.parse().ok());
    assert!(!(COMPILED_IN && *TRAP == Some(offset)), "an injected fault");
}

/// Breaks the protocol on purpose, to show that the fault suite notices.
pub fn store_before_commit() -> bool {
    COMPILED_IN && env::var_os("FAULT_STORE_BEFORE_COMMIT").is_some()
}
