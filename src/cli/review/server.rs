//! Serves the page to this computer alone, and to nobody who lacks its address.

use std::{
    io,
    net::{Ipv4Addr, TcpListener},
    sync::Arc,
    thread::{self, JoinHandle},
};

use anyhow::{Context, Result};
use axum::{
    Router,
    extract::{Path, Request, State},
    http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::get,
};
use include_dir::{Dir, include_dir};
use sha2::{Digest, Sha256};

use super::api::{self, Session};

static PAGE: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/cli/review/page");

/// With trusted types and no policy, the browser itself refuses to parse any string as HTML.
const HEADERS: [(&str, &str); 6] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; \
         img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
         require-trusted-types-for 'script'; trusted-types 'none'",
    ),
    ("cache-control", "no-store"),
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
];

const REFUSED: &str =
    "Open the whole address that `smokestream review` printed. It changes at each start.\n";

/// Gives the page's address, and the thread that serves it.
pub fn start(
    port: Option<u16>,
    session: Arc<Session>,
) -> Result<(String, JoinHandle<io::Result<()>>)> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port.unwrap_or(0)))
        .context("cannot listen on 127.0.0.1; choose another --port")?;
    listener.set_nonblocking(true)?;
    let mut random = [0; 16];
    getrandom::fill(&mut random).map_err(io::Error::other)?;
    let secret = format!("{:032x}", u128::from_le_bytes(random));
    let address = format!("http://{}/{secret}/", listener.local_addr()?);

    let routes = Router::new()
        .route(&format!("/{secret}/"), get(async || file("index.html")))
        .route(&format!("/{secret}/{{name}}"), get(async |Path(name): Path<String>| file(&name)))
        .nest(&format!("/{secret}/api"), api::routes(session))
        .layer(middleware::from_fn_with_state(Arc::from(secret), guard));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let serve = async { axum::serve(tokio::net::TcpListener::from_std(listener)?, routes).await };
    let thread = thread::Builder::new().name("review".to_owned());
    Ok((address, thread.spawn(move || runtime.block_on(serve))?))
}

fn file(name: &str) -> Response {
    let kind = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    match PAGE.get_file(name) {
        Some(file) => ([(header::CONTENT_TYPE, kind)], file.contents()).into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
    }
}

async fn guard(State(secret): State<Arc<str>>, request: Request, next: Next) -> Response {
    let given = request.uri().path().strip_prefix('/').and_then(|it| it.split_once('/'));
    // Hashes are compared, so that the time taken says nothing of the secret.
    let has_secret = given.is_some_and(|(it, _)| Sha256::digest(it) == Sha256::digest(&*secret));
    let mut response = match has_secret && is_from_this_page(request.headers()) {
        true => next.run(request).await,
        false => (StatusCode::FORBIDDEN, REFUSED).into_response(),
    };
    for (name, value) in HEADERS {
        response
            .headers_mut()
            .insert(HeaderName::from_static(name), HeaderValue::from_static(value));
    }
    response
}

/// Another site can point its own name at 127.0.0.1, but cannot choose these headers. Any port will
/// do, as an SSH tunnel needs.
fn is_from_this_page(headers: &HeaderMap) -> bool {
    let Some(host) = headers.get(header::HOST).and_then(|it| it.to_str().ok()) else {
        return false;
    };
    let with_port = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    let name = with_port.map_or(host, |(name, _)| name);
    ["127.0.0.1", "localhost", "[::1]"].contains(&name)
        && headers.get(header::ORIGIN).is_none_or(|origin| *origin == format!("http://{host}"))
}
