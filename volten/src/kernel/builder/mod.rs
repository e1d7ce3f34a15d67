//! Short kernels and value kernels.
//!
//! [`source`] wraps the user's text in declarations, so that it compiles to a *body*: a function
//! for one thread, which finds its inputs in private variables and leaves its results in them.
//! [`link`] writes the entry point round one body, or round several for [`fuse`], in SPIR-V.

#[cfg(any(feature = "wgsl", feature = "glsl"))]
mod api;
#[cfg(any(feature = "wgsl", feature = "glsl"))]
mod compile;
#[cfg(any(feature = "wgsl", feature = "glsl"))]
mod declaration;
pub(crate) mod fuse;
mod link;
#[cfg(any(feature = "wgsl", feature = "glsl"))]
mod source;

#[cfg(any(feature = "wgsl", feature = "glsl"))]
pub use api::KernelBuilder;
