//! The plain types that volten's compiler, Vulkan layer and runtime share. It has no dependencies.

mod feature;
mod format;
mod layout;
mod scalar;

pub use feature::{Feature, Features};
pub use format::Format;
pub use layout::{FieldLayout, Layout};
pub use scalar::Scalar;
