//! The on-disk cache of compiled kernels and driver pipelines.
//!
//! It never fails: whatever goes wrong is a miss, or a store that keeps nothing. What it returns
//! was stored by this user under the same key, and is whole.

mod folder;
mod settings;

#[cfg(feature = "fuzzing")]
pub(crate) use folder::fuzz;
pub use settings::DiskCache;
use volten_compiler::{Cache, Digest, digest};

use self::folder::{Folder, Key};

/// The cache as it is set up just now.
#[derive(Debug)]
pub(crate) struct OpenCache(Folder);

impl OpenCache {
    /// `None` if it is off, or its folder is unfit for use.
    pub(crate) fn open() -> Option<Self> {
        settings::folder().map(Self)
    }
}

/// Calls `compile` with the cache, if it is on.
pub(crate) fn with_cache<T>(compile: impl FnOnce(Option<&dyn Cache>) -> T) -> T {
    compile(OpenCache::open().as_ref().map(|cache| cache as _))
}

/// What [`remember`] has stored under this key, if the cache still has it.
pub fn recall(key: &str) -> Option<Vec<u8>> {
    OpenCache::open()?.load(digest(["finding", key]))
}

/// Stores what a measurement has found, if the cache is on.
pub fn remember(key: &str, finding: &[u8]) {
    OpenCache::open().inspect(|cache| cache.store(digest(["finding", key]), finding));
}

impl Cache for OpenCache {
    fn load(&self, key: Digest) -> Option<Vec<u8>> {
        self.0.load(in_this_release(key))
    }

    fn store(&self, key: Digest, bytes: &[u8]) {
        if let Err(error) = self.0.store(in_this_release(key), bytes) {
            tracing::debug!(%error, "cannot write to the disk cache");
        }
    }
}

fn in_this_release(key: Digest) -> Key {
    Key(digest([env!("CARGO_PKG_VERSION").as_bytes(), &key]))
}
