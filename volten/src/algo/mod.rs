//! Built-in algorithms. Each takes a [`Gpu`](crate::Gpu) or a plan's builder, and leaves its result on the
//! device. Those that take a closure, a `Counted` or a tuple need the feature `rust`. The others need no
//! shader compiler.
//!
//! Arguments that do not fit each other fail with [`Error::Argument`](crate::Error::Argument).
//!
//! # Limits
//!
//! Sums, minima, maxima, histograms, `reduce` and plain scans take any length. The others index with 32
//! bits, and take up to 2³² − 2²³ elements, or that many 4-byte words where they only move elements. On a
//! device that lacks [`Feature::DeviceAddress`](crate::Feature::DeviceAddress) or 64-bit integers, their
//! inputs must fit its storage range. Those of matrix products and transposes must on every device. A
//! longer input fails with [`Error::Limit`](crate::Error::Limit).

mod built_in;
mod chain;
mod check;
mod counting;
#[cfg(feature = "rust")]
mod fft;
mod fit;
#[cfg(feature = "rust")]
mod general;
mod grid;
mod histogram;
#[cfg(feature = "faults")]
mod injection;
mod matmul;
#[cfg(feature = "rust")]
mod mipmaps;
mod number;
mod path;
mod random;
mod reduce;
mod running;
mod scan;
mod select;
mod sort;
mod spans;
mod tiles;
mod transpose;
mod tuning;
#[cfg(feature = "rust")]
mod vectors;
mod words;

#[cfg(feature = "rust")]
pub use fft::{Complex, Fft, FftElement, fft, fft_map};
#[cfg(feature = "rust")]
pub use general::{
    Axis, Scan, Sorting, argsort, concat, filter, gather, iota, lower_bound, normalize_along,
    partition, reduce, reduce_along, reduce_by_key, reduce_segments, scan, scan_along, scan_by_key,
    scan_segments, scan_with, scatter, sort_by_key, top_k, unique, upper_bound,
};
pub use histogram::{Binnable, histogram};
#[cfg(feature = "faults")]
pub use injection::InjectedFault;
pub use matmul::{
    Factor, GemmFactor, MatrixView, Transposed, gemm, matmul, matmul_transposed, tune_gemm,
};
#[cfg(feature = "rust")]
pub use matmul::{gemm_map, gemm_update};
#[cfg(feature = "rust")]
pub use mipmaps::generate_mipmaps;
pub use number::Number;
pub use random::{PHILOX_GLSL, PHILOX_WGSL, Seed, random_bits, random_normal, random_uniform};
pub use reduce::{Reducible, argmax, argmin, dot, max, min, sum};
pub use scan::{exclusive_scan, inclusive_scan};
pub use select::{Flag, select, select_into};
pub use sort::{Order, sort, sort_pairs};
pub use transpose::transpose;

#[doc(inline)]
pub use crate::algo_support::{Source, SourceMut};
#[cfg(feature = "rust")]
#[doc(inline)]
pub use crate::rust::support::templates::{Mapped, mapped};
