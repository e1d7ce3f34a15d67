//! Roots of unity. Vulkan's `sin` and `cos` may be off by 2⁻¹¹, and tables would take memory and its
//! bandwidth, so kernels compute them from integers.

use std::f64::consts::FRAC_PI_2;

use super::number::{Float, Z};
use crate::rust::support::templates::{chain, list};

/// 1 / i!, with the sign that it has in the series of the sine or the cosine.
const SERIES: [f64; 18] = {
    let (mut terms, mut at) = ([1.0; 18], 2);
    while at < terms.len() {
        terms[at] = -terms[at - 2] / (at * (at - 1)) as f64;
        at += 1;
    }
    terms
};

/// The roots of one order.
#[derive(Clone, Copy)]
pub(super) struct Circle<T> {
    pub order: u32,
    /// [`step`] of the order.
    pub step: T,
}

/// A quarter of the angle between two roots of this order.
pub(super) fn step(order: usize) -> f64 {
    FRAC_PI_2 / order as f64
}

#[crate::function]
impl<T: Float> Circle<T> {
    /// exp(−2πi k / order), for a k below the order.
    pub(super) fn root(self, k: u32) -> Z<T> {
        // The number of quadrants need only be about the nearest. The angle that is left is exact.
        let quarters = (k as f32 * (4.0 / self.order as f32) + 0.5) as u32;
        let rest = k.wrapping_mul(4).wrapping_sub(quarters.wrapping_mul(self.order)) as i32;
        let angle = T::whole(rest) * self.step;
        let (square, series) = (angle * angle, SERIES);
        // The terms after the first, over the square.
        let tail = |first: usize| {
            let term = |from_last: usize| T::of(series[first + 2 * (T::TERMS - 1 - from_last)]);
            chain(T::TERMS - 2, term(0), |sum, at| sum * square + term(at + 1))
        };
        let (cos, sin) = (tail(0) * square + T::of(1.0), tail(1) * square * angle + angle);
        let [re, im] = if quarters & 1 == 0 { [cos, -sin] } else { [-sin, -cos] };
        if quarters & 2 == 0 { Z { re, im } } else { Z { re: -re, im: -im } }
    }

    /// Multiplies each of `values` by its twiddle factor: the root for its index times `k`, times the root
    /// for `first` if there is one. Only a few roots are computed directly, and each of the others is a few
    /// products away from one of those.
    pub(super) fn twiddled<'a>(self, values: &[Z<T>], first: Option<u32>, k: u32) -> &'a [Z<T>] {
        let powers = |unit: usize| {
            let len = values.len().div_ceil(unit).min(4);
            let root = if len > 1 { self.root(unit as u32 * k) } else { Z::zero() };
            let square = root * root;
            [root, root, square, square * root]
        };
        let times = |z: Z<T>, powers: [Z<T>; 4], digit: usize| {
            if digit == 0 { z } else { z * powers[digit] }
        };
        let ([ones, fours, sixteens], base) =
            ([1, 4, 16].map(powers), first.map(|it| self.root(it)));
        let low = [0, 1, 2, 3].map(|digit| base.map_or(ones[digit], |it| times(it, ones, digit)));
        list(values.len(), |at| {
            let value =
                if base.is_some() || at % 4 > 0 { values[at] * low[at % 4] } else { values[at] };
            times(times(value, fours, at / 4 % 4), sixteens, at / 16)
        })
    }
}
