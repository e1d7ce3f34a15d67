//! The on-disk cache of compiled kernels and driver pipelines.

/// Names one entry: a digest of everything that affects its contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Key([u8; 32]);

impl Key {
    /// The key for `parts` in this release of volten.
    pub(crate) fn new(parts: &[&[u8]]) -> Self {
        let _ = parts;
        Self([0; 32])
    }
}

/// Whether [`store`] would keep anything.
pub(crate) fn is_on() -> bool {
    false
}

/// The bytes stored under `key`, if they are there and whole.
pub(crate) fn load(key: Key) -> Option<Vec<u8>> {
    let _ = key;
    None
}

/// Keeps `bytes` under `key` if it can.
pub(crate) fn store(key: Key, bytes: &[u8]) {
    let _ = (key, bytes);
}

/// What `volten` exports from this module.
pub(crate) mod exports {}
