//! Built-in algorithms. Each takes a [`Gpu`](crate::Gpu) or a plan's builder, leaves its result on
//! the device, and needs no shader compiler.
//!
//! Arguments that do not fit each other give [`Error::Argument`](crate::Error::Argument), and a
//! buffer over the device's storage range gives [`Error::Limit`](crate::Error::Limit). Both come
//! before any work is queued.

mod built_in;
mod check;
#[cfg(feature = "rust")]
mod general;
mod grid;
mod histogram;
#[cfg(feature = "faults")]
mod injection;
mod location;
mod matmul;
mod number;
mod path;
mod random;
mod reduce;
mod scan;
mod select;
mod sort;
mod tiles;
mod transpose;
mod tuning;
mod words;

#[cfg(feature = "rust")]
pub use general::{reduce, scan};
pub use histogram::{Binnable, histogram};
#[cfg(feature = "faults")]
pub use injection::InjectedFault;
pub use matmul::{Factor, Transposed, matmul, matmul_transposed};
pub use number::Number;
pub use random::{PHILOX_GLSL, PHILOX_WGSL, Seed, random_bits, random_normal, random_uniform};
pub use reduce::{argmax, argmin, dot, max, min, sum};
pub use scan::{exclusive_scan, inclusive_scan};
pub use select::{Flag, select, select_into};
pub use sort::{Order, sort, sort_pairs};
pub use transpose::transpose;
