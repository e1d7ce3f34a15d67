//! The files of the cache, which any number of processes share with no lock.
//!
//! An entry is written under a name of its own and renamed into place, so a reader sees all of it
//! or none. It holds its key and a checksum, so damage is a miss. Its modification time is that of
//! its last use.
//!
//! The ledger is a file whose length is the number of blocks in use. A store appends to it, which
//! is atomic, and lists the folder only when that length passes the bound. Listing puts the length
//! right, so a ledger that is lost or wrong is repaired.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use volten_types::sort::sort_by;

const MAGIC: &[u8] = b"volten cache 1\n";
const ENTRY: &str = "volten-entry";
const DRAFT: &str = "volten-draft";
const LEDGER: &str = "size.volten-ledger";

/// Sizes are counted as a file system would, in whole blocks.
const BLOCK: u64 = 4096;

/// A draft this old belongs to a process that died.
const DRAFT_LIFE: Duration = Duration::from_secs(3600);

/// Names one entry: a digest of everything that affects its contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Key(pub [u8; 32]);

/// A folder that only this user can change.
#[derive(Debug)]
pub(super) struct Folder {
    path: PathBuf,
    max_blocks: u64,
}

impl Folder {
    pub(super) fn open(path: &Path, max_bytes: u64) -> io::Result<Self> {
        let metadata = path.metadata().or_else(|_| {
            let mut builder = DirBuilder::new();
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
            builder.recursive(true).create(path)?;
            path.metadata()
        })?;
        if !metadata.is_dir() {
            return Err(io::ErrorKind::NotADirectory.into());
        }
        if !is_private(&metadata) {
            return Err(io::Error::other("another user owns the folder or can write to it"));
        }
        Ok(Self { path: path.to_owned(), max_blocks: max_bytes / BLOCK })
    }

    pub(super) fn load(&self, key: Key) -> Option<Vec<u8>> {
        let path = self.entry(key);
        // Opening a pipe would block.
        path.symlink_metadata().ok().filter(Metadata::is_file)?;
        // Windows sets a file's time only through a handle that may write, which a read-only cache refuses.
        let open = |write| File::options().read(true).write(write).open(&path);
        let mut file = open(cfg!(windows)).or_else(|_| open(false)).ok()?;
        // Whoever can write to a parent can swap the folder, so the open file is checked as well.
        file.metadata().ok().filter(|m| is_private(m) && m.len() / BLOCK <= self.max_blocks)?;
        let mut header = vec![0; header_of(key, &[]).len()];
        let mut bytes = Vec::new();
        file.read_exact(&mut header).ok()?;
        file.read_to_end(&mut bytes).ok()?;
        if header != header_of(key, &bytes) {
            tracing::debug!(?path, "ignoring a damaged entry of the disk cache");
            return None;
        }
        // A read-only cache has no use for the time.
        let _ = file.set_modified(SystemTime::now());
        Some(bytes)
    }

    pub(super) fn store(&self, key: Key, bytes: &[u8]) -> io::Result<()> {
        let header = header_of(key, bytes);
        let blocks = ((header.len() + bytes.len()) as u64).div_ceil(BLOCK);
        if blocks > self.low_mark() {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let entry = self.entry(key);
        let draft =
            entry.with_extension(format!("{:016x}.{DRAFT}", RandomState::new().hash_one(0)));
        let mut file = private_file().create_new(true).open(&draft)?;
        let written = file.write_all(&header).and_then(|()| file.write_all(bytes));
        // The file system's own clock is coarser than the one that `load` uses.
        let _ = file.set_modified(SystemTime::now());
        drop(file);
        written
            .and_then(|()| fs::rename(&draft, &entry))
            .inspect_err(|_| drop(fs::remove_file(&draft)))?;

        // With no ledger to go by, only a listing can keep the bound.
        match self.count(blocks) {
            Ok(total) if total > blocks && total <= self.max_blocks => Ok(()),
            _ => self.trim(),
        }
    }

    /// Adds to the ledger, and returns its total.
    fn count(&self, blocks: u64) -> io::Result<u64> {
        let mut ledger = private_file().create(true).append(true).open(self.path.join(LEDGER))?;
        ledger.write_all(&vec![0; blocks as usize])?;
        Ok(ledger.metadata()?.len())
    }

    /// Removes the least recently used entries, down to the low mark, and dead drafts.
    fn trim(&self) -> io::Result<()> {
        let counted = self.count(0).unwrap_or(0);
        let mut entries = Vec::new();
        for file in fs::read_dir(&self.path)?.flatten() {
            let Some(metadata) = file.metadata().ok().filter(Metadata::is_file) else { continue };
            let used = metadata.modified()?;
            match file.file_name().to_string_lossy().split('.').collect::<Vec<_>>()[..] {
                [key, ENTRY] if is_hex(key, 64) => {
                    entries.push((used, metadata.len().div_ceil(BLOCK).max(1), file.path()));
                }
                [key, nonce, DRAFT]
                    if is_hex(key, 64)
                        && is_hex(nonce, 16)
                        && used.elapsed().is_ok_and(|age| age > DRAFT_LIFE) =>
                {
                    drop(fs::remove_file(file.path()));
                }
                _ => {}
            }
        }
        sort_by(&mut entries, Ord::cmp);
        let mut total: u64 = entries.iter().map(|(_, blocks, _)| blocks).sum();
        for (_, blocks, path) in &entries {
            if total <= self.low_mark() {
                break;
            }
            // Another process may have been quicker.
            if fs::remove_file(path).is_ok() || !path.exists() {
                total -= blocks;
            }
        }
        // What others have stored meanwhile may not have been listed.
        let meanwhile = self.count(0)?.saturating_sub(counted);
        private_file().open(self.path.join(LEDGER))?.set_len(total + meanwhile)
    }

    /// Trimming leaves room, so that the stores that follow need no listing.
    fn low_mark(&self) -> u64 {
        self.max_blocks - self.max_blocks / 4
    }

    fn entry(&self, key: Key) -> PathBuf {
        let name: String = key.0.iter().map(|byte| format!("{byte:02x}")).collect();
        self.path.join(name).with_extension(ENTRY)
    }
}

fn header_of(key: Key, bytes: &[u8]) -> Vec<u8> {
    let length = (bytes.len() as u64).to_le_bytes();
    [MAGIC, &key.0, &length, &crc32fast::hash(bytes).to_le_bytes()].concat()
}

fn is_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

fn private_file() -> OpenOptions {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true);
    options
}

#[cfg(unix)]
fn is_private(metadata: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    // SAFETY: `geteuid` has no preconditions, and cannot fail.
    let user = unsafe { libc::geteuid() };
    metadata.uid() == user && metadata.mode() & 0o022 == 0
}

/// The default folder is inside the user's profile, which is private.
#[cfg(not(unix))]
fn is_private(_: &Metadata) -> bool {
    true
}

#[cfg(feature = "fuzzing")]
pub(crate) mod fuzz;
#[cfg(test)]
mod tests;
