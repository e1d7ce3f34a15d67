//! Sums round, so a result C is checked within a tolerance: C v must be A (B v), for a random v of ±1.

use std::rc::Rc;

use anyhow::{Result, ensure};
use half::f16;

use super::{Number, Product};
use crate::contender::Check;

pub(super) fn of<T: Number>(product: Product, [a, b]: [&[T]; 2]) -> Check {
    let ([batch, m, n, k], mut rng) = (product.sizes, fastrand::Rng::new());
    let v: Vec<f64> = (0..n).map(|_| if rng.bool() { 1.0 } else { -1.0 }).collect();
    let times = |factor: usize, matrix: &[T], vector: &[f64]| {
        if !product.is_transposed[factor] {
            return apply(matrix, vector);
        }
        let mut sums = vec![0.0; matrix.len() / vector.len()];
        for (row, weight) in matrix.chunks(sums.len()).zip(vector) {
            sums.iter_mut().zip(row).for_each(|(sum, &x)| *sum += x.into() * weight);
        }
        sums
    };
    let one =
        |at: usize| times(0, &a[at * m * k..][..m * k], &times(1, &b[at * k * n..][..k * n], &v));
    let expected: Vec<_> = (0..batch).flat_map(one).collect();
    // A typical element of C v is a third of this.
    let scale = ((n * k) as f64).sqrt();
    Rc::new(move |parts| match product.is_narrow {
        true => {
            let found =
                bytemuck::cast_slice::<_, f16>(&parts[0]).get(..batch * m * n).unwrap_or_default();
            compare(&apply(found, &v), &expected, 2e-3 * scale)
        }
        false => {
            compare(&apply::<f32>(bytemuck::cast_slice(&parts[0]), &v), &expected, 2e-4 * scale)
        }
    })
}

fn compare(found: &[f64], expected: &[f64], tolerance: f64) -> Result<()> {
    ensure!(found.len() == expected.len(), "expected {} rows, got {}", expected.len(), found.len());
    for (row, (found, expected)) in found.iter().zip(expected).enumerate() {
        ensure!(
            (found - expected).abs() <= tolerance,
            "row {row} gives {found}, and the CPU {expected}"
        );
    }
    Ok(())
}

/// A matrix times a vector.
pub(in super::super) fn apply<T: Copy + Into<f64>>(matrix: &[T], vector: &[f64]) -> Vec<f64> {
    let dot = |row: &[T]| row.iter().zip(vector).map(|(&x, y)| x.into() * y).sum();
    matrix.chunks(vector.len()).map(dot).collect()
}

/// Checks that a square matrix of `f32` turns `v` into `expected`.
pub(in super::super) fn probe(v: Vec<f64>, expected: Vec<f64>) -> Check {
    Rc::new(move |parts| {
        compare(
            &apply::<f32>(bytemuck::cast_slice(&parts[0]), &v),
            &expected,
            2e-4 * v.len() as f64,
        )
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
