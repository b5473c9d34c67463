//! The HTTP endpoints, on a thread of their own so that they answer while Kafka calls block.

use std::{
    io,
    net::{Ipv4Addr, SocketAddr, TcpListener},
    ops::RangeInclusive,
    sync::Arc,
    thread,
    time::Instant,
};

use anyhow::Context;
use axum::{
    Router,
    extract::State,
    http::{StatusCode, header},
    response::IntoResponse,
    routing::get,
};

use super::Monitor;

const DEFAULT_PORTS: RangeInclusive<u16> = 9464..=9479;
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// Serves until the process ends, and returns the address. A chosen address must be free. With
/// none, the first free loopback port is taken, so that instances can share a host.
pub fn serve(chosen: Option<SocketAddr>, monitor: Arc<Monitor>) -> anyhow::Result<SocketAddr> {
    let listener = match chosen {
        Some(address) => TcpListener::bind(address)
            .with_context(|| format!("cannot listen on {address}; choose another --listen"))?,
        None => first_free_port().context("cannot listen on loopback; set --listen")?,
    };
    listener.set_nonblocking(true)?;
    let address = listener.local_addr()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
    let routes = Router::new()
        .route("/metrics", get(metrics))
        .route("/healthz", get(live))
        .route("/readyz", get(ready))
        .with_state(monitor);
    thread::Builder::new()
        .name("monitor".to_owned())
        .spawn(move || runtime.block_on(async { axum::serve(listener, routes).await }))?;
    tracing::info!(%address, "serving /metrics, /healthz and /readyz");
    Ok(address)
}

fn first_free_port() -> io::Result<TcpListener> {
    let ports = DEFAULT_PORTS.chain([0]);
    let addresses: Vec<_> =
        ports.map(|port| SocketAddr::from((Ipv4Addr::LOCALHOST, port))).collect();
    TcpListener::bind(addresses.as_slice())
}

async fn metrics(State(monitor): State<Arc<Monitor>>) -> impl IntoResponse {
    monitor.metrics.set_ready(monitor.health.ready(Instant::now()).is_ok());
    ([(header::CONTENT_TYPE, OPEN_METRICS)], monitor.metrics.render())
}

async fn live(State(monitor): State<Arc<Monitor>>) -> impl IntoResponse {
    answer(monitor.health.live(Instant::now()))
}

async fn ready(State(monitor): State<Arc<Monitor>>) -> impl IntoResponse {
    answer(monitor.health.ready(Instant::now()))
}

fn answer(check: Result<(), String>) -> (StatusCode, String) {
    match check {
        Ok(()) => (StatusCode::OK, "ok\n".to_owned()),
        Err(reason) => (StatusCode::SERVICE_UNAVAILABLE, reason + "\n"),
    }
}

#[cfg(test)]
mod tests {
    use std::{
        io::{Read, Write},
        net::TcpStream,
    };

    use super::*;
    use crate::monitor::Role;

    fn fetch(address: SocketAddr, path: &str) -> String {
        let mut stream = TcpStream::connect(address).unwrap();
        write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        response
    }

    #[test]
    fn default_instances_share_a_host_but_a_chosen_port_must_be_free() {
        let first = serve(None, Arc::default()).unwrap();
        let second = serve(None, Arc::default()).unwrap();
        assert!(first.ip().is_loopback() && second.ip().is_loopback() && first != second);
        let error = serve(Some(first), Arc::default()).unwrap_err();
        assert!(error.to_string().contains("--listen"));
    }

    #[test]
    fn endpoints_follow_the_monitor() {
        let monitor = Arc::new(Monitor::default());
        let address = serve("127.0.0.1:0".parse().ok(), Arc::clone(&monitor)).unwrap();
        assert!(fetch(address, "/healthz").starts_with("HTTP/1.0 200"));
        assert!(fetch(address, "/readyz").starts_with("HTTP/1.0 503"));
        monitor.health.watch(Role::Labeller).beat(true);
        monitor.metrics.dead_lettered(2);
        assert!(fetch(address, "/readyz").starts_with("HTTP/1.0 200"));
        assert!(fetch(address, "/metrics").contains("smokestream_dead_letters_total 2\n"));
    }
}
