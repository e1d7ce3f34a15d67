//! Short kernels and value kernels.
//!
//! [`source`] wraps the user's text in declarations, so that it compiles to a
//! [`Function`](crate::Function). The kernel is the map of that function.

mod compile;
mod declaration;
mod source;

pub use declaration::{Data, Declaration, Kind};
