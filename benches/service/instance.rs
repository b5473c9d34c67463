//! The real binary with default settings, watched through its own metrics.

use std::{
    fs,
    io::{BufWriter, Read, Write},
    net::{SocketAddr, TcpListener, TcpStream},
    path::Path,
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};

use crate::broker::Broker;

const PATIENCE: Duration = Duration::from_secs(3_600);

/// Killed with SIGKILL when dropped.
pub struct Instance {
    child: Child,
    monitor: SocketAddr,
}

fn command(broker: &Broker, subcommand: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_smokestream"));
    command.args([subcommand, "--brokers", &broker.address, "--prefix", &broker.prefix]);
    command.args(["--notes-topic", &broker.topic("notes"), "--log-level", "error"]);
    command
}

/// Pipes notes into `backfill`.
pub fn backfill(
    broker: &Broker,
    options: &[&str],
    mut notes: impl Iterator<Item = String>,
) -> Result<()> {
    let mut backfill = command(broker, "backfill");
    let mut child = backfill.args(options).stdin(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let mut input = BufWriter::with_capacity(1 << 16, child.stdin.take().expect("piped above"));
    let written = notes.try_for_each(|note| writeln!(input, "{note}"));
    drop(input);
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(written?)
}

pub fn verify(broker: &Broker) -> Result<()> {
    let output = command(broker, "verify").stdout(Stdio::null()).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

impl Instance {
    pub fn spawn(broker: &Broker, state: &Path) -> Result<Self> {
        let monitor = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
        let mut run = command(broker, "run");
        let child =
            run.args(["--listen", &monitor.to_string(), "--state-dir"]).arg(state).spawn()?;
        Ok(Self { child, monitor })
    }

    pub fn ready(broker: &Broker, state: &Path) -> Result<Self> {
        let mut instance = Self::spawn(broker, state)?;
        instance.wait_until(Self::is_ready)?;
        Ok(instance)
    }

    pub fn is_ready(&self) -> bool {
        self.fetch("/readyz").is_some()
    }

    /// Labels whose statuses this process has committed.
    pub fn counted(&self) -> u64 {
        self.metric(r#"records_read_total{role="aggregator"}"#).unwrap_or(0)
    }

    /// The first series whose name and labels start so.
    pub fn metric(&self, series: &str) -> Option<u64> {
        let (page, name) = (self.fetch("/metrics")?, format!("smokestream_{series}"));
        page.lines().find(|line| line.starts_with(&name))?.rsplit(' ').next()?.parse().ok()
    }

    /// Gives the seconds that it took.
    pub fn wait_until(&mut self, holds: impl Fn(&Self) -> bool) -> Result<f64> {
        let started = Instant::now();
        while !holds(self) {
            ensure!(self.child.try_wait()?.is_none(), "the service has ended");
            ensure!(started.elapsed() < PATIENCE, "the service is stuck");
            thread::sleep(Duration::from_millis(20));
        }
        Ok(started.elapsed().as_secs_f64())
    }

    /// Linux only.
    pub fn cpu_seconds(&self) -> Result<f64> {
        const TICKS_PER_SECOND: f64 = 100.0;
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.child.id()))?;
        let user_and_system = stat.split(' ').skip(13).take(2).map(str::parse::<f64>);
        Ok(user_and_system.sum::<Result<f64, _>>()? / TICKS_PER_SECOND)
    }

    /// Linux only.
    pub fn peak_mebibytes(&self) -> Result<u64> {
        self.mebibytes("VmHWM:")
    }

    /// Linux only.
    pub fn resident_mebibytes(&self) -> Result<u64> {
        self.mebibytes("VmRSS:")
    }

    fn mebibytes(&self, field: &str) -> Result<u64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id()))?;
        let mut words = status.split_whitespace().skip_while(|word| *word != field);
        Ok(words.nth(1).unwrap_or_default().parse::<u64>()? / 1024)
    }

    fn fetch(&self, path: &str) -> Option<String> {
        let (mut stream, mut response) = (TcpStream::connect(self.monitor).ok()?, String::new());
        stream.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes()).ok()?;
        stream.read_to_string(&mut response).ok()?;
        response.starts_with("HTTP/1.0 200").then_some(response)
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
