//! A table that Python gives: a file, or chunks of rows, which become JSON Lines as they are read.

use std::{
    io::{self, Cursor, Read},
    path::PathBuf,
    sync::{Arc, Mutex},
};

use pyo3::{
    prelude::*,
    types::{PyDict, PyIterator, PyString},
};
use smokestream::formats::{InputFormat, ReadOptions, Reader};

use crate::refused;

#[derive(FromPyObject)]
pub enum Table {
    File(PathBuf),
    /// With a function that gives any value as JSON.
    Chunks(Py<PyIterator>, Py<PyAny>),
}

/// The first exception that Python raised while a job ran.
pub type Raised = Arc<Mutex<Option<PyErr>>>;

/// Keeps the exception for the caller, and gives an error that stops the job.
pub fn keep(raised: &Raised, error: PyErr) -> io::Error {
    raised.lock().expect("nothing panics under this lock").get_or_insert(error);
    io::Error::other("Python raised an exception")
}

impl Table {
    pub fn open(self, name: &str, options: ReadOptions, raised: &Raised) -> PyResult<Reader> {
        match self {
            Self::File(path) => Reader::open(&[path], options).map_err(refused),
            Self::Chunks(chunks, as_json) => {
                let stream =
                    Chunks { chunks, as_json, rest: Cursor::default(), raised: Arc::clone(raised) };
                let options = ReadOptions { format: Some(InputFormat::Json), ..options };
                Ok(Reader::of_stream(name, Box::new(stream), options))
            }
        }
    }
}

struct Chunks {
    chunks: Py<PyIterator>,
    as_json: Py<PyAny>,
    rest: Cursor<Vec<u8>>,
    raised: Raised,
}

/// Text is written here, several times faster than Python would.
fn json_lines(rows: &Bound<PyAny>, as_json: &Bound<PyAny>) -> PyResult<Vec<u8>> {
    let mut out = Vec::new();
    for row in rows.try_iter()? {
        out.push(b'{');
        for (at, (name, value)) in row?.cast::<PyDict>()?.iter().enumerate() {
            out.extend((at > 0).then_some(b','));
            serde_json::to_writer(&mut out, &name.str()?.to_string_lossy()).map_err(refused)?;
            out.push(b':');
            match value.cast::<PyString>().ok().and_then(|text| text.to_str().ok()) {
                Some(text) => serde_json::to_writer(&mut out, text).map_err(refused)?,
                None => out.extend(as_json.call1((value,))?.extract::<&str>()?.as_bytes()),
            }
        }
        out.extend(b"}\n");
    }
    Ok(out)
}

impl Read for Chunks {
    /// This is all that needs the GIL, beside the look for Ctrl-C.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.rest.position() == self.rest.get_ref().len() as u64 {
            let next = Python::attach(|py| {
                let chunk = self.chunks.bind(py).clone().next().transpose()?;
                chunk.map(|rows| json_lines(&rows, self.as_json.bind(py))).transpose()
            });
            self.rest = Cursor::new(next.map_err(|it| keep(&self.raised, it))?.unwrap_or_default());
        }
        self.rest.read(buffer)
    }
}
