//! Functions for kernels in another crate. Each of volten's macros is used under the strictest lints.

#![forbid(unsafe_code)]
#![warn(clippy::pedantic, missing_docs, missing_debug_implementations, unreachable_pub)]

use std::ops::{Add, Mul, Sub};

use volten::{closure, Buffer, Gpu};

/// Hashes.
pub mod hash {
    /// Private, as a helper's own helpers may be.
    #[volten::function]
    fn round(word: u32, factor: u32) -> u32 {
        (word ^ (word >> 15)).wrapping_mul(factor)
    }

    /// Spreads each bit over the word.
    #[volten::function]
    #[must_use]
    pub fn mix(word: u32) -> u32 {
        const FACTORS: [u32; 2] = [0x2c1b_3c6d, 0x297a_2d39];
        FACTORS.into_iter().fold(word, round)
    }
}

/// A hash of each word.
#[volten::kernel]
#[must_use]
pub fn scramble(seed: u32, #[each] word: u32) -> u32 {
    hash::mix(word ^ seed)
}

/// The same, through a closure.
///
/// # Errors
///
/// If memory runs out.
pub fn scramble_all(gpu: &Gpu, seed: u32, words: &Buffer<u32>) -> volten::Result<Buffer<u32>> {
    gpu.map(words, closure!(|word| scramble(seed, word)))
}

/// A complex number.
#[derive(Clone, Copy, Debug)]
pub struct Complex<T> {
    /// The real part.
    pub re: T,
    /// The imaginary part.
    pub im: T,
}

#[volten::function]
impl<T> Complex<T> {
    /// One from its parts.
    pub const fn new(re: T, im: T) -> Self {
        Self { re, im }
    }
}

#[volten::function]
impl<T: Copy + Add<Output = T> + Sub<Output = T> + Mul<Output = T>> Mul for Complex<T> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self::new(self.re * other.re - self.im * other.im, self.re * other.im + self.im * other.re)
    }
}

/// `base` to the power of `N`, which is at least 1.
#[volten::function]
pub fn power<T: Copy + Mul<Output = T>, const N: usize>(base: T) -> T {
    (1..N).fold(base, |product, _| product * base)
}

/// A right angle, or none.
#[derive(Clone, Copy, Debug)]
pub enum Turn {
    /// Anticlockwise.
    Left,
    /// Clockwise.
    Right,
    /// Straight on.
    Ahead,
}

#[volten::function]
impl Turn {
    /// The turn for a number's sign.
    #[must_use]
    pub fn of(number: i32) -> Self {
        match number {
            ..0 => Self::Left,
            0 => Self::Ahead,
            _ => Self::Right,
        }
    }
}

#[volten::function]
impl From<Turn> for Complex<i32> {
    fn from(turn: Turn) -> Self {
        match turn {
            Turn::Left => Self::new(0, 1),
            Turn::Right => Self::new(0, -1),
            Turn::Ahead => Self::new(1, 0),
        }
    }
}

/// A shape, as a number that is negative inside it.
#[volten::function]
pub trait Field {
    /// The number at a point.
    fn at(&self, point: Complex<i32>) -> i32;

    /// Whether the point is inside.
    fn contains(&self, point: Complex<i32>) -> bool {
        self.at(point) < 0
    }
}

/// A circle about the origin.
#[derive(Debug)]
pub struct Circle {
    radius: i32,
}

#[volten::function]
impl Circle {
    /// One of this radius.
    ///
    /// # Panics
    ///
    /// If it is not positive.
    #[must_use]
    pub fn new(radius: i32) -> Self {
        assert!(radius > 0, "a radius of {radius} is too small");
        Self { radius }
    }
}

#[volten::function]
impl Field for Circle {
    fn at(&self, Complex { re, im }: Complex<i32>) -> i32 {
        re * re + im * im - self.radius.pow(2)
    }
}

/// The lesser of two fields at a point.
#[volten::function]
pub fn nearest(first: &impl Field, second: &impl Field, point: Complex<i32>) -> i32 {
    first.at(point).min(second.at(point))
}
