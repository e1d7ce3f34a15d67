//! Compiles shaders ahead of time, and generates a typed Rust function for each.
//!
//! A build script or the `volten` command does the compiling, through `Build`, which needs the
//! feature `build`. The program includes the result with [`include_kernels!`], and links no
//! shader compiler.
//!
//! [`include_kernels!`]: crate::include_kernels

#[doc(hidden)]
pub mod embed;
#[cfg(feature = "build")]
mod tool;

#[cfg(feature = "build")]
pub use tool::{Build, Report, SpirvVal, describe};
