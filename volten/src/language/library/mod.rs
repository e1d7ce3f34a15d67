//! Twins for the methods of the standard library and of other crates.
//!
//! Each trait stands for the inherent methods of some types. It has only methods that those types
//! really have, since its twins win over those of the user's traits. Bodies are Rust for the device,
//! where arithmetic wraps, and a branch on a constant lowers only the side that it takes.

#![allow(missing_docs, reason = "each twin is the method of its name")]

#[cfg(feature = "num-complex-0_4")]
mod complex;
mod double;
mod float;
#[cfg(any(feature = "glam-0_34", feature = "num-complex-0_4"))]
mod foreign;
pub mod functions;
#[cfg(feature = "glam-0_34")]
mod glam;
#[cfg(feature = "half-2")]
mod half;
mod integer;
mod iterator;
mod option;
mod slice;
mod traits;

use volten_macros::twin;

pub use self::iterator::iterable;

/// The traits, for a shadow to import.
pub(crate) mod methods {
    #[cfg(feature = "num-complex-0_4")]
    pub use super::complex::ComplexMethods as _;
    pub use super::float::FloatMethods as _;
    #[cfg(feature = "glam-0_34")]
    pub use super::glam::methods::*;
    #[cfg(feature = "half-2")]
    pub use super::half::{BfloatMethods as _, HalfMethods as _};
    pub use super::integer::{IntegerMethods as _, SignedMethods as _, UnsignedMethods as _};
    pub use super::iterator::{IntoIteratorMethods as _, IteratorMethods as _, RangeMethods as _};
    pub use super::option::{BoolMethods as _, OptionMethods as _, ResultMethods as _};
    pub use super::slice::{ArrayMethods as _, SliceMethods as _};
    pub use super::traits::{CloneMethods as _, OrdMethods as _, PartialOrdMethods as _};
}

/// `value as B`, in generic code.
#[twin]
pub(super) fn cast<A, B>(value: A) -> B {
    intrinsic!(Cast, value)
}

/// `value` as another Rust type, which is the same to a device.
#[twin]
fn same<A, B>(value: A) -> B {
    intrinsic!(Same, value)
}
