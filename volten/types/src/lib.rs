//! The plain types that volten's compiler, Vulkan layer and runtime share. It has no dependencies.

mod feature;
mod form;
mod format;
mod layout;
mod scalar;
#[doc(hidden)]
pub mod sort;

pub use feature::{Feature, Features};
pub use form::Form;
pub use format::Format;
pub use layout::{FieldLayout, Layout};
pub use scalar::Scalar;
