//! Joins value kernels that feed each other element by element into one kernel.

use crate::{Kernel, Result};

/// Kernels of one family can be stages of one fused kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Family(u8);

/// What one storage buffer of a stage is connected to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Wire {
    /// The fused kernel's buffer of this index. Indices are dense. Stages share one only if all
    /// of them only read it, in the same role and as the same type.
    Buffer(usize),
    /// For a read-only `Role::Each` buffer: the result of this earlier stage, of the same type.
    Stage(usize),
    /// For a `Role::Result` buffer: only later stages see it.
    Internal,
}

/// One kernel in a fusion, with a wire for each of its storage buffers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stage<'a> {
    pub kernel: &'a Kernel,
    pub wires: &'a [Wire],
}

/// `None` for a kernel that cannot be fused.
pub(crate) fn family(kernel: &Kernel) -> Option<Family> {
    let _ = kernel;
    None
}

/// One kernel that does what `stages` do in turn on one thread count, with the same rounding.
///
/// Only the last stage writes anything but its result, or has its result wired to a buffer, and no
/// stage reads what another writes except through [`Wire::Stage`]. The `Source::Argument` members
/// of the fused kernel are those of the stages, in order, with their types unchanged. The shape
/// of a buffer wired to a stage is the thread count.
pub(crate) fn fuse(stages: &[Stage<'_>]) -> Result<Kernel> {
    todo!("{stages:?}")
}
