//! The transform of a few numbers, in one thread's registers.

use std::f64::consts::FRAC_PI_2;

use super::number::{Float, Z};
use crate::rust::support::templates::{chain, list};

/// The greatest prime that is a radix.
pub(super) const MAX_PRIME: usize = 31;
/// The greatest radix that is not prime.
pub(super) const MAX_COMPOSITE: usize = 16;

/// exp(−2πi k / n) at n (n − 1) / 2 + k, for every radix n.
pub(super) type Roots = [[f64; 2]; MAX_PRIME * (MAX_PRIME + 1) / 2];

pub(super) const ROOTS: Roots = {
    let (mut roots, mut at, mut n) = ([[0.0; 2]; MAX_PRIME * (MAX_PRIME + 1) / 2], 0, 1);
    while at < roots.len() {
        let k = at - n * (n - 1) / 2;
        let quarters = (8 * k + n) / (2 * n);
        let angle = ((4 * k) as f64 - (quarters * n) as f64) / n as f64 * FRAC_PI_2;
        // The series of exp(−i angle), from its last term.
        let ([mut re, mut im], mut term) = ([1.0, 0.0], 24);
        while term > 0 {
            [re, im] = [1.0 + im * angle / term as f64, -re * angle / term as f64];
            term -= 1;
        }
        roots[at] = [[re, im], [im, -re], [-re, -im], [-im, re]][quarters % 4];
        at += 1;
        n += (k + 1 == n) as usize;
    }
    roots
};

#[crate::function]
fn root<T: Float>(roots: &Roots, k: usize, n: usize) -> Z<T> {
    let [re, im] = roots[n * (n - 1) / 2 + k % n];
    Z { re: T::of(re), im: T::of(im) }
}

/// The forward transform of `values`, whose length is a radix.
#[crate::function]
pub(super) fn transformed<'a, T: Float>(roots: &Roots, values: &'a [Z<T>]) -> &'a [Z<T>] {
    let len = values.len();
    let first = match len {
        8 | 12 | 16 => 4,
        6 | 10 | 14 => 2,
        9 | 15 => 3,
        _ => len,
    };
    if first == len {
        simply(roots, values)
    } else {
        let second = len / first;
        let columns =
            list(second, |column| simply(roots, list(first, |row| values[row * second + column])));
        let turned = |row: usize, column: usize| match columns[column][row] {
            value if row * column == 0 => value,
            value if 4 * row * column == len => value.quarter_turn(),
            value => value * root(roots, row * column, len),
        };
        let rows = list(first, |row| simply(roots, list(second, |column| turned(row, column))));
        list(len, |at| rows[at % first][at / first])
    }
}

/// The same for 2 or 4 values, or an odd number of them.
#[crate::function]
fn simply<'a, T: Float>(roots: &Roots, values: &'a [Z<T>]) -> &'a [Z<T>] {
    let (len, half) = (values.len(), values.len() / 2);
    if len % 2 == 0 {
        let (sums, differences) = (
            list(half, |at| values[at] + values[at + half]),
            list(half, |at| values[at] - values[at + half]),
        );
        list(len, |at| {
            let pair = if at % 2 == 0 { sums } else { differences };
            if len == 2 {
                pair[0]
            } else {
                let other = if at % 2 == 0 { pair[1] } else { pair[1].quarter_turn() };
                if at < 2 { pair[0] + other } else { pair[0] - other }
            }
        })
    } else {
        // The roots of k and of −k differ only in the sign of their imaginary parts.
        let sums = list(half, |at| values[at + 1] + values[len - 1 - at]);
        let differences = list(half, |at| (values[len - 1 - at] - values[at + 1]).quarter_turn());
        let parts = list(half + 1, |k| {
            chain(half, (values[0], Z::zero()), |(even, odd), at| {
                let root: Z<T> = root(roots, k * (at + 1), len);
                let term = differences[at].scaled(root.im);
                (
                    even + if k == 0 { sums[at] } else { sums[at].scaled(root.re) },
                    if at == 0 { term } else { odd + term },
                )
            })
        });
        list(len, |k| match k {
            0 => parts[0].0,
            _ if k <= half => parts[k].0 + parts[k].1,
            _ => parts[len - k].0 - parts[len - k].1,
        })
    }
}
