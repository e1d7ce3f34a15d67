//! Safe GPU compute on Vulkan.

// Lets the derive macros name `::volten` inside this crate too.
extern crate self as volten;

#[cfg(feature = "build")]
pub mod build;
mod cache;
mod element;
mod error;
mod kernel;
mod types;

pub use cache::exports::*;
pub use element::exports::*;
pub use error::{ArgumentProblem, Error, Result};
pub use kernel::builder::exports::*;
pub use kernel::exports::*;
pub use volten_sys::{DeviceInfo, DeviceKind, Feature, Features, Limits};

/// What volten's macros expand to. Not part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::element::private::*;
}
