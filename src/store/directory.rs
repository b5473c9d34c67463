//! The state directory: its lock, whose it is, and a folder for each partition.

use std::{
    fs::{self, DirBuilder, File, OpenOptions, Permissions, TryLockError},
    io::{self, Write},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::PartitionStore;

const FORMAT: u64 = 1;
const MANIFEST: &str = "smokestream.json";
const PARTITION_FOLDER: &str = "ledger-partition-";
/// sled copes badly with a write that fails, so the service stops while there is still room.
const MIN_FREE_BYTES: u64 = 32 << 20;

/// The ledger of which a directory holds a copy.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Owner {
    pub cluster_id: String,
    pub ledger_topic: String,
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    format: u64,
    #[serde(flatten)]
    owner: Option<Owner>,
}

pub struct StateDir {
    path: PathBuf,
    _lock: File,
}

impl StateDir {
    /// Takes the directory for this process, and empties it of any other deployment's state.
    pub fn open(path: &Path, owner: &Owner) -> Result<Self> {
        let (path, lock) = create(path).with_context(|| {
            format!("cannot use {} for state; name a writable --state-dir", path.display())
        })?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => bail!(
                "the state directory {} is locked by another smokestream; \
                 give each instance its own --state-dir",
                path.display()
            ),
            Err(TryLockError::Error(error)) => return Err(error).context("locking --state-dir"),
        }
        let directory = Self { path, _lock: lock };
        directory.check_free_space()?;
        directory.claim(owner)?;
        Ok(directory)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn claim(&self, owner: &Owner) -> Result<()> {
        let (file, shown) = (self.path.join(MANIFEST), self.path.display());
        let found = fs::read(&file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        match found {
            Some(Manifest { format, .. }) if format > FORMAT => bail!(
                "the state directory {shown} has format {format}, and this smokestream reads up to \
                 format {FORMAT}; run the newer smokestream, or delete the directory to rebuild it"
            ),
            Some(Manifest { owner: Some(other), .. }) if other == *owner => return Ok(()),
            Some(Manifest { owner: Some(other), .. }) => tracing::warn!(
                "the state directory {shown} is from another deployment ({} on cluster {}); \
                 discarding it and restoring from this ledger; give each its own --state-dir",
                other.ledger_topic,
                other.cluster_id
            ),
            _ if self.partitions()?.is_empty() => {}
            _ => tracing::warn!(
                "the state directory {shown} is corrupt; discarding it and restoring from the ledger"
            ),
        }
        self.partitions()?.into_iter().try_for_each(|partition| self.remove(partition))?;
        let manifest = Manifest { format: FORMAT, owner: Some(owner.clone()) };
        Ok(private_file().truncate(true).open(file)?.write_all(&serde_json::to_vec(&manifest)?)?)
    }

    /// The partitions that have a folder.
    pub fn partitions(&self) -> Result<Vec<i32>> {
        let mut partitions = Vec::new();
        for entry in fs::read_dir(&self.path)? {
            let name = entry?.file_name();
            let number = name.to_str().and_then(|name| name.strip_prefix(PARTITION_FOLDER));
            partitions.extend(number.and_then(|number| number.parse::<i32>().ok()));
        }
        Ok(partitions)
    }

    /// The partition's state, or an empty one if that is missing or damaged.
    pub fn partition(&self, partition: i32, cache_bytes: u64) -> Result<PartitionStore> {
        let open = || {
            private_folder().create(self.folder(partition))?;
            PartitionStore::open(&self.folder(partition), cache_bytes)
        };
        open().or_else(|error| {
            tracing::warn!(
                partition,
                "discarding corrupt local state and restoring it from the ledger: {error:#}"
            );
            self.remove(partition)?;
            open().with_context(|| format!("creating state in {}", self.path.display()))
        })
    }

    /// Drop the partition's store first.
    pub fn remove(&self, partition: i32) -> Result<()> {
        match fs::remove_dir_all(self.folder(partition)) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                Err(error).context(format!("removing {}", self.folder(partition).display()))
            }
            _ => Ok(()),
        }
    }

    pub fn check_free_space(&self) -> Result<()> {
        self.check_room_for(MIN_FREE_BYTES)
    }

    pub(super) fn check_room_for(&self, bytes: u64) -> Result<()> {
        let disk = rustix::fs::statvfs(&self.path)?;
        let free = disk.f_bavail.saturating_mul(disk.f_frsize);
        ensure!(
            free >= bytes,
            "the disk that holds {} is full ({} MiB free); free some space or move --state-dir, \
             and start again: nothing is lost",
            self.path.display(),
            free >> 20
        );
        Ok(())
    }

    fn folder(&self, partition: i32) -> PathBuf {
        self.path.join(format!("{PARTITION_FOLDER}{partition}"))
    }
}

fn create(path: &Path) -> io::Result<(PathBuf, File)> {
    private_folder().create(path)?;
    if fs::read_dir(path)?.next().is_none() {
        // A mounted volume may belong to someone else. Its contents are private either way.
        _ = fs::set_permissions(path, Permissions::from_mode(0o700));
    }
    Ok((path.canonicalize()?, private_file().open(path.join("lock"))?))
}

fn private_folder() -> DirBuilder {
    let mut builder = DirBuilder::new();
    builder.recursive(true).mode(0o700);
    builder
}

fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.create(true).write(true).mode(0o600);
    options
}
