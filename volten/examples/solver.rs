//! Conjugate gradients on a sparse matrix, until the residual is small. The whole solve is one run of a
//! plan: the device decides when to stop, and the host reads only the answer.

use std::sync::Arc;

use anyhow::{Result, ensure};
use volten::{Buffer, Gpu, Handle, Plan, Recorder, algo, closure};

const SIDE: usize = 48;
const TOLERANCE: f32 = 1e-4;

/// A matrix in compressed sparse rows.
#[derive(Default)]
struct Sparse {
    starts: Vec<u32>,
    columns: Vec<u32>,
    values: Vec<f32>,
}

/// One row of the product of such a matrix and `x`.
#[volten::kernel]
fn product(
    #[each] start: u32,
    #[each] end: u32,
    columns: &[u32],
    values: &[f32],
    x: &[f32],
) -> f32 {
    (start as usize..end as usize).map(|at| values[at] * x[columns[at] as usize]).sum()
}

/// Solves `a(x) = b` for a symmetric, positive definite `a`. It returns `x`, and the number of steps.
fn solve<R: Recorder>(
    r: &R,
    a: impl Fn(&Buffer<f32, R>) -> volten::Result<Buffer<f32, R>>,
    b: &Buffer<f32, R>,
) -> volten::Result<(Buffer<f32, R>, Buffer<u32, R>)> {
    let (mut x, mut residual, mut direction) =
        (r.zeros::<f32>(b.len())?, b.try_clone()?, b.try_clone()?);
    let (first, mut old) = (algo::dot(r, b, b)?, algo::dot(r, b, b)?);
    let steps = r.loop_until(1000, || {
        let image = a(&direction)?;
        let curvature = algo::dot(r, &direction, &image)?;
        r.update((&mut x, &direction), closure!(|(x, d)| *x += old[0] / curvature[0] * d))?;
        r.update(
            (&mut residual, &image),
            closure!(|(it, image)| *it -= old[0] / curvature[0] * image),
        )?;
        let new = algo::dot(r, &residual, &residual)?;
        r.update((&mut direction, &residual), closure!(|(d, it)| *d = it + new[0] / old[0] * *d))?;
        r.copy(&new, &mut old)?;
        r.map(
            (&new, &first),
            closure!(|(new, first)| u32::from(new <= TOLERANCE * TOLERANCE * first)),
        )
    })?;
    Ok((x, steps))
}

fn main() -> Result<()> {
    let (gpu, matrix) = (Gpu::new()?, diffusion());
    let starts = Arc::new(gpu.upload(&matrix.starts)?);
    let (columns, values) =
        (Arc::new(gpu.upload(&matrix.columns)?), Arc::new(gpu.upload(&matrix.values)?));
    let plan = Plan::new(move |p, b: Handle<f32>| {
        let (starts, columns, values) =
            (p.capture(&starts)?, p.capture(&columns)?, p.capture(&values)?);
        let ends = starts.slice(1..).to_buffer()?;
        solve(p, |x| product::call(p, starts.slice(..b.len()), &ends, &columns, &values, x), &b)
    });

    let b = Vec::from_iter((0..SIDE * SIDE).map(|at| if at % 97 == 0 { 1.0 } else { 0.0 }));
    let (x, steps) = gpu.read(&plan.job(&gpu).run(&gpu.upload(&b)?)?)?;
    let rows = matrix
        .starts
        .windows(2)
        .map(|it| product(it[0], it[1], &matrix.columns, &matrix.values, &x));
    let squares: f32 = rows.zip(&b).map(|(row, b)| (row - b).powi(2)).sum();
    let error = (squares / b.iter().sum::<f32>()).sqrt();
    ensure!(error < 2.0 * TOLERANCE, "the residual is {error} after {} steps", steps[0]);
    println!(
        "{} unknowns in {} steps, with a residual of {error:.1e} on the CPU",
        x.len(),
        steps[0]
    );
    Ok(())
}

/// Steady heat on a square plate whose edges are held at zero.
fn diffusion() -> Sparse {
    let mut matrix = Sparse { starts: vec![0], ..Sparse::default() };
    for (x, y) in (0..SIDE * SIDE).map(|at| (at % SIDE, at / SIDE)) {
        let neighbours = [(x.wrapping_sub(1), y), (x + 1, y), (x, y.wrapping_sub(1)), (x, y + 1)];
        let inside = neighbours.into_iter().filter(|&(x, y)| x < SIDE && y < SIDE);
        for ((x, y), value) in inside.map(|at| (at, -1.0)).chain([((x, y), 4.0)]) {
            matrix.columns.push((y * SIDE + x) as u32);
            matrix.values.push(value);
        }
        matrix.starts.push(matrix.values.len() as u32);
    }
    matrix
}
