//! Safe GPU compute on Vulkan.

// Lets the derive macros name `::volten` inside this crate too.
extern crate self as volten;

mod args;
mod backend;
mod buffer;
#[cfg(feature = "build")]
pub mod build;
mod cache;
mod call;
mod element;
mod error;
mod gpu;
mod kernel;
mod plan;
mod range_map;
mod recorder;
mod shape;
mod stream;
mod types;

pub use args::{Arg, Args};
pub use buffer::{Buffer, Readable, Readback, Slice, SliceMut};
pub use cache::exports::*;
pub use element::exports::*;
pub use error::{ArgumentProblem, Error, Result};
pub use gpu::{DeviceChoice, Fallback, Gpu, GpuBuilder};
pub use kernel::builder::exports::*;
pub use kernel::exports::*;
pub use plan::{
    Explanation, Finished, Handle, Inputs, Job, LazyKernel, Outputs, Param, Plan, Planner, Ports,
    Until,
};
pub use recorder::Recorder;
pub use shape::Shape;
pub use stream::Stats;
pub use volten_sys::{DeviceInfo, DeviceKind, Feature, Features, Format, Limits};

/// What volten's macros expand to. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::args::macros::{Probe, WithLayout, WithoutLayout, collect};
    pub use crate::buffer::{Reader, Reads};
    pub use crate::element::private::*;
    pub use crate::plan::{Giver, Lender, Maker, Taker};
}
