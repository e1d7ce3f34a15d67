//! The compiler inside volten: from Rust, WGSL, GLSL and SPIR-V to hardened kernels. It knows no device,
//! and keeps no state between calls.
//!
//! | Start at | For |
//! |---|---|
//! | [`Shader`] | A complete shader, compiled to a [`Program`] |
//! | `Declaration` | A value kernel or a short kernel, with the feature `wgsl` or `glsl` |
//! | `rust::Kernel` | A kernel written in Rust, with the feature `rust` |
//! | [`Function`], [`Template`], [`link`](link()) | Making one program of several |
//! | [`sequence`] | Running many small dispatches in one workgroup |
//! | [`Program`] | Its [`interface`], its saved form, and the code for one device |

#[cfg(any(feature = "rust", feature = "wgsl", feature = "glsl"))]
mod builder;
mod cache;
mod error;
mod frontend;
mod host;
pub mod interface;
mod link;
mod program;
#[cfg(feature = "rust")]
pub mod rust;
mod saved;
mod shader;
mod spirv;
mod types;

#[cfg(any(feature = "wgsl", feature = "glsl"))]
pub use builder::{Data, Declaration, Kind};
pub use cache::{Cache, Digest, digest};
pub use error::{Error, Result, show_compile_error};
#[cfg(any(feature = "wgsl", feature = "glsl"))]
pub use frontend::Language;
pub use frontend::{SourceFile, Syntax};
pub use host::HostType;
pub use link::{Coverage, Function, Hook, Node, Template, Wire, link, sequence};
pub use program::Program;
pub use saved::MAX_SAVED_BYTES;
pub use shader::{Code, ReadShader, Shader};
pub use spirv::{ADDRESS_ALIGNMENT, ConstantValue, MAX_BINDING_BYTES, Trust, debug_buffer};
pub use types::{Field, Type};

/// Raised whenever the same input compiles to other bytes, so that nothing which an earlier
/// revision made is taken for current.
pub const REVISION: u32 = 5;
