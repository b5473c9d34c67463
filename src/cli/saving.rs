//! Files that a long computation writes at its end.

use std::{
    fs::{self, Permissions},
    io::{self, BufWriter, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use tempfile::NamedTempFile;

/// Who may read the file.
#[derive(Clone, Copy)]
pub enum Readers {
    Owner = 0o600,
    /// Those that the umask allows, such as a service under another user.
    Usual = 0o666,
}

/// A path that was found writable before the work began.
pub struct Destination {
    path: PathBuf,
    readers: Readers,
}

impl Destination {
    pub fn check(path: &Path, readers: Readers, inputs: &[PathBuf]) -> anyhow::Result<Self> {
        let check = || {
            let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
            ensure!(path.is_file() || !path.exists(), "it is a folder or a device; name a file");
            let is_input = |input: &PathBuf| input.canonicalize().is_ok_and(|input| input == path);
            ensure!(!inputs.iter().any(is_input), "it is also an input; name another file");
            let destination = Self { path, readers };
            destination.draft()?;
            Ok(destination)
        };
        check().with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn check_if_given(
        path: Option<PathBuf>,
        readers: Readers,
        inputs: &[PathBuf],
    ) -> anyhow::Result<Option<Self>> {
        path.map(|path| Self::check(&path, readers, inputs)).transpose()
    }

    /// Replaces the file in one step, so that nobody reads half of it.
    pub fn save(self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
        let save = || {
            let mut draft = BufWriter::new(self.draft()?);
            write(&mut draft)?;
            let draft = draft.into_inner().map_err(io::IntoInnerError::into_error)?;
            draft.as_file().sync_all()?;
            draft.persist(&self.path).map(drop).map_err(|failed| failed.error)
        };
        save().with_context(|| format!("cannot write {}", self.path.display()))?;
        notice!("Wrote {}", self.path.display());
        Ok(())
    }

    fn draft(&self) -> io::Result<NamedTempFile> {
        let folder = self.path.parent().unwrap_or(&self.path);
        // Its error is plainer than tempfile's, which names the draft.
        fs::metadata(folder)?;
        let permissions = Permissions::from_mode(self.readers as u32);
        tempfile::Builder::new().permissions(permissions).tempfile_in(folder)
    }
}
