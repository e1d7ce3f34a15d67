//! The workloads. To add one, write a function that sets up its [`Race`] and list it here.

mod add;
mod algorithms;
mod beside_cuda;
mod cg;
mod chains;
mod composite;
pub(crate) mod dispatch;
mod fft;
mod first_call;
mod fresh;
mod group_by;
mod lower;
mod map_sum;
mod matmul;
mod plans;
mod primitives;
mod small_io;
mod startup;
mod transfers;
mod tuned_chains;
mod user;

use anyhow::Result;

use crate::child::Child;
use crate::peers::wgpu::TUNED;
use crate::target::{Bound, Target};
use crate::{Bench, Race};

pub(crate) const CHILDREN: [Child; 3] = [first_call::CHILD, lower::CHILD, startup::CHILD];

/// Every workload, in the order of the table.
pub const WORKLOADS: &[Workload] = &[
    Workload("record", dispatch::record),
    Workload("record/barrier", dispatch::record_barrier),
    Workload("record/rust", dispatch::record_rust),
    Workload("chain", dispatch::chain),
    Workload("independent", dispatch::independent),
    Workload("fresh", fresh::fresh),
    Workload("round_trip", dispatch::round_trip),
    Workload("small_io", small_io::small_io),
    Workload("add", add::add),
    Workload("upload", transfers::upload),
    Workload("download", transfers::download),
    Workload("pinned", transfers::pinned_up),
    Workload("pinned/down", transfers::pinned_down),
    Workload("overlap", transfers::overlap),
    Workload("replay", plans::replay),
    Workload("replay/host", plans::replay_host),
    Workload("branches", plans::branches),
    Workload("fused", plans::fused),
    Workload("temporaries", plans::temporaries),
    Workload("map_sum", map_sum::map_sum),
    Workload("cg/32", cg::cg::<32, 180>),
    Workload("cg/256", cg::cg::<256, 115>),
    Workload("cg/2048", cg::cg::<2048, 160>),
    Workload("group_by", group_by::group_by),
    Workload("compile", plans::compile),
    Workload("reduce", primitives::reduce::<28>),
    Workload("reduce/24", primitives::reduce::<24>),
    Workload("reduce/20", primitives::reduce::<20>),
    Workload("scan", primitives::scan::<28>),
    Workload("scan/24", primitives::scan::<24>),
    Workload("scan/20", primitives::scan::<20>),
    Workload("select", primitives::select::<28>),
    Workload("select/24", primitives::select::<24>),
    Workload("select/20", primitives::select::<20>),
    Workload("sort", primitives::sort::<28>),
    Workload("sort/24", primitives::sort::<24>),
    Workload("sort/20", primitives::sort::<20>),
    Workload("sort_pairs", primitives::sort_pairs::<28>),
    Workload("sort_pairs/24", primitives::sort_pairs::<24>),
    Workload("sort_pairs/20", primitives::sort_pairs::<20>),
    Workload("reduce/closure", algorithms::reduce),
    Workload("scan/closure", algorithms::scan),
    Workload("filter", algorithms::filter),
    Workload("rows", algorithms::rows),
    Workload("columns", algorithms::columns),
    Workload("softmax", algorithms::softmax),
    Workload("segments/4", algorithms::segments::<4>),
    Workload("segments/1000", algorithms::segments::<1000>),
    Workload("segments/mixed", algorithms::segments::<{ algorithms::MIXED }>),
    Workload("segments/keys/4", algorithms::by_key::<4>),
    Workload("segments/keys/1000", algorithms::by_key::<1000>),
    Workload("segments/keys/mixed", algorithms::by_key::<{ algorithms::MIXED }>),
    Workload("top_k", algorithms::top_k),
    Workload("large/map", algorithms::large_map),
    Workload("large/sum", algorithms::large_sum),
    Workload("large/gather", algorithms::large_gather),
    Workload("copy", algorithms::copy),
    Workload("fill", algorithms::fill),
    Workload("sgemm", matmul::sgemm),
    Workload("sgemm/shapes", matmul::sgemm_shapes),
    Workload("sgemm/sweep", matmul::sgemm_sweep),
    Workload("hgemm", matmul::hgemm),
    Workload("hgemm/shapes", matmul::hgemm_shapes),
    Workload("hgemm/sweep", matmul::hgemm_sweep),
    Workload("fft/1024", fft::listed::<1024, 1, 65_536, 95>),
    Workload("fft/1000", fft::listed::<1000, 1, 65_536, 85>),
    Workload("fft/1009", fft::listed::<1009, 1, 65_536, 60>),
    Workload("fft/long", fft::listed::<{ 1 << 24 }, 1, 1, 70>),
    Workload("fft/2d", fft::listed::<4096, 2, 1, 70>),
    Workload("fft/3d", fft::listed::<256, 3, 1, 80>),
    Workload("fft/sweep", fft::sweep),
    Workload("user/stencil", user::stencil),
    Workload("user/matmul", user::matmul),
    Workload("user/nbody", user::nbody),
    Workload("user/mandelbrot", user::mandelbrot),
    Workload("composite", composite::composite),
    Workload("lower", lower::lower),
    Workload("startup", startup::startup),
    Workload("first_call", first_call::first_call),
];

