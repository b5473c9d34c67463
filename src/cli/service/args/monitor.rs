use std::{net::SocketAddr, sync::Arc};

use crate::monitor::{self, Monitor};

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Monitoring")]
pub struct MonitorArgs {
    /// Where to serve /metrics, /healthz and /readyz [default: 127.0.0.1:9464, or the next free port]
    #[arg(long, value_name = "IP:PORT")]
    pub listen: Option<SocketAddr>,
}

impl MonitorArgs {
    /// Serves a new monitor until the process ends.
    pub fn serve(&self) -> anyhow::Result<Arc<Monitor>> {
        let monitor = Arc::new(Monitor::default());
        monitor::serve(self.listen, Arc::clone(&monitor))?;
        Ok(monitor)
    }
}
