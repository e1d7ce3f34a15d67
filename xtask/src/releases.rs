//! The releases whose API every later commit keeps.

pub(crate) struct Release {
    /// Its folder of programs in `tests/frozen/`.
    pub name: &'static str,
    pub commit: &'static str,
}

pub(crate) const RELEASES: &[Release] =
    &[Release { name: "0.1", commit: "b5069c62416f9c3c2ae3d105ad267df662eb96a4" }];
