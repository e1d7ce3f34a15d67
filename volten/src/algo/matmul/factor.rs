//! The types that matrices can be multiplied in, and the kernels for each.

use bytemuck::Pod;

use super::super::built_in::built_in;
use super::method::{Load, Method, plain};
use super::sizes::Sizes;
use crate::DeviceInfo;

/// A number that matrices can be multiplied in: `f32`, or `half::f16` with the feature `half-2`.
#[expect(private_bounds, reason = "this seals the trait")]
pub trait Factor: Pod + Kernels {}

impl Factor for f32 {}

#[cfg(feature = "half-2")]
impl Factor for half::f16 {}

/// The kernels of one type of number. Only those of the types that a program uses are linked.
pub(super) trait Kernels {
    fn choose(device: &DeviceInfo, sizes: Sizes) -> Method;
}

impl Kernels for f32 {
    fn choose(device: &DeviceInfo, sizes: Sizes) -> Method {
        let kernels: [Load; 3] = [
            || built_in!(MATMUL_DIRECT_F32),
            || built_in!(MATMUL_TILED_SMALL_F32),
            || built_in!(MATMUL_TILED_LARGE_F32),
        ];
        plain(device, sizes, kernels)
    }
}

#[cfg(feature = "half-2")]
impl Kernels for half::f16 {
    fn choose(device: &DeviceInfo, sizes: Sizes) -> Method {
        let kernels: [Load; 3] = [
            || built_in!(MATMUL_DIRECT_F16),
            || built_in!(MATMUL_TILED_SMALL_F16),
            || built_in!(MATMUL_TILED_LARGE_F16),
        ];
        let plain = plain(device, sizes, kernels);
        plain.tile.and_then(|_| super::cooperative::choose(device, sizes)).unwrap_or(plain)
    }
}
