//! What users hold: a `Gpu`, its buffers and images, and the arguments that borrow them.
//!
//! These types name each other, since a buffer belongs to a [`Recorder`](recorder::Recorder) that
//! makes buffers, so they are one layer.

pub(crate) mod args;
pub(crate) mod buffer;
#[cfg(feature = "rust")]
pub(crate) mod counted;
pub(crate) mod gpu;
pub(crate) mod image;
pub(crate) mod length;
pub(crate) mod recorder;
pub(crate) mod source;
#[cfg(feature = "rust")]
pub(crate) mod typed;
