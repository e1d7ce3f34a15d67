//! The Rust that runs on a device, which gives what it gives on the CPU.

use std::ops::Add;

use bytemuck::{Pod, Zeroable};
use glam::{Mat3, Vec2, Vec3, Vec3Swizzles};
use num_complex::Complex32;
use volten::rust::{philox, philox_uniform};
use volten::{Element, closure};

use crate::support::{Outcome, assert_near, on_gpu};

const PRIMES: [u32; 4] = [2, 3, 5, 7];

#[derive(Clone, Copy, Pod, Zeroable, Element)]
#[repr(C)]
struct Span {
    start: u32,
    len: u32,
}

#[volten::function]
impl Add for Span {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { len: self.len + other.len, ..self }
    }
}

#[derive(Clone, Copy)]
enum Token {
    End,
    Number(u32),
    Range { span: Span },
}

#[volten::function]
trait Weigh {
    const SCALE: u32;

    fn weight(&self) -> Option<u32>;

    fn scaled(&self) -> Option<u32> {
        Some(self.weight()? * Self::SCALE)
    }
}

#[volten::function]
impl Weigh for Token {
    const SCALE: u32 = 3;

    fn weight(&self) -> Option<u32> {
        match *self {
            Token::End => None,
            Token::Number(n @ (0..=4 | 10)) if n != 1 => Some(n),
            Token::Number(n) => n.checked_sub(7),
            Token::Range { span: Span { start, len } } => Some(start + len),
        }
    }
}

#[volten::function]
fn total<W: Weigh, const N: usize>(items: &[W; N]) -> u32 {
    items.iter().map(|it| it.scaled().unwrap_or(1)).sum()
}

#[volten::function]
fn integers(x: u32) -> [u32; 6] {
    let span = Span { start: x, len: 1 };
    let tokens = [Token::End, Token::Number(x), Token::Range { span: span + span }];
    let (mut steps, mut left) = (0, x);
    let ended = 'outer: loop {
        for prime in PRIMES {
            if left % prime == 0 && left > 0 {
                (steps, left) = (steps + 1, left / prime);
                continue 'outer;
            }
        }
        break left;
    };
    let mut list: [u32; 5] = std::array::from_fn(|at| at as u32 ^ x);
    list.swap(0, 4);
    let rises = list.windows(2).filter(|pair| pair[0] < pair[1]).count() as u32;
    let Some(first) = list.iter().rev().position(|&it| matches!(it % 4, 0 | 1)) else {
        return [0; 6];
    };
    let wrapped = x.wrapping_mul(0x9e37_79b9).rotate_left(x) >> 3;
    let cast = (x as f32 - 5.5) as u32 + (-(x as i32) % 4).unsigned_abs();
    [
        total(&tokens),
        100 * steps + ended,
        10 * rises + first as u32,
        wrapped,
        cast,
        philox([x; 4], [1, 2])[0],
    ]
}

#[volten::function]
fn floats(x: f32) -> [f32; 4] {
    let turned = Mat3::from_rotation_z(x) * Vec3::new(1.0, 2.0, 3.0);
    let z = Complex32::new(x, 1.0) * Complex32::new(0.5, -x).conj();
    let random = philox_uniform(philox([1; 4], [2; 2]))[0];
    [turned.yx().dot(Vec2::X), z.norm_sqr(), (x - 2.5).round() + x.exp().ln_1p(), random]
}

#[test]
fn control_data_traits_and_iterators_mean_the_same() -> Outcome {
    on_gpu(|gpu| {
        let found = gpu.map(0..40u32, closure!(|x| integers(x)))?;
        assert_eq!(found.read()?, Vec::from_iter((0..40).map(integers)));
        Ok(())
    })
}

#[test]
fn floats_vectors_and_complex_numbers_mean_the_same() -> Outcome {
    on_gpu(|gpu| {
        let x = [0.0, 1.0, 2.25];
        let found = gpu.map(&gpu.upload(&x)?, closure!(|x| floats(x)))?;
        assert_near(found.read()?.as_flattened(), x.map(floats).as_flattened());
        Ok(())
    })
}
