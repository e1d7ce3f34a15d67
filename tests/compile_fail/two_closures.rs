//! Kernels are cached by a closure's type, so no type may stand for two closures.

use volten::rust::Closure;
use volten::{Buffer, Gpu, Result, closure};

fn by_pointer(gpu: &Gpu, x: &Buffer<u32>, adds: bool) -> Result<Buffer<u32>> {
    gpu.map(x, if adds { closure!(|x: u32| x + 1) } else { closure!(|x: u32| x * 2) })
}

fn by_dyn(gpu: &Gpu, x: &Buffer<u32>, f: &dyn Closure<'static, (u32,), u32>) -> Result<Buffer<u32>> {
    gpu.map(x, f)
}

fn main() {}
