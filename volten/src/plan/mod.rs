//! Plans: work that is described once, optimised as a whole, and replayed.
//!
//! A [`Planner`] records the builder's operations as a graph, pure passes turn that into a
//! script, and a [`Job`] records the script and replays it. The result is always that of making the
//! same calls one by one.

#[cfg(feature = "rust")]
mod counted;
mod draft;
mod explain;
mod feed;
mod iterate;
mod job;
mod lazy;
mod loops;
#[cfg(feature = "rust")]
mod param;
mod planner;
mod ports;
mod runner;
mod stepwise;
mod structs;
mod tables;

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use bytemuck::Pod;

use crate::bind::Argument;
use crate::error::Result;
use crate::resource::args::{Arg, AsArgument, Typed};
use crate::resource::buffer::Buffer;
use crate::resource::gpu::Gpu;
use crate::resource::image::Image;

pub use explain::Explanation;
pub use iterate::{Finished, Until};
pub use job::Job;
pub use lazy::LazyKernel;
pub use planner::Planner;
pub use ports::{BufferSource, HandleSource, InputSink, Inputs, OutputSink, Outputs, Ports};

/// A buffer inside a plan. It has a buffer's type, shape, slices and borrowing rules, but no
/// contents yet, so it cannot be read.
pub type Handle<T> = Buffer<T, Planner>;

/// An image inside a plan. A plan is built once for each format and size of one that is an input.
pub type ImageHandle = Image<Planner>;

/// A plan's input that takes a plain value on each run, with no need to record again. Pass `&param`
/// wherever a kernel takes a scalar. It is also a read-only [`Handle`] of one element.
#[derive(Debug)]
pub struct Param<T>(Handle<T>);

impl<T> Deref for Param<T> {
    type Target = Handle<T>;

    fn deref(&self) -> &Handle<T> {
        &self.0
    }
}

impl<'a, 'b: 'a, T: Pod> Arg<'a, Planner> for &'b Param<T> {}

impl<T: Pod> Typed for &Param<T> {
    type Element = T;
}

impl<T: Pod> AsArgument for &Param<T> {
    fn as_argument(&self) -> Argument<&[u8]> {
        Argument::Buffer(self.as_slice().borrowed(false))
    }
}

type Builder<I, O> = dyn Fn(&Planner, I) -> Result<O> + Send + Sync;

/// A reusable description of connected kernels, with inputs `I` and outputs `O`. It is tied to no
/// device and cheap to clone.
///
/// ```
/// # #[cfg(feature = "wgsl")] {
/// use volten::{Gpu, Handle, Kernel, Param, Plan, Recorder, args};
///
/// let scale = Kernel::builder().each::<f32>("x").scalar::<f32>("k").returns::<f32>();
/// let scale = scale.wgsl("return x * k;")?;
/// let twice = Plan::new(move |p, (x, k): (Handle<f32>, Param<f32>)| {
///     let once = p.call::<f32>(&scale, args! { x: &x, k: &k })?;
///     p.call::<f32>(&scale, args! { x: &once, k: &k })
/// });
///
/// let gpu = Gpu::new()?;
/// let mut job = twice.job(&gpu);
/// let x = gpu.upload(&[1.0f32, 2.0])?;
/// assert_eq!(job.run((&x, 2.0))?.read()?, [4.0, 8.0]);
/// assert_eq!(job.run((&x, 3.0))?.read()?, [9.0, 18.0]);
/// # } Ok::<(), volten::Error>(())
/// ```
pub struct Plan<I, O> {
    name: Arc<str>,
    builder: Arc<Builder<I, O>>,
    fuses: bool,
}

impl<I: Ports, O: Outputs> Plan<I, O> {
    /// Wraps a builder. A job calls it when it first runs, once for each set of input shapes.
    pub fn new(builder: impl Fn(&Planner, I) -> Result<O> + Send + Sync + 'static) -> Self {
        Self { name: "plan".into(), builder: Arc::new(builder), fuses: true }
    }

    /// Gives it a name for errors and explanations.
    #[must_use]
    pub fn named(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Leaves each of its kernels a dispatch of its own, to profile them or to rule fusion out as a cause.
    /// That holds for the plans that it applies too, and where another applies it.
    #[must_use]
    pub fn without_fusion(self) -> Self {
        Self { fuses: false, ..self }
    }

    /// Makes a job that runs it on `gpu`. This builds nothing.
    pub fn job(&self, gpu: &Gpu) -> Job<I, O> {
        Job::new(self.clone(), gpu.clone())
    }
}

impl<I, O> Clone for Plan<I, O> {
    fn clone(&self) -> Self {
        Self { name: self.name.clone(), builder: self.builder.clone(), fuses: self.fuses }
    }
}

impl<I, O> fmt::Debug for Plan<I, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Plan").field(&self.name).finish()
    }
}
