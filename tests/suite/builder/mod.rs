//! Short kernels and value kernels.
