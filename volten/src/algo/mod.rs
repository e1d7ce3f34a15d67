//! Built-in algorithms. Each takes a [`Gpu`](crate::Gpu) or a plan's builder, leaves its result on
//! the device, and needs no shader compiler.

mod built_in;
mod grid;
mod matmul;
mod random;
mod transpose;

pub use matmul::{Factor, Transposed, matmul, matmul_transposed};
pub use random::{PHILOX_GLSL, PHILOX_WGSL, Seed, random_bits, random_normal, random_uniform};
pub use transpose::transpose;
