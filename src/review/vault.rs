//! Holds the notes' text outside memory: in a file with no name, under a key that is never stored.

use std::{
    fs::File,
    io::{self, BufWriter, Write},
    os::unix::fs::FileExt,
    path::Path,
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering::Relaxed},
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::Duration,
};

use chacha20::{
    ChaCha20,
    cipher::{KeyIvInit, StreamCipher},
};

use crate::domain::NoteText;

const BUFFER_BYTES: usize = 256 << 10;
const SYNC_EVERY: Duration = Duration::from_millis(250);

pub struct Vault {
    file: File,
    key: [u8; 32],
    texts: AtomicU64,
    /// With how many bytes it has taken.
    writer: Mutex<(BufWriter<File>, u64)>,
}

#[derive(Clone, Copy)]
pub struct Slot {
    start: u64,
    length: u32,
    /// No two texts have the same, so it serves as the nonce.
    number: u64,
}

impl Vault {
    pub fn in_folder(folder: &Path) -> io::Result<Self> {
        let (file, mut key) = (tempfile::tempfile_in(folder)?, [0; 32]);
        getrandom::fill(&mut key).map_err(io::Error::other)?;
        let writer = Mutex::new((BufWriter::with_capacity(BUFFER_BYTES, file.try_clone()?), 0));
        Ok(Self { file, key, texts: 0.into(), writer })
    }

    /// What `fill` puts can be read once this returns. The disk is kept up with meanwhile, or the
    /// first decisions would wait behind gigabytes of text.
    pub fn filled_by<T>(&self, fill: impl FnOnce() -> T) -> io::Result<T> {
        let (filling, has_ended) = mpsc::channel::<()>();
        thread::scope(|scope| {
            let syncing = scope.spawn(move || {
                while has_ended.recv_timeout(SYNC_EVERY) == Err(RecvTimeoutError::Timeout) {
                    self.file.sync_data()?;
                    #[cfg(target_os = "linux")]
                    rustix::fs::fadvise(&self.file, 0, None, rustix::fs::Advice::DontNeed)?;
                }
                io::Result::Ok(())
            });
            let outcome = fill();
            drop(filling);
            syncing.join().expect("syncing does not panic")?;
            self.writer().0.flush().map(|()| outcome)
        })
    }

    fn writer(&self) -> MutexGuard<'_, (BufWriter<File>, u64)> {
        self.writer.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn put(&self, text: NoteText) -> io::Result<Slot> {
        let (mut bytes, number) =
            (text.into_exposed().into_bytes(), self.texts.fetch_add(1, Relaxed));
        self.scramble(number, &mut bytes);
        let (out, end) = &mut *self.writer();
        let slot = Slot { start: *end, length: bytes.len() as u32, number };
        *end += bytes.len() as u64;
        out.write_all(&bytes).map(|()| slot)
    }

    pub fn get(&self, slot: Slot) -> io::Result<NoteText> {
        let mut bytes = vec![0; slot.length as usize];
        self.file.read_exact_at(&mut bytes, slot.start)?;
        self.scramble(slot.number, &mut bytes);
        String::from_utf8(bytes).map(NoteText::from).map_err(|_| io::ErrorKind::InvalidData.into())
    }

    fn scramble(&self, number: u64, bytes: &mut [u8]) {
        let mut nonce = [0; 12];
        nonce[..8].copy_from_slice(&number.to_le_bytes());
        ChaCha20::new(&self.key.into(), &nonce.into()).apply_keystream(bytes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_file_has_no_name_and_no_readable_text() {
        let folder = tempfile::tempdir().unwrap();
        let vault = Vault::in_folder(folder.path()).unwrap();
        let slots = vault
            .filled_by(|| {
                ["Röker dagligen", "", "Röker dagligen"].map(|it| vault.put(it.into()).unwrap())
            })
            .unwrap();
        let texts = slots.map(|slot| vault.get(slot).unwrap().into_exposed());
        assert_eq!(texts, ["Röker dagligen", "", "Röker dagligen"]);
        let mut stored = [0; 30];
        vault.file.read_exact_at(&mut stored, 0).unwrap();
        assert!(!String::from_utf8_lossy(&stored).contains("dagligen"));
        assert_ne!(stored[..15], stored[15..]);
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}
