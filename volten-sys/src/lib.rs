//! A thin layer over [ash] for Vulkan compute: one device, its queues, fences, command and
//! descriptor pools, pipelines, semaphores, and suballocated buffers and images.
//!
//! Each type owns its Vulkan objects and keeps its [`Device`] alive. None holds policy: what to
//! synchronise and when to free is the caller's to decide, so recording and submitting are
//! `unsafe`. The `volten` crate is the safe layer above.
//!
//! ```
//! use std::time::Duration;
//! use volten_sys::*;
//!
//! let instance = Instance::new(InstanceOptions::default())?;
//! let device = instance.adapters()?[0].open(DeviceOptions::default())?;
//! let buffer = Buffer::new(&device, 16, Location::Readback)?;
//! let mut pool = CommandPool::new(&device, QueueKind::Compute)?;
//! let fence = Fence::new(&device)?;
//!
//! // SAFETY: the range is in bounds, and everything outlives the wait.
//! let word = unsafe {
//!     let mut encoder = pool.begin(Reuse::Once)?;
//!     encoder.fill(buffer.span(0, 16), 7);
//!     encoder.barrier(Stage::Transfer.into(), Stage::Host.into());
//!     device.submit(QueueKind::Compute, Submission::of(&[encoder.end()?]), &fence)?;
//!     assert!(fence.wait(Duration::MAX)?);
//!     buffer.mapped().expect("readback memory is mapped").cast::<u32>().read()
//! };
//! assert_eq!(word, 7);
//! # Ok::<(), Error>(())
//! ```

mod adapter;
mod adopt;
mod binding;
mod buffer;
mod command;
mod descriptor;
mod device;
mod encoder;
mod error;
#[cfg(unix)]
mod external;
#[cfg(feature = "faults")]
mod faults;
mod feature_chain;
mod fence;
mod format;
mod image;
#[cfg(feature = "faults")]
mod imitation;
mod info;
mod instance;
mod loader;
mod matrix;
mod memory;
mod pipeline;
mod queue;
mod rows;
mod sampler;
mod semaphore;
mod stage;
#[cfg(feature = "raw-window-handle-0_6")]
mod surface;
#[cfg(feature = "raw-window-handle-0_6")]
mod swapchain;
mod timestamps;
mod validation;

pub use adapter::Adapter;
pub use adopt::ForeignDevice;
/// The release of ash whose types appear in this crate's API.
pub use ash;
pub use binding::{BindingKind, Descriptor};
pub use buffer::{Buffer, Span};
pub use command::{CommandPool, Reuse};
pub use device::{Device, DeviceOptions};
pub use encoder::Encoder;
pub use error::{Error, Result};
#[cfg(unix)]
pub use external::ExternalAllocation;
#[cfg(feature = "faults")]
#[doc(hidden)]
pub use faults::{Fault, Faults};
pub use fence::Fence;
pub use format::ImageUse;
pub use image::Image;
#[cfg(feature = "faults")]
#[doc(hidden)]
pub use imitation::{Imitation, Imitations};
pub use info::{DeviceInfo, DeviceKind, Limits, Vendor};
pub use instance::{Instance, InstanceOptions};
pub use matrix::{MatrixElement, MatrixShape, WorkgroupMatrices};
pub use memory::{HostCache, Location};
pub use pipeline::{Pipeline, PipelineCache, PipelineOptions};
pub use queue::{QueueKind, QueueLock, Submission};
pub use rows::Rows;
pub use sampler::{Edge, Sampler, Samplers};
pub use semaphore::{Signal, Timeline};
pub use stage::{Stage, Stages};
#[cfg(feature = "raw-window-handle-0_6")]
#[doc(hidden)]
pub use surface::Surface;
#[cfg(feature = "raw-window-handle-0_6")]
#[doc(hidden)]
pub use swapchain::{Packing, Swapchain};
pub use timestamps::{Clock, Timestamps};
pub use validation::MessageHandler;
pub use volten_types::{Dimension, Feature, Features, Format, ImageDesc};
