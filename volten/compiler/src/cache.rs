//! Where a front end's output is kept between runs, and how it is named there.

use sha2::{Digest as _, Sha256};

/// A SHA-256.
pub type Digest = [u8; 32];

/// Keeps bytes under a digest of all that they were made from. It may forget anything.
pub trait Cache {
    /// Just what was stored under `key`, or nothing.
    fn load(&self, key: Digest) -> Option<Vec<u8>>;

    /// Keeps `bytes` under `key` if it can.
    fn store(&self, key: Digest, bytes: &[u8]);
}

/// The digest of a list, in which it matters where each part ends.
pub fn digest(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Digest {
    let mut hasher = Sha256::new();
    for part in parts {
        add(&mut hasher, part.as_ref());
    }
    finish(hasher)
}

#[inline(never)]
fn add(hasher: &mut Sha256, part: &[u8]) {
    hasher.update((part.len() as u64).to_le_bytes());
    hasher.update(part);
}

#[inline(never)]
fn finish(hasher: Sha256) -> Digest {
    hasher.finalize().into()
}

#[cfg(test)]
mod tests {
    use super::digest;

    #[test]
    fn a_digest_tells_where_parts_end() {
        assert_ne!(digest(["ab", "c"]), digest(["a", "bc"]));
    }
}
