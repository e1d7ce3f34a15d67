//! The on-disk cache of compiled kernels and driver pipelines.
//!
//! It never fails: whatever goes wrong is a miss, or a store that keeps nothing. What it returns
//! was stored by this user under the same key, and is whole.

mod folder;
mod settings;

#[cfg(feature = "fuzzing")]
pub(crate) use folder::fuzz;
pub use settings::DiskCache;
use sha2::{Digest, Sha256};

/// Names one entry: a digest of everything that affects its contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Key([u8; 32]);

impl Key {
    /// The key for `parts` in this release of volten.
    pub(crate) fn new(parts: &[&[u8]]) -> Self {
        Self(digest([env!("CARGO_PKG_VERSION").as_bytes()].iter().chain(parts)))
    }
}

/// The SHA-256 of a list, in which it matters where each part ends.
pub(crate) fn digest(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> [u8; 32] {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.as_ref().len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hasher.finalize().into()
}

/// Whether [`store`] would keep anything.
pub(crate) fn is_on() -> bool {
    settings::folder().is_some()
}

/// The bytes stored under `key`, if they are there and whole.
pub(crate) fn load(key: Key) -> Option<Vec<u8>> {
    settings::folder()?.load(key)
}

/// Keeps `bytes` under `key` if it can.
pub(crate) fn store(key: Key, bytes: &[u8]) {
    if let Some(Err(error)) = settings::folder().map(|folder| folder.store(key, bytes)) {
        tracing::debug!(%error, "cannot write to the disk cache");
    }
}
