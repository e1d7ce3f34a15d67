//! Kernels as a user would first write them, in WGSL and in Rust, beside the same code in CUDA.
//!
//! These measure the code that volten hands to the driver, bounds checks included. Each kernel has
//! a twin in `benches/cuda/user.cu` with the same arithmetic, loads and workgroup size, and all
//! learn their sizes at run time. Change the three together.

mod mandelbrot;
mod matmul;
mod nbody;
mod stencil;

pub(super) use self::mandelbrot::mandelbrot;
pub(super) use self::matmul::matmul;
pub(super) use self::nbody::nbody;
pub(super) use self::stencil::stencil;

/// The file in `benches/cuda/`.
const LIBRARY: &str = "user";
