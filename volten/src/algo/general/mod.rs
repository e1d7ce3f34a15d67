//! The algorithms that take the user's functions. Their kernels are templates in Rust.
//!
//! Every template keeps its items in order, so an operator need not commute. How it groups them depends
//! on the shape and the device alone, so floats round the same in every run.

mod along;
pub(super) mod bins;
mod columns;
mod compact;
mod concat;
mod filter;
mod fit;
mod gather;
#[cfg(test)]
mod instances;
mod keys;
mod look_back;
pub(super) mod numbers;
mod quads;
mod ranges;
mod rank;
mod reduce;
mod rows;
mod runs;
mod scan;
mod search;
mod segments;
#[cfg(test)]
mod select;
mod sort;
mod team;
mod top_k;

pub use along::{Axis, normalize_along, reduce_along, scan_along};
pub use concat::concat;
pub use filter::{filter, partition, unique};
pub use gather::{gather, iota, scatter};
pub use keys::{reduce_by_key, scan_by_key};
pub use reduce::reduce;
pub use scan::{Scan, scan, scan_with};
pub use search::{lower_bound, upper_bound};
pub use segments::{reduce_segments, scan_segments};
pub use sort::{Sorting, argsort, sort_by_key};
pub use top_k::top_k;
