//! Short kernels and value kernels.

pub(crate) mod fuse;

/// What `volten` exports from this module.
pub(crate) mod exports {}
