//! The parts of the device between which barriers order work.

use std::fmt;

use ash::vk;

/// Where an access to memory happens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// A kernel.
    Compute,
    /// A copy or a fill.
    Transfer,
    /// The fetch of an indirect dispatch's counts.
    Indirect,
    /// The host, through mapped memory.
    Host,
}

impl Stage {
    /// Every stage, in the order of its discriminant.
    pub const ALL: &[Self] = &[Self::Compute, Self::Transfer, Self::Indirect, Self::Host];

    /// The stage's flag, its reads and its writes. Host writes need no barrier.
    fn scope(self) -> (vk::PipelineStageFlags, vk::AccessFlags, vk::AccessFlags) {
        use vk::{AccessFlags as A, PipelineStageFlags as P};
        match self {
            Self::Compute => (P::COMPUTE_SHADER, A::SHADER_READ | A::UNIFORM_READ, A::SHADER_WRITE),
            Self::Transfer => (P::TRANSFER, A::TRANSFER_READ, A::TRANSFER_WRITE),
            Self::Indirect => (P::DRAW_INDIRECT, A::INDIRECT_COMMAND_READ, A::empty()),
            Self::Host => (P::HOST, A::HOST_READ, A::empty()),
        }
    }
}

/// A set of [`Stage`]s.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Stages(u8);

impl Stages {
    /// Whether the set is empty.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether `stage` is in the set.
    #[inline]
    pub fn contains(self, stage: Stage) -> bool {
        self.0 & Self::from(stage).0 != 0
    }

    /// Adds `stages`.
    #[inline]
    pub fn insert(&mut self, stages: impl Into<Self>) {
        self.0 |= stages.into().0;
    }

    /// The stages in the set.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Stage> + Clone {
        Stage::ALL.iter().copied().filter(move |&stage| self.contains(stage))
    }

    #[inline]
    pub(crate) fn scope(self) -> (vk::PipelineStageFlags, vk::AccessFlags, vk::AccessFlags) {
        let union = |a: (_, _, _), b: (_, _, _)| (a.0 | b.0, a.1 | b.1, a.2 | b.2);
        if self == Stage::Compute.into() {
            return Stage::Compute.scope();
        }
        self.iter().map(Stage::scope).fold(Default::default(), union)
    }
}

impl From<Stage> for Stages {
    #[inline]
    fn from(stage: Stage) -> Self {
        Self(1 << stage as u8)
    }
}

impl fmt::Debug for Stages {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
