//! A table that Python gives: a file, or chunks of JSON Lines that are made as they are read.

use std::{
    io::{self, Cursor, Read},
    path::PathBuf,
    sync::{Arc, Mutex},
};

use pyo3::{prelude::*, types::PyIterator};
use smokestream::formats::{InputFormat, ReadOptions, Reader};

use crate::refused;

#[derive(FromPyObject)]
pub enum Table {
    File(PathBuf),
    Chunks(Py<PyIterator>),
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
            Self::Chunks(chunks) => {
                let stream = Chunks { chunks, rest: Cursor::default(), raised: Arc::clone(raised) };
                let options = ReadOptions { format: Some(InputFormat::Json), ..options };
                Ok(Reader::of_stream(name, Box::new(stream), options))
            }
        }
    }
}

struct Chunks {
    chunks: Py<PyIterator>,
    rest: Cursor<Vec<u8>>,
    raised: Raised,
}

impl Read for Chunks {
    /// This is all that needs the GIL, beside the look for Ctrl-C.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.rest.position() == self.rest.get_ref().len() as u64 {
            let next = Python::attach(|py| {
                let chunk = self.chunks.bind(py).clone().next().transpose()?;
                chunk.map(|it| Ok(it.extract::<&[u8]>()?.to_vec())).transpose()
            });
            self.rest = Cursor::new(next.map_err(|it| keep(&self.raised, it))?.unwrap_or_default());
        }
        self.rest.read(buffer)
    }
}
