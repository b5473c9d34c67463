//! The native part of the Python package. Rows come in as dicts, and records leave as JSON Lines or CSV.

mod call;
mod table;

use std::path::PathBuf;

use pyo3::{exceptions::PyValueError, prelude::*};
use serde_json::json;
use smokestream::{
    classify::{Classifier, Settings},
    cohort::Screening,
    domain::{DocumentLabel, Note, PatientStatus, SentenceLabel},
    formats::{QuotingFormat, parse_date, read_body},
    jobs::{self, Doubts},
};

use crate::call::{Answer, Call, Request};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn refused(error: impl std::error::Error) -> PyErr {
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |it| it.source());
    PyValueError::new_err(Vec::from_iter(causes.map(ToString::to_string)).join(": "))
}

#[pyclass(frozen)]
struct Engine(Classifier);

#[pymethods]
impl Engine {
    #[new]
    fn new(
        py: Python,
        language: String,
        quit_months: Option<u32>,
        lexicon: Option<PathBuf>,
        model: Option<PathBuf>,
    ) -> PyResult<Self> {
        let settings = Settings { language, quit_months, lexicon, model };
        py.detach(|| Classifier::load(&settings).map(Self).map_err(refused))
    }

    fn has_other_lexicon(&self) -> bool {
        self.0.has_other_lexicon()
    }

    fn classify(
        &self,
        py: Python,
        request: Request,
        by_sentence: bool,
        quotes: bool,
    ) -> PyResult<Answer> {
        Call::run(py, request, |call, out| {
            let format = QuotingFormat { format: call.format, has_quotes: quotes };
            match by_sentence {
                true => format.write_header::<SentenceLabel>(out)?,
                false => format.write_header::<DocumentLabel>(out)?,
            }
            call.on_notes(&self.0, |mut job| job.write_labels((format, by_sentence), out))
        })
    }

    fn patients(&self, py: Python, request: Request) -> PyResult<Answer> {
        Call::run(py, request, |call, out| {
            let (query, index, format) = (call.query(false)?, call.index()?, call.format);
            let charts = call.on_notes(&self.0, |mut job| job.count())?.into_charts();
            let render = |statuses: Vec<PatientStatus>| {
                let mut lines = Vec::new();
                statuses.iter().try_for_each(|it| format.write(&mut lines, it)).map(|()| lines)
            };
            format.write_header::<PatientStatus>(out)?;
            let mut deliver = |lines: std::io::Result<Vec<u8>>| {
                out.extend(lines?);
                Ok(())
            };
            match index {
                Some(index) => {
                    deliver(render(jobs::at_index_dates(charts, &query, index, &mut call.heard)))
                }
                None => jobs::in_batches(
                    charts,
                    (&query, call.threads, &mut call.heard),
                    render,
                    deliver,
                ),
            }
        })
    }

    fn screen(&self, py: Python, request: Request) -> PyResult<Answer> {
        Call::run(py, request, |call, out| {
            let query = call.query(true)?;
            let charts = call.on_notes(&self.0, |mut job| job.count())?.into_charts();
            let doubts = Doubts::new(&query, None);
            call.format.write_header::<Screening>(out)?;
            let mut results = charts
                .into_iter()
                .filter_map(|(id, it)| jobs::screening(&id, &it.open(&id), &doubts));
            results.try_for_each(|result| call.format.write(out, &result))?;
            doubts.warn(None, &mut call.heard);
            Ok(())
        })
    }

    /// The text as it is read, and its explanation as JSON.
    fn explain(
        &self,
        py: Python,
        text: String,
        date: Option<String>,
        field: Option<String>,
    ) -> PyResult<(String, String)> {
        py.detach(|| {
            let text = read_body(text).map_err(refused)?;
            let date = date.map(|typed| parse_date(&typed, None)).transpose().map_err(refused)?;
            let field = serde_json::from_value(field.into())
                .map_err(|_| PyValueError::new_err("field must be smoking or tobacco_alcohol"))?;
            let explanation = self.0.explain(&Note { date, field, ..Note::of_text(&text) });
            Ok((text, json!(explanation).to_string()))
        })
    }
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::Engine;
}
