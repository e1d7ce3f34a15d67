//! Functions of `f64` that no device has. Each brings its argument near zero, and sums a Taylor series.

use std::f64::consts;

use volten_macros::twin;

use super::cast;
use super::float::{Float, nearest};

/// ln 2 and π / 2 as sums. Each part but the last has so few bits that its product with the integer
/// quotient of a range reduction is exact.
const LN_2: [f64; 2] = [0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10];
const FRAC_PI_2: [f64; 4] = [
    1.570_796_012_878_418,
    3.139_164_164_167_596e-7,
    6.223_371_969_669_989e-14,
    2.022_266_248_795_950_6e-21,
];

/// `1 / (first + step * i)!`, where each term's sign is `sign` times that of the one before.
const fn inverse_factorials<const N: usize>(first: u32, step: u32, sign: f64) -> [f64; N] {
    let (mut terms, mut factorial, mut reached, mut index) = ([0.0; N], 1.0, 0, 0);
    while index < N {
        while reached < first + step * index as u32 {
            reached += 1;
            factorial *= reached as f64;
        }
        terms[index] = 1.0 / factorial;
        factorial *= sign;
        index += 1;
    }
    terms
}

/// `1 / (2 * i + 1)`.
const fn inverse_odd_numbers<const N: usize>() -> [f64; N] {
    let (mut terms, mut index) = ([0.0; N], 0);
    while index < N {
        terms[index] = 1.0 / (2 * index + 1) as f64;
        index += 1;
    }
    terms
}

/// Of `(exp(x) - 1) / x` in `x`, up to ln 2 / 2.
pub(super) const EXPONENTIAL: [f64; 13] = inverse_factorials(1, 1, 1.0);
/// Of `atanh(x) / x` in `x²`, and of `atan(x) / x` in `-x²`, up to 0.2.
pub(super) const HYPERBOLIC_ARCTANGENT: [f64; 12] = inverse_odd_numbers();
/// Of `sin(x) / x` and of `cos(x)` in `x²`, up to π / 4.
const SINE: [f64; 9] = inverse_factorials(1, 2, -1.0);
const COSINE: [f64; 9] = inverse_factorials(0, 2, -1.0);

/// With the lowest power first. An `f32` needs only the first half or so.
#[twin]
pub(super) fn polynomial<T: Float, const N: usize>(x: T, terms: [f64; N]) -> T {
    let (last, mut sum): (usize, T) = (if T::IS_DOUBLE { N - 1 } else { N / 2 }, cast(0));
    let _: [(); N] = std::array::from_fn(|step| {
        if step <= last {
            let term = cast(terms[last - step]);
            sum = if step == 0 { term } else { intrinsic!(Math(Math::Fma), sum, x, term) };
        }
    });
    sum
}

/// `exp(rest) * 2^whole`, in two steps so that it can be subnormal or infinite.
#[twin]
fn scaled(rest: f64, whole: f64) -> f64 {
    let power = |exponent: i32| f64::from_bits(u64::from((exponent + 1023) as u32) << 52);
    let whole = whole as i32;
    rest.mul_add(polynomial(rest, EXPONENTIAL), 1.0)
        * power(whole >> 1)
        * power(whole - (whole >> 1))
}

#[twin]
pub(super) fn exp(x: f64) -> f64 {
    let x = x.clamp(-800.0, 800.0);
    let whole = nearest(x * consts::LOG2_E);
    scaled(x - whole * LN_2[0] - whole * LN_2[1], whole)
}

#[twin]
pub(super) fn exp2(x: f64) -> f64 {
    let x = x.clamp(-1100.0, 1100.0);
    let whole = nearest(x);
    scaled((x - whole) * consts::LN_2, whole)
}

/// `join(e, ln(m))`, where `x` is `m * 2^e` and `m` is near 1.
#[twin]
fn logarithm(x: f64, join: impl Fn(f64, f64) -> f64) -> f64 {
    const LEAST: u64 = consts::FRAC_1_SQRT_2.to_bits();
    let (factor, shift) =
        if x < f64::MIN_POSITIVE { (const { (1u64 << 54) as f64 }, 54) } else { (1.0, 0) };
    let bits = (x * factor).to_bits();
    let exponent = (bits - LEAST) as i64 >> 52;
    let near_one = f64::from_bits(bits - (exponent << 52) as u64);
    let ratio = (near_one - 1.0) / (near_one + 1.0);
    let found = join(
        f64::from(exponent as i32 - shift),
        2.0 * ratio * polynomial(ratio * ratio, HYPERBOLIC_ARCTANGENT),
    );
    let special = if x == 0.0 {
        f64::NEG_INFINITY
    } else if x > 0.0 {
        x
    } else {
        f64::NAN
    };
    if (x > 0.0) & x.is_finite() { found } else { special }
}

#[twin]
pub(super) fn ln(x: f64) -> f64 {
    logarithm(x, |exponent, rest| exponent * LN_2[0] + (exponent * LN_2[1] + rest))
}

#[twin]
pub(super) fn log2(x: f64) -> f64 {
    logarithm(x, |exponent, rest| rest.mul_add(consts::LOG2_E, exponent))
}

/// `sin(x + quarters * π / 2)`. Past about 10⁹ its error grows to that of `x` itself.
#[twin]
pub(super) fn sine(x: f64, quarters: i64) -> f64 {
    let whole = nearest(x * consts::FRAC_2_PI);
    let rest = x
        - whole * FRAC_PI_2[0]
        - whole * FRAC_PI_2[1]
        - whole * FRAC_PI_2[2]
        - whole * FRAC_PI_2[3];
    let (rest, quarter) = (rest.clamp(-1.0, 1.0), whole as i64 + quarters);
    let size = if quarter & 1 == 0 {
        rest * polynomial(rest * rest, SINE)
    } else {
        polynomial(rest * rest, COSINE)
    };
    if quarter & 2 == 0 { size } else { -size }
}

#[twin]
pub(super) fn atan(x: f64) -> f64 {
    let halved = |tangent: f64| tangent / (1.0 + tangent.mul_add(tangent, 1.0).sqrt());
    let is_steep = x.abs() > 1.0;
    let small = halved(halved(if is_steep { 1.0 / x.abs() } else { x.abs() }));
    let angle = 4.0 * small * polynomial(-small * small, HYPERBOLIC_ARCTANGENT);
    f64::copysign(if is_steep { consts::FRAC_PI_2 - angle } else { angle }, x)
}
