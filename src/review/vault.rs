//! Holds the notes' text outside memory: in a file with no name, under a key that is never stored.

use std::{
    fs::File,
    io,
    os::unix::fs::FileExt,
    path::Path,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use chacha20::{
    ChaCha20,
    cipher::{KeyIvInit, StreamCipher},
};

use crate::domain::NoteText;

pub struct Vault {
    file: File,
    key: [u8; 32],
    end: AtomicU64,
}

#[derive(Clone, Copy)]
pub struct Slot {
    start: u64,
    length: u32,
}

impl Vault {
    pub fn in_folder(folder: &Path) -> io::Result<Self> {
        let mut key = [0; 32];
        getrandom::fill(&mut key).map_err(io::Error::other)?;
        Ok(Self { file: tempfile::tempfile_in(folder)?, key, end: 0.into() })
    }

    pub fn put(&self, text: NoteText) -> io::Result<Slot> {
        let mut bytes = text.into_exposed().into_bytes();
        let start = self.end.fetch_add(bytes.len() as u64, Relaxed);
        self.scramble(start, &mut bytes);
        self.file.write_all_at(&bytes, start)?;
        Ok(Slot { start, length: bytes.len() as u32 })
    }

    pub fn get(&self, slot: Slot) -> io::Result<NoteText> {
        let mut bytes = vec![0; slot.length as usize];
        self.file.read_exact_at(&mut bytes, slot.start)?;
        self.scramble(slot.start, &mut bytes);
        String::from_utf8(bytes).map(NoteText::from).map_err(|_| io::ErrorKind::InvalidData.into())
    }

    /// No two texts start at one place, which so serves as the nonce.
    fn scramble(&self, start: u64, bytes: &mut [u8]) {
        let mut nonce = [0; 12];
        nonce[..8].copy_from_slice(&start.to_le_bytes());
        ChaCha20::new(&self.key.into(), &nonce.into()).apply_keystream(bytes);
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    #[test]
    fn the_file_has_no_name_and_no_readable_text() {
        let folder = tempfile::tempdir().unwrap();
        let vault = Vault::in_folder(folder.path()).unwrap();
        let slots =
            ["Röker dagligen", "", "Röker dagligen"].map(|it| vault.put(it.into()).unwrap());
        let texts = slots.map(|slot| vault.get(slot).unwrap().into_exposed());
        assert_eq!(texts, ["Röker dagligen", "", "Röker dagligen"]);
        let mut stored = Vec::new();
        (&vault.file).read_to_end(&mut stored).unwrap();
        assert!(!String::from_utf8_lossy(&stored).contains("dagligen"));
        assert_ne!(stored[..15], stored[15..]);
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}
