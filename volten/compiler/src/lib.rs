//! The compiler inside volten: from Rust, WGSL, GLSL and SPIR-V to hardened kernels. It knows no device,
//! and keeps no state between calls.
//!
//! It has no API of its own: every item is hidden and may change in any release, and `volten` depends on its
//! exact version. For those who work on it:
//!
//! | Start at | For |
//! |---|---|
//! | `Shader` | A complete shader, compiled to a `Program` |
//! | `Declaration` | A value kernel or a short kernel, with the feature `wgsl` or `glsl` |
//! | `rust::Kernel` | A kernel written in Rust, with the feature `rust` |
//! | `Function`, `Template`, `link` | Making one program of several |
//! | `sequence` | Running many small dispatches in one workgroup |
//! | `Program` | Its `interface`, its saved form, and the code for one device |

#[cfg(any(feature = "rust", feature = "wgsl", feature = "glsl"))]
mod builder;
mod cache;
mod error;
mod frontend;
mod host;
#[doc(hidden)]
pub mod interface;
mod link;
mod program;
#[cfg(feature = "rust")]
#[doc(hidden)]
pub mod rust;
mod saved;
mod shader;
mod spirv;
mod types;

#[cfg(any(feature = "wgsl", feature = "glsl"))]
#[doc(hidden)]
pub use builder::{Data, Declaration, Kind};
#[doc(hidden)]
pub use cache::{Cache, Digest, digest};
#[doc(hidden)]
pub use error::{Error, Result, show_compile_error};
#[cfg(any(feature = "wgsl", feature = "glsl"))]
#[doc(hidden)]
pub use frontend::Language;
#[doc(hidden)]
pub use frontend::{SourceFile, Syntax};
#[doc(hidden)]
pub use host::HostType;
#[doc(hidden)]
pub use link::{Coverage, Function, Hook, Node, Template, Wire, link, sequence};
#[doc(hidden)]
pub use program::Program;
#[doc(hidden)]
pub use saved::MAX_SAVED_BYTES;
#[doc(hidden)]
pub use shader::{Code, ReadShader, Shader};
#[doc(hidden)]
pub use spirv::{ADDRESS_ALIGNMENT, ConstantValue, MAX_BINDING_BYTES, Trust, debug_buffer};
#[doc(hidden)]
pub use types::{Field, Type};

/// Raised whenever the same input compiles to other bytes, so that nothing which an earlier
/// revision made is taken for current.
#[doc(hidden)]
pub const REVISION: u32 = 5;
