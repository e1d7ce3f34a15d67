//! Counter-based random numbers.
//!
//! Element `i` depends on the seed and `i` alone: it is number `i % 4` of those that Philox4x32-10
//! returns for the counter `(i / 4, 0, 0, 0)`. Programs rely on that, so it never changes.

use bytemuck::Pod;

use super::built_in::built_in;
use super::check::{checked_len, wrong_size};
use super::grid::{THREADS, rows_of};
use crate::algo_support::here;
use crate::{Buffer, Gpu, Kernel, Param, Planner, Recorder, Result, Shape, Slice, args};

/// The generator for your own WGSL kernels, to pass to a builder's `helper` or to
/// [`Shader::include`](crate::Shader::include).
///
/// | Function | Result |
/// |---|---|
/// | `philox(counter: vec4u, key: vec2u) -> vec4u` | Four random words |
/// | `philox_uniform(bits: vec4u) -> vec4f` | Those as numbers in `[0, 1)` |
/// | `philox_normal(bits: vec4u) -> vec4f` | Those as standard normal numbers |
///
/// ```
/// # #[cfg(feature = "wgsl")] {
/// use volten::{Gpu, Kernel, algo, args};
///
/// let die = Kernel::builder()
///     .helper("philox", algo::PHILOX_WGSL)
///     .scalar::<u32>("seed")
///     .returns::<u32>()
///     .wgsl("return 1 + philox(vec4u(gid.x, 0, 0, 0), vec2u(seed, 0)).x % 6;")?;
/// let throws = Gpu::new()?.call::<u32>(&die, args! { seed: 7u32 }.threads(100))?.read()?;
/// assert!((1..=6).all(|face| throws.contains(&face)));
/// # } Ok::<(), volten::Error>(())
/// ```
pub const PHILOX_WGSL: &str = volten_shaders::PHILOX_WGSL;

/// The functions of [`PHILOX_WGSL`], in GLSL.
pub const PHILOX_GLSL: &str = volten_shaders::PHILOX_GLSL;

/// The seed of a sequence of random numbers: a `u64`, or a buffer of one `u64`. A plan that takes it
/// as a [`Param`] gets new numbers on each run without recording again.
#[derive(Debug)]
pub struct Seed<'a, R: Recorder = Gpu>(Key<'a, R>);

#[derive(Debug)]
enum Key<'a, R: Recorder> {
    Value(u64),
    OnDevice(Slice<'a, u64, R>),
}

impl<R: Recorder> From<u64> for Seed<'_, R> {
    fn from(seed: u64) -> Self {
        Self(Key::Value(seed))
    }
}

impl<'a, R: Recorder> From<Slice<'a, u64, R>> for Seed<'a, R> {
    fn from(seed: Slice<'a, u64, R>) -> Self {
        Self(Key::OnDevice(seed))
    }
}

impl<'a, R: Recorder> From<&'a Buffer<u64, R>> for Seed<'a, R> {
    fn from(seed: &'a Buffer<u64, R>) -> Self {
        Slice::from(seed).into()
    }
}

impl<'a> From<&'a Param<u64>> for Seed<'a, Planner> {
    fn from(seed: &'a Param<u64>) -> Self {
        Self::from(&**seed)
    }
}

/// Random `u32`s, the same on every device. With one seed, a shorter buffer is a prefix of a longer one.
/// Different seeds, even consecutive ones, produce independent sequences. They are not cryptographic.
///
/// ```
/// let gpu = volten::Gpu::new()?;
/// let words = volten::algo::random_bits(&gpu, 0, 2)?;
/// assert_eq!(words.read()?, [0x6627_e8d5, 0xe169_c58d]);
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If the result is over the [limit](super#limits), a buffer given as the seed does not have
/// exactly one element, or memory runs out.
#[track_caller]
pub fn random_bits<'a, R: Recorder>(
    r: &R,
    seed: impl Into<Seed<'a, R>>,
    shape: impl Into<Shape>,
) -> Result<Buffer<u32, R>> {
    here(|| generate(r, built_in!(RANDOM_BITS)?, seed.into(), shape.into()))
}

/// Uniform numbers from 0 up to but not including 1: the top 24 bits of each of [`random_bits`],
/// divided by 2²⁴.
///
/// # Errors
///
/// If the result is over the [limit](super#limits), a buffer given as the seed does not have exactly
/// one element, or memory runs out.
#[track_caller]
pub fn random_uniform<'a, R: Recorder>(
    r: &R,
    seed: impl Into<Seed<'a, R>>,
    shape: impl Into<Shape>,
) -> Result<Buffer<f32, R>> {
    here(|| generate(r, built_in!(RANDOM_UNIFORM)?, seed.into(), shape.into()))
}

/// Normal numbers with mean 0 and variance 1, from pairs of [`random_bits`]. They are always finite,
/// and differ between devices as their logarithms and sines do.
///
/// # Errors
///
/// If the result is over the [limit](super#limits), a buffer given as the seed does not have exactly
/// one element, or memory runs out.
#[track_caller]
pub fn random_normal<'a, R: Recorder>(
    r: &R,
    seed: impl Into<Seed<'a, R>>,
    shape: impl Into<Shape>,
) -> Result<Buffer<f32, R>> {
    here(|| generate(r, built_in!(RANDOM_NORMAL)?, seed.into(), shape.into()))
}

fn generate<T: Pod, R: Recorder>(
    r: &R,
    kernel: &Kernel,
    Seed(key): Seed<'_, R>,
    shape: Shape,
) -> Result<Buffer<T, R>> {
    let len = shape.count();
    checked_len::<T>(r, kernel.name(), "shape", len)?;
    // SAFETY: the kernel writes all `len` words.
    let mut result = unsafe { r.uninit::<T>(len) }?.with_shape(shape)?;
    let args = args! { words: result.slice_mut(..).cast::<u32>()?, len: len as u32 };
    let args = match key {
        Key::Value(seed) => args.set("seed", [seed as u32, (seed >> 32) as u32]),
        Key::OnDevice(seed) if seed.len() == 1 => args.set("seed", seed.cast::<[u32; 2]>()?),
        Key::OnDevice(seed) => {
            let reason = format!("expected 1 element and got {}; pass a slice of one", seed.len());
            return Err(wrong_size(kernel.name(), "seed", reason));
        }
    };
    r.run(kernel, args.groups(rows_of(r.device(), len.div_ceil(4 * THREADS))))?;
    Ok(result)
}
