//! The releases whose API every later commit keeps.

pub(crate) struct Release {
    /// Its folder of programs in `tests/frozen/`.
    pub name: &'static str,
    /// `None` until the release is made.
    pub commit: Option<&'static str>,
}

pub(crate) const RELEASES: &[Release] = &[
    Release { name: "0.1", commit: Some("b5069c62416f9c3c2ae3d105ad267df662eb96a4") },
    Release { name: "0.2", commit: None },
];
