//! Safe GPU compute on Vulkan.

// Lets the derive macros name `::volten` inside this crate too.
extern crate self as volten;

pub mod algo;
mod args;
mod backend;
mod buffer;
pub mod build;
mod cache;
mod call;
pub mod debug;
mod element;
mod error;
#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub mod fuzzing {
    //! What the targets in `fuzz/` call. Not part of the API.
    pub use crate::cache::fuzz::cache;
    pub use crate::kernel::fuzz::{saved, spirv};
}
mod gpu;
mod image;
pub mod interop;
mod kernel;
mod plan;
mod range_map;
mod recorder;
mod recycled;
mod shape;
mod stream;
mod types;

pub use self::image::{Image, Sampled, Sampler};
pub use args::{Arg, Args};
pub use buffer::{Buffer, HostBuffer, Readable, Readback, Slice, SliceMut};
pub use cache::DiskCache;
pub use element::{Element, Matrix, Vector};
pub use error::{ArgumentProblem, Error, Result};
pub use gpu::{Completion, DeviceChoice, Fallback, Gpu, GpuBuilder};
#[cfg(any(feature = "wgsl", feature = "glsl"))]
pub use kernel::KernelBuilder;
#[cfg(feature = "serde-1")]
pub use kernel::SavedKernel;
pub use kernel::{Kernel, Shader, ShaderConstant, ShaderDefine};
pub use plan::{
    Explanation, Finished, Handle, ImageHandle, Inputs, Job, LazyKernel, Outputs, Param, Plan,
    Planner, Ports, Until,
};
pub use recorder::Recorder;
pub use shape::Shape;
pub use stream::Stats;
#[cfg(feature = "derive")]
pub use volten_derive::Element;
pub use volten_sys::{
    DeviceInfo, DeviceKind, Edge, Feature, Features, Format, ImageUse, Limits, MatrixElement,
    MatrixShape, Vendor, WorkgroupMatrices,
};

/// What volten's macros expand to. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::args::macros::{Probe, WithLayout, WithoutLayout, collect};
    pub use crate::buffer::{Reader, Reads};
    pub use crate::element::private::*;
    pub use crate::plan::{Giver, Lender, Maker, Taker};
}
