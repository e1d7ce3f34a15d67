//! Saved kernels, shader builds and the disk cache.
