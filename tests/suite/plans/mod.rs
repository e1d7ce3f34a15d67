//! Plans and jobs.

mod fills;
mod graphs;
mod holding;
mod iteration;
mod linking;
mod loops;
mod memory;
mod mistakes;
mod replay;
mod sequences;
mod structure;

use std::sync::LazyLock;

use volten::{Buffer, Handle, Kernel, Recorder, Result, args, closure};

type Words = Handle<u32>;

/// `x + k`.
static ADD: LazyLock<Kernel> = LazyLock::new(|| {
    let builder = Kernel::builder().name("add").each::<u32>("x").scalar::<u32>("k");
    builder.returns::<u32>().wgsl("return x + k;").unwrap()
});

/// `x[i] = x[i] * 10 + k`, which shows the order of its calls and does not fuse.
static APPEND: LazyLock<Kernel> = LazyLock::new(|| {
    let builder = Kernel::builder().name("append").output::<u32>("x").scalar::<u32>("k");
    builder.wgsl("fn main(gid: vec3u) { x[gid.x] = x[gid.x] * 10u + k; }").unwrap()
});

/// One function for eager use and for plans.
fn add<R: Recorder>(r: &R, x: &Buffer<u32, R>, k: u32) -> Result<Buffer<u32, R>> {
    r.call(&ADD, args! { x: x, k: k })
}

/// Each element from its neighbour, so that no two steps fuse.
fn shift<R: Recorder>(r: &R, x: &Buffer<u32, R>, k: u32) -> Result<Buffer<u32, R>> {
    r.generate(x.len(), closure!(|at| x[(at + 1) % x.len()].wrapping_mul(3).wrapping_add(k)))
}

fn shift_on_cpu(x: Vec<u32>, k: u32) -> Vec<u32> {
    (0..x.len()).map(|at| x[(at + 1) % x.len()].wrapping_mul(3).wrapping_add(k)).collect()
}
