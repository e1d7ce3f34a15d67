//! Short kernels and value kernels.
//!
//! `source` wraps the user's text in declarations, so that it compiles to a
//! [`Function`](crate::Function). The kernel is the map of that function.

#[cfg(any(feature = "wgsl", feature = "glsl"))]
mod compile;
#[cfg_attr(not(any(feature = "wgsl", feature = "glsl")), expect(unreachable_pub, dead_code))]
mod declaration;
#[cfg_attr(not(any(feature = "wgsl", feature = "glsl")), expect(unreachable_pub))]
mod images;
mod map;
#[cfg(any(feature = "wgsl", feature = "glsl"))]
mod source;

#[cfg_attr(not(any(feature = "wgsl", feature = "glsl")), expect(unreachable_pub))]
pub use declaration::{Data, Declaration, Kind};
