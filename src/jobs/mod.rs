//! The work of the file commands, from a reader to records. The command line and the Python package
//! both call it, and so give the same answers.

mod counting;
mod doubts;
mod labelling;
mod lists;
mod statuses;

use std::{fmt::Display, io, num::NonZeroUsize};

pub use doubts::Doubts;
pub use lists::{
    ListError, birth_dates, index_dates, options_for_birth_dates, options_for_index_dates,
};
pub use statuses::{at_index_dates, in_batches, screening};

use crate::{
    classify::Classifier,
    formats::{Doubt, Place, Reader, Row},
};

/// Hears what is wrong with the input. Nothing that it is told quotes a note.
pub trait Listener {
    /// The row is left out.
    fn reject(&mut self, place: &Place, why: &dyn Display);

    fn warn(&mut self, warning: &dyn Display);

    /// Asked after each batch of rows. An error ends the job.
    fn go_on(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Rows to label.
pub struct Job<'a> {
    pub reader: &'a mut Reader,
    pub classifier: &'a Classifier,
    pub threads: NonZeroUsize,
    pub listener: &'a mut dyn Listener,
}

impl Job<'_> {
    /// See [`Reader::fold_batches`].
    fn fold_batches<T: Default + Send>(
        &mut self,
        work: impl Fn(&mut T, Row) + Sync,
        mut deliver: impl FnMut(T, &mut dyn Listener) -> io::Result<()>,
    ) -> io::Result<()> {
        self.reader.fold_batches(self.threads, work, |result, bad| {
            bad.iter().for_each(|row| self.listener.reject(&row.place, &row.rejection));
            deliver(result, self.listener)?;
            self.listener.go_on()
        })
    }
}

/// For work whose result needs dates.
pub fn warn_if_undated(reader: &Reader, listener: &mut dyn Listener) {
    reader.doubts().filter(|it| *it == Doubt::NoDates).for_each(|it| listener.warn(&it));
}

/// Once all is read, tells of what looks like a wrong setting.
pub fn warn_of_settings(reader: &Reader, listener: &mut dyn Listener) {
    reader.doubts().filter(|it| *it != Doubt::NoDates).for_each(|it| listener.warn(&it));
}
