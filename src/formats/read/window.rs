//! A sliding view of a stream, from which whole records are cut.

use std::io::{self, ErrorKind, Read};

/// Enough rows to make a hand-over between threads cheap, and few enough to stay in cache.
pub const BATCH_BYTES: usize = 256 << 10;

pub struct Window {
    input: Box<dyn Read + Send>,
    /// The bytes read and not yet taken are `buffer[..filled]`.
    buffer: Vec<u8>,
    filled: usize,
    pub ended: bool,
    /// What one read asks for.
    step: usize,
}

impl Window {
    /// A small `size` saves clearing a whole batch's memory for each of many small files.
    pub fn new(input: Box<dyn Read + Send>, size: Option<u64>) -> Self {
        let step =
            size.map_or(BATCH_BYTES, |size| size.clamp(8 << 10, BATCH_BYTES as u64) as usize);
        Self { input, buffer: Vec::new(), filled: 0, ended: false, step }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.buffer[..self.filled]
    }

    /// Waits for one read only, so that a slow sender is answered at once. Within a long record
    /// it reads on until the window has doubled, so that scanning it again stays linear overall,
    /// or, `by_line`, until a line is complete.
    pub fn fill(&mut self, by_line: bool) -> io::Result<()> {
        let in_long_record = self.filled >= BATCH_BYTES / 2;
        if self.buffer.len() < (2 * self.filled).max(1) {
            self.buffer.resize((2 * self.filled).max(self.step), 0);
        }
        while !self.ended && self.filled < self.buffer.len() {
            match self.input.read(&mut self.buffer[self.filled..]) {
                Ok(0) => self.ended = true,
                Ok(read) => self.filled += read,
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Err(error) => return Err(error),
            }
            if !in_long_record || by_line && self.bytes().ends_with(b"\n") {
                break;
            }
        }
        Ok(())
    }

    /// Hands over the first `length` bytes without copying them.
    pub fn take(&mut self, length: usize) -> Vec<u8> {
        let rest = self.buffer[length..self.filled].to_vec();
        self.filled = rest.len();
        let mut taken = std::mem::replace(&mut self.buffer, rest);
        taken.truncate(length);
        taken
    }
}
