//! What the page asks of the desk. All of it is posted, which keeps ids out of addresses.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use axum::{
    Json, Router,
    body::Bytes,
    extract::{State, rejection::JsonRejection},
    http::{StatusCode, header},
    response::{IntoResponse, Response},
    routing::{MethodRouter, post},
};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::json;

use crate::{
    domain::PatientId,
    formats::Progress,
    review::{Decision, Desk, DeskError, Filter, Listing, NoteRef, Queue},
};

pub struct Session {
    progress: Progress,
    is_of_samples: bool,
    /// With how many rows were rejected, once the files are read.
    opened: OnceLock<(Mutex<Desk>, u64)>,
}

impl Session {
    pub fn loading(progress: Progress, is_of_samples: bool) -> Self {
        Self { progress, is_of_samples, opened: OnceLock::new() }
    }

    pub fn open(&self, desk: Desk, rejected: u64) {
        self.opened.get_or_init(|| (Mutex::new(desk), rejected));
    }
}

#[derive(Deserialize)]
struct Download {
    listing: Listing,
    filter: Filter,
}

#[derive(Deserialize)]
struct PatientRequest {
    patient_id: PatientId,
    pages: usize,
}

pub fn routes(session: Arc<Session>) -> Router {
    let download = |desk: &mut Desk, Download { listing, filter }| {
        let mut csv = Vec::new();
        desk.write_csv(&mut csv, (listing, &filter))?;
        Ok(([(header::CONTENT_TYPE, "text/csv; charset=utf-8")], csv))
    };
    let skip = |desk: &mut Desk, note: NoteRef| {
        desk.skip(note);
        Ok(Json(()))
    };
    Router::new()
        .route("/overview", post(overview))
        .route("/next", at_desk(|desk, queue: Queue| desk.next(queue).map(Json)))
        .route("/note", at_desk(|desk, note: NoteRef| desk.card(&note).map(Json)))
        .route("/whole", at_desk(|desk, note: NoteRef| desk.whole(&note).map(Json)))
        .route("/decide", at_desk(|desk, decision: Decision| desk.decide(decision).map(Json)))
        .route("/undo", at_desk(|desk, (): ()| desk.undo().map(Json)))
        .route("/skip", at_desk(skip))
        .route("/patients", at_desk(|desk, filter: Filter| Ok(Json(desk.patients(&filter)))))
        .route(
            "/patient",
            at_desk(|desk, it: PatientRequest| desk.patient(&it.patient_id, it.pages).map(Json)),
        )
        .route("/download", at_desk(download))
        .with_state(session)
}

/// A body that is left unread would close the connection.
async fn overview(State(session): State<Arc<Session>>, _body: Bytes) -> Response {
    let Session { progress, is_of_samples, opened } = &*session;
    let answer = match opened.get() {
        Some((desk, rejected)) => {
            let overview = desk.lock().unwrap_or_else(PoisonError::into_inner).overview();
            json!({"ready": overview, "rejected": rejected, "is_of_samples": is_of_samples})
        }
        None => json!({"bytes_read": progress.bytes_read(), "bytes": progress.total_bytes()}),
    };
    Json(answer).into_response()
}

fn at_desk<T: DeserializeOwned + Send + 'static, R: IntoResponse + 'static>(
    work: fn(&mut Desk, T) -> Result<R, DeskError>,
) -> MethodRouter<Arc<Session>> {
    post(
        move |State(session): State<Arc<Session>>, body: Result<Json<T>, JsonRejection>| async move {
            let Ok(Json(request)) = body else {
                return refuse(
                    StatusCode::BAD_REQUEST,
                    "The request was not understood. Reload the page.",
                );
            };
            let Some((desk, _)) = session.opened.get() else {
                return refuse(StatusCode::SERVICE_UNAVAILABLE, "The notes are still being read.");
            };
            match work(&mut desk.lock().unwrap_or_else(PoisonError::into_inner), request) {
                Ok(answer) => answer.into_response(),
                Err(error @ (DeskError::NotSaved(_) | DeskError::NotRead(_))) => {
                    refuse(StatusCode::INTERNAL_SERVER_ERROR, &error.to_string())
                }
                Err(error) => refuse(StatusCode::UNPROCESSABLE_ENTITY, &error.to_string()),
            }
        },
    )
}

fn refuse(status: StatusCode, message: &str) -> Response {
    (status, message.to_owned()).into_response()
}
