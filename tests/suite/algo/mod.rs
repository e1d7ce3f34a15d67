//! The built-in algorithms, against plain references on the CPU.
//!
//! Most tests take the path that the device offers. The run with every fallback forced takes the
//! portable one.

mod fft;
mod gemm;
mod general;
mod histogram;
mod large;
mod limits;
mod matmul;
mod numbers;
mod plans;
mod random;
mod reduce;
mod scan;
mod select;
mod sort;
mod transpose;
