//! What the body of a Rust kernel can name, for the CPU and for a device. It knows no `Gpu`.

pub(crate) mod atomic;
#[expect(clippy::exhaustive_structs, reason = "only the macros name these")]
pub(crate) mod constants;
pub(crate) mod grid;
pub(crate) mod items;
pub(crate) mod library;
pub(crate) mod number;
#[expect(clippy::exhaustive_enums, reason = "only the macros name these")]
pub(crate) mod operators;
pub(crate) mod random;
#[expect(clippy::exhaustive_structs, reason = "only the macros name these")]
pub(crate) mod slots;
pub mod subgroup;
mod texels;
pub(crate) mod texture;
pub(crate) mod thread;
pub(crate) mod unroll;
pub mod workgroup;
