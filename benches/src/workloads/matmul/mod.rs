//! Matrix products beside cuBLAS, with `f32` sums.
//!
//! The factors use every bit of their type, since a chip runs faster on dull numbers. All products of a run
//! write to one buffer, so that each waits for the last, as in cuBLAS's stream. Otherwise volten would overlap them.

mod check;
mod shapes;

use std::ffi::{c_int, c_void};

use anyhow::Result;
use half::f16;
use volten::algo::{Factor, MatrixView, gemm_update};
use volten::{Buffer, DeviceKind, Gpu, closure};

pub(super) use self::check::{apply, probe};
pub(super) use self::shapes::{hgemm_shapes, hgemm_sweep, sgemm_shapes, sgemm_sweep};
use crate::contender::{Check, Checked, Output};
use crate::peers::cuda::{Cuda, Status};
use crate::stopwatch::Stopwatch;
use crate::target::Bound::AtLeast;
use crate::target::Target::Speed;
use crate::{Bench, Contender, Effort, Race};

const CUBLAS: &str = "cuBLAS";

#[derive(Clone, Copy)]
struct Product {
    /// The batch, M, N and K.
    sizes: [usize; 4],
    is_transposed: [bool; 2],
    /// Whether the result has the factors' type, and is no `f32`.
    is_narrow: bool,
}

trait Number: Factor + Into<f64> {
    fn round(value: f32) -> Self;
}

impl Number for f32 {
    fn round(value: f32) -> Self {
        value
    }
}

impl Number for f16 {
    fn round(value: f32) -> Self {
        Self::from_f32(value)
    }
}

fn random<T: Number>(len: usize) -> Vec<T> {
    super::random_floats(len).into_iter().map(T::round).collect()
}

pub(super) fn sgemm(bench: &Bench) -> Result<Race<'_>> {
    square::<f32>(bench, 0.8)
}

pub(super) fn hgemm(bench: &Bench) -> Result<Race<'_>> {
    square::<f16>(bench, 0.5)
}

fn square<T: Number>(bench: &Bench, target: f64) -> Result<Race<'_>> {
    let (side, times) = match (bench.effort, bench.gpu.device().kind) {
        (Effort::Quick, _) => (256, 1),
        (Effort::Full, DeviceKind::Software) => (512, 1),
        (Effort::Full, _) => (4096, 8),
    };
    let product =
        Product { sizes: [1, side, side, side], is_transposed: [false; 2], is_narrow: false };
    let cuda = Cuda::open("gemm", &bench.gpu);
    let contenders =
        product.contenders(&bench.gpu, cuda.as_ref().ok(), &random::<T>(2 * side * side), times)?;
    let (bits, gflop) = (8 * size_of::<T>(), 2e-9 * (side as f64).powi(3));
    let work = format!("{side}³ in f{bits}, {gflop:.2} GFLOP, one of {times} in a row");
    let targets = Vec::from_iter(cuda.is_ok().then_some(Speed(&[CUBLAS], AtLeast(target))));
    Ok(Race::new(work + &super::unless_measured(CUBLAS, &cuda), contenders, targets).per(times))
}

impl Product {
    /// The elements of A and of B.
    fn lens(self) -> [usize; 2] {
        let [batch, m, n, k] = self.sizes;
        [batch * m * k, batch * k * n]
    }

    /// The factors are the first of `numbers`.
    fn contenders<'a, T: Number>(
        self,
        gpu: &'a Gpu,
        cuda: Option<&Cuda>,
        numbers: &[T],
        times: usize,
    ) -> Result<Vec<Contender<'a>>> {
        let [batch, m, n, k] = self.sizes;
        let (a, rest) = numbers.split_at(self.lens()[0]);
        let factors = [a, &rest[..self.lens()[1]]];
        let check = check::of(self, factors);
        let upload = |(factor, [columns, rows]): (usize, [usize; 2])| {
            let shape = if self.is_transposed[factor] {
                [rows, columns, batch]
            } else {
                [columns, rows, batch]
            };
            gpu.upload(factors[factor])?.with_shape(shape)
        };
        let (a, b) = (upload((0, [k, m]))?, upload((1, [n, k]))?);
        let c = match self.is_narrow {
            true => Numbers::Narrow(gpu.zeros(batch * m * n)?.with_shape([n, m, batch])?),
            false => Numbers::Wide(gpu.zeros(batch * m * n)?.with_shape([n, m, batch])?),
        };
        let own = Checked::contender("volten", &check, vec![c], move |c| {
            let [a, b] = [0, 1].map(|factor| match MatrixView::from([&a, &b][factor]) {
                view if self.is_transposed[factor] => view.transposed(),
                view => view,
            });
            let watch = Stopwatch::start();
            for _ in 0..times {
                match &mut c[0] {
                    Numbers::Narrow(c) => {
                        gemm_update(gpu, a, b, c, closure!(|c, sum, _| *c = f16::from_f32(sum)))
                    }
                    Numbers::Wide(c) => gemm_update(gpu, a, b, c, closure!(|c, sum, _| *c = sum)),
                }?;
            }
            gpu.wait()?;
            Ok(watch.sample())
        });
        let peer = cuda.map(|cuda| self.cublas(cuda, factors, times, &check));
        [Ok(own)].into_iter().chain(peer).collect()
    }

    fn cublas<'a, T: Factor>(
        self,
        cuda: &Cuda,
        [a, b]: [&[T]; 2],
        times: usize,
        check: &Check,
    ) -> Result<Contender<'a>> {
        type Multiply = unsafe extern "C" fn(
            *mut c_void,
            *mut c_void,
            *mut c_void,
            *const c_int,
            usize,
        ) -> Status;
        // SAFETY: that is its signature in `gemm.cu`.
        let multiply: Multiply = unsafe { cuda.function("peer_multiply") }?;
        let ([batch, m, n, k], [a_is_transposed, b_is_transposed]) =
            (self.sizes, self.is_transposed.map(usize::from));
        let result_bytes = if self.is_narrow { size_of::<T>() } else { 4 };
        let product =
            [m, n, k, batch, a_is_transposed, b_is_transposed, size_of::<T>(), result_bytes]
                .map(|it| it as c_int);
        let outputs = vec![cuda.buffer((batch * m * n * result_bytes).next_multiple_of(4))?];
        let (a, b) = (cuda.upload(a)?, cuda.upload(b)?);
        Ok(Checked::contender(CUBLAS, check, outputs, move |c| {
            let watch = Stopwatch::start();
            // SAFETY: each buffer holds what `product` says.
            unsafe { multiply(a.pointer(), b.pointer(), c[0].pointer(), product.as_ptr(), times) }
                .check()?;
            Ok(watch.sample())
        }))
    }
}

enum Numbers {
    Wide(Buffer<f32>),
    Narrow(Buffer<f16>),
}

impl Output for Numbers {
    fn poison(&mut self) -> Result<()> {
        match self {
            Self::Wide(buffer) => buffer.poison(),
            Self::Narrow(buffer) => Ok(buffer.fill(f16::NAN)?),
        }
    }

    fn words(&self) -> Result<Vec<u32>> {
        match self {
            Self::Wide(buffer) => buffer.words(),
            Self::Narrow(buffer) => Ok(bytemuck::pod_collect_to_vec(&buffer.read()?)),
        }
    }
}
