//! Work on a matrix with rows of 4,096, beside hand-written CUDA.

use std::rc::Rc;

use anyhow::{Result, ensure};
use volten::algo::{self, Axis};
use volten::{Buffer, Gpu, closure};

use super::super::beside_cuda::{BesideCuda, Peer};
use super::super::random_floats;
use super::{MEBIBYTES, bits, equal_to, small_floats};
use crate::contender::{Check, Output};
use crate::{Bench, Race};

const WIDTH: usize = 4096;

struct Matrix<'a> {
    bench: &'a Bench,
    host: Vec<f32>,
}

impl<'a> Matrix<'a> {
    fn new(bench: &'a Bench, numbers: fn(usize) -> Vec<f32>) -> Self {
        Self { bench, host: numbers(bench.fit(MEBIBYTES).words()) }
    }

    fn height(&self) -> usize {
        self.host.len() / WIDTH
    }

    /// `launcher` reads the matrix and writes so many words, as `queue` does.
    fn race<O: Output + 'a>(
        &self,
        (work, share, check): (&str, f64, Check),
        (launcher, output_words): (&'static str, usize),
        output: O,
        queue: impl Fn(&Gpu, &Buffer<f32>, &mut O) -> volten::Result<()> + 'a,
    ) -> Result<Race<'a>> {
        let (gpu, shape) = (&self.bench.gpu, [WIDTH, self.height()]);
        let work = format!("{work} {} × {WIDTH} f32", self.height());
        let both = BesideCuda::new(self.bench, work, 16, check).with_share(share);
        let x = gpu.upload(&self.host)?.with_shape(shape)?;
        let own = both.volten(output, move |output| queue(gpu, &x, output));
        let peer = Peer {
            library: "axes",
            launcher,
            inputs: &[&self.host],
            output_words,
            scalars: &shape,
        };
        // SAFETY: each caller names a launcher that takes the matrix, and gives the size of its output.
        Ok(unsafe { both.race(own, peer) }?.moving(4 * (self.host.len() + output_words) as u64))
    }
}

fn sum_along(
    axis: Axis,
) -> impl Fn(&Gpu, &Buffer<f32>, &mut Option<Buffer<f32>>) -> volten::Result<()> {
    move |gpu, x, sums| {
        *sums = None;
        algo::reduce_along(gpu, x, axis, 0.0, closure!(|a, b| a + b)).map(|new| *sums = Some(new))
    }
}

pub(in super::super) fn rows(bench: &Bench) -> Result<Race<'_>> {
    let matrix = Matrix::new(bench, small_floats);
    let check = equal_to(vec![bits(matrix.host.chunks(WIDTH).map(|row| row.iter().sum()))]);
    matrix.race(
        ("the sum of each row of", 0.95, check),
        ("peer_rows", matrix.height()),
        None,
        sum_along(Axis::X),
    )
}

pub(in super::super) fn columns(bench: &Bench) -> Result<Race<'_>> {
    let (matrix, mut sums) = (Matrix::new(bench, small_floats), vec![0.0; WIDTH]);
    matrix.host.iter().enumerate().for_each(|(at, it)| sums[at % WIDTH] += it);
    let check = equal_to(vec![bits(sums)]);
    matrix.race(
        ("the sum of each column of", 0.95, check),
        ("peer_columns", WIDTH),
        None,
        sum_along(Axis::Y),
    )
}

/// volten's side is what the manual shows.
pub(in super::super) fn softmax(bench: &Bench) -> Result<Race<'_>> {
    let matrix = Matrix::new(bench, random_floats);
    let shares = |row: &[f32]| {
        let sum: f64 = row.iter().map(|it| f64::from(it.exp())).sum();
        Vec::from_iter(row.iter().map(|it| it.exp() / sum as f32))
    };
    let expected: Vec<_> = matrix.host.chunks(WIDTH).flat_map(shares).collect();
    let check: Check = Rc::new(move |parts| {
        let got: &[f32] = bytemuck::cast_slice(&parts[0]);
        let near = got.iter().zip(&expected).filter(|(a, b)| (*a - *b).abs() <= 1e-4 * *b).count();
        ensure!(near == expected.len(), "{} shares are wrong", expected.len() - near);
        Ok(())
    });
    let peer = ("peer_softmax", matrix.host.len());
    matrix.race(("the softmax of each row of", 0.9, check), peer, None, |gpu, x, shares| {
        let alone = closure!(|x: f32| (x.max(f32::MIN), 1.0f32));
        let join = closure!(|(a, x): (f32, f32), (b, y): (f32, f32)| {
            let most = a.max(b);
            (most, x * (a - most).exp() + y * (b - most).exp())
        });
        let share = closure!(|x: f32, (most, sum): (f32, f32)| (x - most).exp() / sum);
        *shares = None;
        *shares =
            Some(algo::normalize_along(gpu, x, Axis::X, alone, (f32::MIN, 0.0), join, share)?);
        Ok(())
    })
}

pub(in super::super) fn copy(bench: &Bench) -> Result<Race<'_>> {
    let matrix = Matrix::new(bench, random_floats);
    let (len, check) = (matrix.host.len(), equal_to(vec![bits(matrix.host.iter().copied())]));
    let peer = ("peer_copy_matrix", len);
    matrix.race(("`gpu.copy` of", 0.95, check), peer, bench.gpu.zeros(len)?, |gpu, x, to| {
        gpu.copy(x, to)
    })
}

pub(in super::super) fn fill(bench: &Bench) -> Result<Race<'_>> {
    let size = bench.fit(MEBIBYTES);
    let (len, work) = (size.words(), format!("`fill` of {size}"));
    let both = BesideCuda::new(bench, work, 16, equal_to(vec![bits(vec![1.5; len])]));
    let own = both.volten(bench.gpu.zeros::<f32>(len)?, |to| to.fill(1.5));
    let scalars = &[WIDTH, len / WIDTH];
    let peer = Peer {
        library: "axes",
        launcher: "peer_fill_matrix",
        inputs: &[],
        output_words: len,
        scalars,
    };
    // SAFETY: it reads nothing, and writes `len` elements.
    Ok(unsafe { both.race(own, peer) }?.moving(size.bytes))
}
