//! The built-in algorithms, against plain references on the CPU.

mod matmul;
mod random;
mod transpose;
