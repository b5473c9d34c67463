//! What a running service tells its operators: metrics, liveness and readiness.

mod health;
mod metrics;
mod server;

pub use health::{Health, Pulse};
pub use metrics::{Metrics, Role};
pub use server::serve;

/// Shared by the loops that report and the server that answers.
#[derive(Default)]
pub struct Monitor {
    pub metrics: Metrics,
    pub health: Health,
}
