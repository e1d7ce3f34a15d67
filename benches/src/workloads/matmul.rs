//! Square matrix products beside cuBLAS, with `f32` sums and results.
//!
//! The factors use every bit of their type, since a chip runs faster on dull numbers. So sums round,
//! and a result C is checked within a tolerance: C v must be A (B v), for a random v of ±1.

use std::ffi::{c_int, c_void};
use std::rc::Rc;

use anyhow::{Result, ensure};
use half::f16;
use volten::DeviceKind;
use volten::algo::{self, Factor};

use crate::contender::{Check, Checked};
use crate::peers::cuda::{Cuda, Status};
use crate::stopwatch::Stopwatch;
use crate::target::Bound::AtLeast;
use crate::target::Target::Speed;
use crate::{Bench, Contender, Effort, Race};

const CUBLAS: &str = "cuBLAS";

pub(super) fn sgemm(bench: &Bench) -> Result<Race<'_>> {
    race::<f32>(bench, |x| x, 0.8)
}

pub(super) fn hgemm(bench: &Bench) -> Result<Race<'_>> {
    race(bench, f16::from_f32, 0.5)
}

fn race<T: Factor + Into<f64>>(
    bench: &Bench,
    round: fn(f32) -> T,
    target: f64,
) -> Result<Race<'_>> {
    let gpu = &bench.gpu;
    let (side, times) = match (bench.effort, gpu.device().kind) {
        (Effort::Quick, _) => (256, 1),
        (Effort::Full, DeviceKind::Software) => (512, 1),
        (Effort::Full, _) => (4096, 8),
    };
    let mut rng = fastrand::Rng::new();
    let mut random = || (0..side * side).map(|_| round(rng.f32() * 2.0 - 1.0)).collect::<Vec<_>>();
    let (a, b) = (random(), random());
    let v: Vec<f64> = (0..side).map(|_| if rng.bool() { 1.0 } else { -1.0 }).collect();
    let check = probe(v.clone(), apply(&a, &apply(&b, &v)));

    let (left, right) =
        (gpu.upload(&a)?.with_shape([side; 2])?, gpu.upload(&b)?.with_shape([side; 2])?);
    let mut contenders = vec![Checked::contender("volten", &check, vec![None], move |c| {
        let watch = Stopwatch::start();
        for _ in 0..times {
            c[0] = None;
            c[0] = Some(algo::matmul(gpu, &left, &right)?);
        }
        gpu.wait()?;
        Ok(watch.sample())
    })];

    let (bits, gflop) = (8 * size_of::<T>(), 2e-9 * (side as f64).powi(3));
    let mut work = format!("{side}³ in f{bits}, {gflop:.2} GFLOP, one of {times} in a row");
    let mut targets = Vec::new();
    match Cuda::open("gemm", gpu) {
        Ok(cuda) => {
            contenders.push(cublas(&cuda, [&a, &b], side, times, &check)?);
            targets.push(Speed(&[CUBLAS], AtLeast(target)));
        }
        Err(reason) => work += &format!("; {CUBLAS} not measured: {reason:#}"),
    }
    Ok(Race::new(work, contenders, targets).per(times))
}

fn cublas<'a, T: Factor>(
    cuda: &Cuda,
    [a, b]: [&[T]; 2],
    side: usize,
    times: usize,
    check: &Check,
) -> Result<Contender<'a>> {
    type Multiply =
        unsafe extern "C" fn(*mut c_void, *mut c_void, *mut c_void, c_int, usize, usize) -> Status;
    // SAFETY: that is its signature in `gemm.cu`.
    let multiply: Multiply = unsafe { cuda.function("peer_multiply") }?;
    let side = c_int::try_from(side)?;
    let outputs = vec![cuda.buffer(4 * a.len())?];
    let (a, b) = (cuda.upload(a)?, cuda.upload(b)?);
    Ok(Checked::contender(CUBLAS, check, outputs, move |c| {
        let watch = Stopwatch::start();
        // SAFETY: each buffer holds `side` × `side` elements.
        unsafe { multiply(a.pointer(), b.pointer(), c[0].pointer(), side, size_of::<T>(), times) }
            .check()?;
        Ok(watch.sample())
    }))
}

/// A matrix times a vector.
pub(super) fn apply<T: Copy + Into<f64>>(matrix: &[T], vector: &[f64]) -> Vec<f64> {
    let dot = |row: &[T]| row.iter().zip(vector).map(|(&x, y)| x.into() * y).sum();
    matrix.chunks(vector.len()).map(dot).collect()
}

/// Checks that a matrix turns `v` into `expected`.
pub(super) fn probe(v: Vec<f64>, expected: Vec<f64>) -> Check {
    Rc::new(move |parts| {
        let got = apply::<f32>(bytemuck::cast_slice(&parts[0]), &v);
        ensure!(got.len() == expected.len(), "expected {} rows, got {}", expected.len(), got.len());
        // A few hundredths of one typical element of the result.
        let tolerance = 2e-4 * v.len() as f64;
        for (row, (got, expected)) in got.iter().zip(&expected).enumerate() {
            ensure!(
                (got - expected).abs() <= tolerance,
                "row {row} gives {got}, and the CPU {expected}"
            );
        }
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_right_product_passes() {
        let check = probe(vec![1.0, -1.0], vec![-1.0, 2.0]);
        let passes = |c: &[f32]| check(&[bytemuck::cast_slice(c).to_vec()]).is_ok();
        assert!(passes(&[1.0, 2.0, 5.0, 3.0]));
        assert!(
            ![&[1.0, 2.0, 5.0, 3.1][..], &[1.0, f32::NAN, 5.0, 3.0], &[1.0, 2.0]]
                .into_iter()
                .any(passes)
        );
    }
}
