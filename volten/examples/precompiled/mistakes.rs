//! Calls that must not compile. `cargo xtask test` checks that each marked line gives its error,
//! and that no other line gives any.

mod kernels {
    volten::include_kernels!();
}

use kernels::{Energy, Particle, ScaleF32};
use volten::{Buffer, Gpu, Result};

pub fn right(gpu: &Gpu, data: &mut Buffer<f32>) -> Result<()> {
    ScaleF32 { data, factor: 2.0 }.run(gpu, 4)
}

pub fn wrong_name(gpu: &Gpu, data: &mut Buffer<f32>) -> Result<()> {
    ScaleF32 { data, scale: 2.0 }.run(gpu, 4) // error[E0560]
}

pub fn missing_argument(gpu: &Gpu, data: &mut Buffer<f32>) -> Result<()> {
    ScaleF32 { data }.run(gpu, 4) // error[E0063]
}

pub fn wrong_value_type(gpu: &Gpu, data: &mut Buffer<f32>) -> Result<()> {
    ScaleF32 { data, factor: 2u32 }.run(gpu, 4) // error[E0308]
}

pub fn wrong_element_type(gpu: &Gpu, data: &mut Buffer<u32>) -> Result<()> {
    ScaleF32 { data, factor: 2.0 }.run(gpu, 4) // error[E0277]
}

pub fn shared_where_written(gpu: &Gpu, data: &Buffer<f32>) -> Result<()> {
    ScaleF32 { data, factor: 2.0 }.run(gpu, 4) // error[E0277]
}

pub fn value_for_buffer(gpu: &Gpu, particles: &Buffer<Particle>) -> Result<()> {
    Energy { particles, joules: 1.0f32 }.run(gpu, 4) // error[E0277]
}