/// A named piece of work to compare contenders on.
#[derive(Debug)]
pub struct Workload(&'static str, fn(&Bench) -> Result<Race<'_>>);

impl Workload {
    /// Its name on the command line and in the table.
    pub fn name(&self) -> &'static str {
        self.0
    }

    /// The part of its name before any `/`, which its variants share.
    pub fn family(&self) -> &'static str {
        self.0.split_once('/').map_or(self.0, |(family, _)| family)
    }

    /// Makes its inputs, kernels and contenders.
    ///
    /// # Errors
    /// If the device cannot hold them.
    pub fn set_up<'a>(&self, bench: &'a Bench) -> Result<Race<'a>> {
        self.1(bench)
    }
}

/// volten should do unasked what an expert does in wgpu by hand.
const AS_FAST_AS_TUNED: Target = Target::Speed(&[TUNED], Bound::AtLeast(0.95));

/// The words in 4 KiB.
const SMALL: usize = 1024;

/// Random words, none of them zero, different on every call.
fn random(len: usize) -> Vec<u32> {
    let mut rng = fastrand::Rng::new();
    (0..len).map(|_| rng.u32(1..)).collect()
}

/// Random floats from −1 to 1, different on every call.
fn random_floats(len: usize) -> Vec<f32> {
    let mut rng = fastrand::Rng::new();
    (0..len).map(|_| rng.f32() * 2.0 - 1.0).collect()
}

/// A number from 1 to `most`, whose logarithm is uniform.
fn log_uniform(rng: &mut fastrand::Rng, most: usize) -> usize {
    (most as f64).powf(rng.f64()).round() as usize
}

/// What to add to the description of some work if its peer in CUDA could not be opened.
fn unless_measured<T>(peer: &str, cuda: &Result<T>) -> String {
    cuda.as_ref()
        .err()
        .map(|reason| format!("; {peer} not measured: {reason:#}"))
        .unwrap_or_default()
}

/// A peer's shader that sets `out[i] = value`, where `value` may use `a[i]`, `b[i]` and `params.k`.
struct Shader {
    wgsl: String,
    groups: [u32; 2],
}

impl Shader {
    /// Runs one thread for each of `threads` elements, a power of two of at least 256.
    fn new(element: &str, value: &str, threads: usize) -> Self {
        // Rows keep a large dispatch within the 65,535 groups an axis that wgpu allows.
        let row = threads.min(1 << 22);
        let params = "struct Params { k: u32 } var<immediate> params: Params;";
        let params = if value.contains("params") { params } else { "" };
        let wgsl = format!(
            "{params}
            @group(0) @binding(0) var<storage, read> a: array<{element}>;
            @group(0) @binding(1) var<storage, read> b: array<{element}>;
            @group(0) @binding(2) var<storage, read_write> out: array<{element}>;

            @compute @workgroup_size(256)
            fn main(@builtin(global_invocation_id) gid: vec3u) {{
                let i = gid.y * {row}u + gid.x;
                out[i] = {value};
            }}"
        );
        Self { wgsl, groups: [row / 256, threads / row].map(|count| count as u32) }
    }

    /// `out = a * k + b` on `words` integers: one a thread, or four where bandwidth matters.
    fn multiply_add(words: usize) -> Self {
        let (element, threads) = if words > SMALL { ("vec4u", words / 4) } else { ("u32", words) };
        Self::new(element, "a[i] * params.k + b[i]", threads)
    }
}

/// What [`Shader::multiply_add`] computes. With an odd `k` it loses no bit of `a`, so a mistake
/// anywhere in a chain of them reaches the end.
fn multiply_add(a: &[u32], k: u32, b: &[u32]) -> Vec<u32> {
    a.iter().zip(b).map(|(a, b)| a.wrapping_mul(k).wrapping_add(*b)).collect()
}
