//! Traits, generics, operators and constants as programs use them, from this crate and another.

use std::ops::{Add, Index, IndexMut, Mul};

use volten::{Element, Feature, Result, closure};
use volten_helpers::{Circle, Complex, Field, Turn};
use volten_tests::gpu;

use super::{check, outcomes};

#[volten::function]
trait Real: Element + Add<Output = Self> + Mul<Output = Self> + PartialOrd {
    const HALF: Self;

    fn sqrt(self) -> Self;

    fn mean(self, other: Self) -> Self {
        (self + other) * Self::HALF
    }
}

macro_rules! reals {
    ($($ty:ident)*) => {$(
        #[volten::function]
        impl Real for $ty {
            const HALF: Self = 0.5;

            fn sqrt(self) -> Self {
                $ty::sqrt(self)
            }
        }
    )*};
}

reals!(f32 f64);

#[volten::kernel]
fn root_mean_square<T: Real>(#[each] a: T, #[each] b: T) -> T {
    (a * a).mean(b * b).sqrt()
}

#[test]
fn one_kernel_serves_f32_and_f64() -> Result<()> {
    let gpu = gpu();
    let found = root_mean_square::call(&*gpu, &gpu.upload(&[1f32])?, &gpu.upload(&[7.0])?)?;
    assert!((found.read()?[0] - 5.0).abs() < 1e-5);
    if gpu.supports(&[Feature::F64]) {
        let found = root_mean_square::call(&*gpu, &gpu.upload(&[1f64])?, &gpu.upload(&[7.0])?)?;
        assert!((found.read()?[0] - 5.0).abs() < 1e-12);
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Square(i32);

#[volten::function]
impl Field for Square {
    fn at(&self, point: Complex<i32>) -> i32 {
        point.re.abs().max(point.im.abs()) - self.0
    }
}

#[test]
fn helpers_come_from_another_crate() -> Result<()> {
    use volten_helpers::hash::mix as renamed;

    let gpu = gpu();
    let points = super::pairs(&[-3, 0, 2, 5]).into_iter().map(|[re, im]| Complex { re, im });
    let inputs: Vec<_> = points.map(|it| [it.re, it.im]).collect();
    let all = outcomes!(gpu, inputs, |[re, im]: [i32; 2]| -> i32 {
        renamed(re as u32) as i32;
        volten_helpers::power::<_, 3>(Complex { re, im }).im;
        (Complex::new(re, im) * Turn::of(re).into()).re;
        Circle::new(3).at(Complex { re, im });
        Square(2).contains(Complex { re, im }).into();
        volten_helpers::nearest(&Square(2), &Circle::new(3), Complex { re, im });
    });
    check(&all, PartialEq::eq);

    let words = gpu.upload(&[1, 2, 3])?;
    let right = [1, 2, 3].map(|it| volten_helpers::scramble(9, it));
    assert_eq!(volten_helpers::scramble::call(&*gpu, 9, &words)?.read()?, right);
    assert_eq!(volten_helpers::scramble_all(&gpu, 9, &words)?.read()?, right);
    Ok(())
}

struct Stack<T, const N: usize> {
    items: [T; N],
    len: usize,
}

#[volten::function]
impl<T: Copy + Default, const N: usize> Stack<T, N> {
    fn new() -> Self {
        Self { items: [T::default(); N], len: 0 }
    }

    fn push(&mut self, item: T) -> Option<()> {
        *self.items.get_mut(self.len)? = item;
        self.len += 1;
        Some(())
    }

    fn pop(&mut self) -> Option<T> {
        self.len = self.len.checked_sub(1)?;
        Some(self.items[self.len])
    }
}

#[volten::function]
impl<T, const N: usize> Index<usize> for Stack<T, N> {
    type Output = T;

    fn index(&self, depth: usize) -> &T {
        &self.items[self.len - 1 - depth]
    }
}

#[volten::function]
impl<T, const N: usize> IndexMut<usize> for Stack<T, N> {
    fn index_mut(&mut self, depth: usize) -> &mut Self::Output {
        &mut self.items[self.len - 1 - depth]
    }
}

enum Instruction {
    Push(i32),
    Apply { multiplies: bool },
    Stop,
}

#[volten::function]
fn decode(word: i32) -> Instruction {
    match word {
        0 => Instruction::Stop,
        -2..=-1 => Instruction::Apply { multiplies: word == -2 },
        number => Instruction::Push(number),
    }
}

#[volten::function]
fn evaluate(code: &[i32]) -> Option<i32> {
    let mut stack = Stack::<i32, 3>::new();
    for &word in code {
        match decode(word) {
            Instruction::Push(number) => stack.push(number)?,
            Instruction::Apply { .. } if stack.len < 2 => return None,
            Instruction::Apply { multiplies: true } => stack[1] *= stack[0],
            Instruction::Apply { multiplies: false } => {
                let top = stack.pop()?;
                stack[0] += top;
            }
            Instruction::Stop => break,
        }
    }
    stack.pop()
}

#[test]
fn an_interpreter_runs_as_on_the_cpu() -> Result<()> {
    let (gpu, mut random) = (gpu(), fastrand::Rng::with_seed(2));
    let code: Vec<_> = (0..1200).map(|_| random.i32(-2..9)).collect();
    let right: Vec<_> = code.chunks(6).map(|code| evaluate(code).unwrap_or(-1)).collect();
    assert!(right.contains(&-1) && right.iter().any(|&it| it > 3));
    let code = gpu.upload(&code)?;
    let found = gpu.generate(200, closure!(|at| evaluate(&code[6 * at..][..6]).unwrap_or(-1)))?;
    assert_eq!(found.read()?, right);
    Ok(())
}

#[test]
fn constants_are_computed_on_the_host() {
    const fn square(number: usize) -> u32 {
        (number * number) as u32
    }

    const SQUARES: [u32; 300] = {
        let (mut table, mut at) = ([0; 300], 0);
        while at < table.len() {
            table[at] = square(at);
            at += 1;
        }
        table
    };
    const STEPS: &[(i32, bool)] = &[(1, true), (-2, false), (3, true)];
    const LIMIT: Option<u32> = Some(5);
    static PRIMES: [u32; 4] = [2, 3, 5, 7];

    let gpu = gpu();
    let all = outcomes!(gpu, [0, 5, 299], |x: u32| -> u32 {
        SQUARES[x as usize];
        PRIMES[x as usize % 4];
        STEPS.iter().filter(|it| it.1).map(|it| it.0 as u32 * x).sum();
        if let Some(limit) = LIMIT {
            x.min(limit)
        } else {
            x
        };
        x + const { square(12) } + size_of::<[u64; 3]>() as u32 + u32::BITS;
        match x {
            u32::MIN => 1,
            1..u32::BITS => 2,
            _ => 3_000_000_000u64 as u32,
        };
    });
    check(&all, PartialEq::eq);
}

#[test]
fn an_expression_from_a_macro_stays_whole() -> Result<()> {
    macro_rules! define {
        ($x:ident, $sum:expr, $negative:expr, $low:literal) => {{
            #[volten::kernel]
            fn kernel(#[each] $x: i32) -> i32 {
                $sum * 2 + $negative.abs() + matches!($x, $low..=5) as i32
            }

            (kernel(4), |gpu: &volten::Gpu, x| kernel::call(gpu, x))
        }};
    }

    let (gpu, (on_cpu, call)) = (gpu(), define!(x, x + 1, -x, -3));
    assert_eq!((on_cpu, call(&gpu, &gpu.upload(&[4])?)?.read()?), (15, vec![15]));
    Ok(())
}

#[test]
fn a_thousand_ways_out_of_one_function_nest_no_deeper_than_spirv_allows() {
    #[volten::kernel]
    fn countdown(#[each] x: u32) -> u32 {
        let mut left = x;
        let _ = [(); 1100].map(|()| left = left.checked_sub(2).unwrap());
        left
    }

    super::validate(countdown::kernel());
}

#[test]
fn a_long_match_takes_the_right_arm() {
    macro_rules! arms {
        ($gpu:ident, $($number:literal)*) => {
            outcomes!($gpu, Vec::from_iter(0..60), |x: u32| -> u32 {
                'found: {
                    for start in [x, x / 2] {
                        let doubled = match start { $($number => 2 * $number,)* 50 => continue, 51 => break 'found 7, _ => 1 };
                        $(if doubled == $number { break 'found $number + start; })*
                    }
                    0
                };
            })
        };
    }

    let gpu = gpu();
    check(&arms!(gpu, 2 3 4 5 6 8 9 10 12 14 15 16 18 20 21 22 24 25 26 27 28 30), PartialEq::eq);
}

#[test]
#[expect(clippy::manual_range_patterns, reason = "the sides must overlap")]
fn a_guard_runs_for_each_side_of_a_pattern_that_matches() {
    let inputs = [[0, 0], [1, 5], [2, 2], [3, 1], [4, 9]];
    let all = outcomes!(gpu(), inputs, |x: [u32; 2]| -> u32 {
        {
            let mut runs = 0;
            match x {
                [0..4 | 1..4, 1 | 0..9 | 1..6]
                    if {
                        runs += 1;
                        runs > 3
                    } =>
                {
                    100
                }
                _ => runs,
            }
        };
        match Some(x) {
            Some([big, _] | [_, big]) if big > 2 => big,
            _ => 0,
        };
    });
    check(&all, PartialEq::eq);
}
