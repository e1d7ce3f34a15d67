//! Safe GPU compute on Vulkan: kernels that chain on the device, with no barrier, descriptor or
//! `delete` to write.
//!
//! ```
//! # #[cfg(feature = "rust")] {
//! #[volten::kernel]
//! fn double(#[each] x: f32) -> f32 {
//!     x * 2.0
//! }
//!
//! let gpu = volten::Gpu::new()?;
//! let doubled = double::call(&gpu, &gpu.upload(&[1.0, 2.0])?)?;
//! assert_eq!(doubled.read()?, [2.0, 4.0]);
//! # } Ok::<(), volten::Error>(())
//! ```
//!
//! | Start at | For |
//! |---|---|
//! | [`Gpu`] | A device, and its one ordered stream of work |
//! | [`Buffer`], [`Image`], [`HostBuffer`] | Memory, which may be dropped while work is pending |
//! | [`kernel`](macro@kernel), [`function`], [`closure!`], [`rust`] | Code in Rust |
//! | [`Kernel`], [`Shader`], [`args!`] | Code in WGSL, GLSL or SPIR-V, and calls of it |
//! | [`Plan`] | Work that is described once, then fused and replayed |
//! | [`algo`] | Reduce, scan, filter, sort, search, matrix products, Fourier transforms and random numbers |
//! | [`debug`] | Logs, checks, profiles and memory reports |
//! | [`interop`] | Sharing a device with other Vulkan code, and memory with CUDA |
//!
//! The manual is [`guide`]. A [`Shape`] is `[columns, rows]`, the reverse of NumPy's.
//!
//! # Cargo features
//!
//! | Feature | Adds |
//! |---|---|
//! | `rust` (default) | `#[kernel]`, `#[function]` and `closure!`, and the algorithms that take a closure |
//! | `wgsl` (default) | The WGSL compiler, which is pure Rust |
//! | `derive` (default) | `#[derive(Element)]`, for your structs in kernels |
//! | `glsl` | The GLSL compiler, which links shaderc |
//! | `build` | Precompiling shaders from `build.rs` |
//! | `raw-window-handle-0_6` | `present`, which shows images in a window. It switches `rust` on |
//! | `glam-0_34`, `half-2`, `image-0_25`, `num-complex-0_4`, `serde-1` | Those crates' types |

#![cfg_attr(docsrs, feature(doc_cfg))]

// Lets the derive macros name `::volten` inside this crate too.
extern crate self as volten;

pub mod algo;
#[doc(hidden)]
pub mod algo_support;
mod bind;
pub mod build;
mod cache;
pub mod debug;
mod device;
mod element;
mod error;
#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub mod fuzzing {
    //! What the targets in `fuzz/` call. Not part of the API.
    pub use crate::cache::fuzz::cache;
    pub use crate::kernel::fuzz::{saved, spirv};
}
// The tests' own crate runs the manual's snippets.
#[cfg(all(doc, not(doctest), feature = "rust"))]
#[cfg_attr(docsrs, doc(auto_cfg = false))]
pub mod guide;
pub mod interop;
mod ir;
mod kernel;
#[cfg(feature = "rust")]
mod language;
mod plan;
#[cfg(feature = "raw-window-handle-0_6")]
pub mod present;
mod recycled;
mod report;
mod resource;
mod runtime;
#[cfg(feature = "rust")]
pub mod rust;
mod shape;

pub use cache::DiskCache;
pub use device::{
    DeviceInfo, DeviceKind, Edge, ImageUse, Limits, MatrixElement, MatrixShape, Sampler, Vendor,
    WorkgroupMatrices,
};
pub use element::{Element, Matrix, Vector};
pub use error::{ArgumentProblem, Error, Result};
#[cfg(any(feature = "wgsl", feature = "glsl"))]
pub use kernel::KernelBuilder;
#[cfg(feature = "serde-1")]
pub use kernel::SavedKernel;
pub use kernel::{Kernel, Shader, ShaderConstant, ShaderDefine};
pub use plan::{
    Explanation, Finished, Handle, ImageHandle, Inputs, Job, LazyKernel, Outputs, Param, Plan,
    Planner, Ports, Until,
};
pub use report::Stats;
pub use resource::args::{Arg, Args};
pub use resource::buffer::{Buffer, HostBuffer, Readable, Readback, Slice, SliceMut};
#[cfg(feature = "rust")]
pub use resource::counted::Counted;
pub use resource::gpu::{Completion, DeviceChoice, Fallback, Gpu, GpuBuilder};
pub use resource::image::{Image, Level, LevelMut, Sampled};
pub use resource::recorder::Recorder;
pub use shape::Shape;
#[cfg(feature = "derive")]
pub use volten_derive::Element;
#[cfg(feature = "rust")]
pub use volten_macros::{closure, function, kernel};
pub use volten_types::{Dimension, Feature, Features, Format, ImageDesc};

/// What volten's macros expand to. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use bytemuck::Pod;
    pub use volten_types::{FieldLayout, Form, Layout, Scalar};

    pub use crate::plan::{BufferSource, HandleSource, InputSink, OutputSink};
    pub use crate::resource::args::macros::{Probe, WithLayout, WithoutLayout, collect, plain};
    pub use crate::resource::buffer::{ReadSink, SnapshotSource};
    #[cfg(feature = "rust")]
    pub use crate::rust::support as rust;
}
