//! The plain types that volten's compiler, Vulkan layer and runtime share. It has no dependencies.

mod feature;
mod form;
mod format;
mod image;
mod layout;
mod scalar;
#[doc(hidden)]
pub mod sort;

pub use feature::{Feature, Features};
#[doc(hidden)]
pub use form::Form;
pub use format::Format;
pub use image::{Dimension, ImageDesc};
#[doc(hidden)]
pub use layout::{FieldLayout, Layout};
#[doc(hidden)]
pub use scalar::Scalar;
