//! The methods of integers, against the standard library's.

use volten::Feature;
use volten_tests::gpu;

use super::{check, outcomes, pairs};

macro_rules! integers {
    ($($test:ident: $ty:ident as $wide:ident, $features:expr, $kind:ident;)*) => {$(
        #[test]
        fn $test() {
            let gpu = gpu();
            if !gpu.supports($features) {
                return;
            }
            let (least, most) = ($ty::MIN, $ty::MAX);
            let small = [0i64, 1, 2, 3, 7, 8, 33, 100, -1, -2, -7, 0x1234_5678_9abc_def0].map(|it| it as $ty);
            let edges = [least, least + 1, most, most - 1, most / 2, most / 2 + 1, most.isqrt() + 1];
            let inputs = pairs(&[&small[..], &edges].concat()).into_iter().map(|it| it.map(|it| it as $wide));
            let inputs: Vec<_> = inputs.collect();
            integers!(@$kind gpu, inputs, $ty, $wide);
            integers!(@cases gpu, inputs, $ty, $wide, |a, b| {
                a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b), a.wrapping_neg(),
                a.wrapping_div(b | 1), a.wrapping_rem(b | 1), a.wrapping_pow(b as u32 % 70),
                a.wrapping_shl(b as u32), a.wrapping_shr(b as u32),
                a.overflowing_add(b).1, a.overflowing_sub(b).1, a.overflowing_mul(b).1,
                a.checked_add(b).unwrap_or(77), a.checked_sub(b).unwrap_or(77),
                a.checked_mul(b).unwrap_or(77), a.checked_div(b).unwrap_or(77),
                a.checked_rem(b).unwrap_or(77), a.checked_neg().unwrap_or(77),
                a.saturating_add(b), a.saturating_sub(b), a.saturating_mul(b), a.abs_diff(b),
                a.checked_div(b).map_or(0, |_| a.div_euclid(b)),
                a.checked_div(b).map_or(0, |_| a.rem_euclid(b)),
                a.count_ones(), a.count_zeros(), a.leading_zeros(), a.trailing_zeros(),
                a.leading_ones(), a.trailing_ones(), a.reverse_bits(), a.swap_bytes(),
                a.rotate_left(b as u32), a.rotate_right(b as u32),
                a.max(1).ilog2(), a.max(0).isqrt(), (a % 4).pow(3),
                a.wrapping_mul(b).count_zeros(), a.wrapping_mul(b).rotate_left(3), a.saturating_mul(3),
                a.checked_add(a).unwrap_or(b),
                a.min(b), a.clamp(b.min(5), 5), a.cmp(&b) as i32, (2..=b).contains(&a),
            });
        }
    )*};
    (@signed $gpu:ident, $inputs:ident, $ty:ident, $wide:ident) => {
        integers!(@cases $gpu, $inputs, $ty, $wide, |a, b| {
            (a | 1).abs(), a.wrapping_abs(), a.unsigned_abs(), b.signum(), a.is_positive(),
            a.is_negative(), a.cast_unsigned(),
            // NVIDIA's driver does not wrap a narrow negation by itself.
            a.wrapping_neg() > b, a.wrapping_neg() >> 1, a.wrapping_mul(-1) / 3, (!a).wrapping_add(1).max(b),
        })
    };
    (@unsigned $gpu:ident, $inputs:ident, $ty:ident, $wide:ident) => {
        integers!(@cases $gpu, $inputs, $ty, $wide, |a, b| {
            a.div_ceil(b | 1), (a / 2).next_multiple_of(b / 2 | 1), a.is_multiple_of(b),
            a.is_power_of_two(), (a / 2).next_power_of_two(), a.midpoint(b), a.cast_signed(),
            a.wrapping_add_signed(b as _), a.checked_add_signed(b as _).unwrap_or(77),
            a.saturating_add_signed(b as _),
        })
    };
    (@cases $gpu:ident, $inputs:ident, $ty:ident, $wide:ident, |$a:ident, $b:ident| { $($expr:expr,)* }) => {{
        let all = outcomes!($gpu, $inputs, |pair: [$wide; 2]| -> $wide {
            $({ let [$a, $b] = [pair[0] as $ty, pair[1] as $ty]; let _ = ($a, $b); $expr as $wide };)*
        });
        check(&all, PartialEq::eq);
    }};
}

integers! {
    u8_agrees_with_std: u8 as u32, &[Feature::Int8], unsigned;
    i8_agrees_with_std: i8 as u32, &[Feature::Int8], signed;
    u16_agrees_with_std: u16 as u32, &[Feature::Int16], unsigned;
    i16_agrees_with_std: i16 as u32, &[Feature::Int16], signed;
    u32_agrees_with_std: u32 as u32, &[], unsigned;
    i32_agrees_with_std: i32 as u32, &[], signed;
    u64_agrees_with_std: u64 as u64, &[Feature::Int64], unsigned;
    i64_agrees_with_std: i64 as u64, &[Feature::Int64], signed;
}

#[test]
fn slices_iterators_and_options_agree_with_std() {
    let gpu = gpu();
    let mut random = fastrand::Rng::with_seed(3);
    let inputs = [(); 40].map(|()| [(); 7].map(|()| random.i32(-4..5)));
    let all = outcomes!(gpu, inputs, |x: [i32; 7]| -> i32 {
        x.iter().sum();
        x.iter().skip(2).take(3).product();
        x.iter().filter(|it| **it > 0).count() as i32;
        x.iter().copied().filter(|it| it % 2 == 0).last().unwrap_or(9);
        *x.iter().min().unwrap() * 10 + x.into_iter().max().unwrap();
        x.iter().enumerate().min_by_key(|it| it.1.abs()).unwrap().0 as i32;
        x.iter().enumerate().max_by_key(|it| it.1.abs()).unwrap().0 as i32;
        x.iter().position(|&it| it == 2).map_or(-1, |at| at as i32);
        x.iter().rev().find(|it| **it < 0).copied().unwrap_or_default();
        x.iter().find_map(|it| 12i32.checked_div(*it)).unwrap_or(99);
        i32::from(x.iter().any(|it| *it == 4)) + 2 * i32::from(x.iter().all(|it| *it > -4));
        x.iter().cloned().reduce(|a, b| 2 * a - b).unwrap();
        x.chunks(3).fold(0, |sum, part| 5 * sum + part[part.len() - 1]);
        x.chunks_exact(2).map(|pair| pair[0] * pair[1]).sum();
        x.windows(3).filter(|it| it[0] < it[2]).count() as i32;
        x.split_at(x[0].unsigned_abs() as usize).1.first().unwrap() + x.last().unwrap();
        i32::from(x[2..].contains(&1)) + i32::from(x[..x[1].max(0) as usize].is_empty());
        {
            let mut y = x;
            y.reverse();
            y.swap(0, 3);
            y[4..].fill(1);
            y.iter().fold(0, |a, b| 3 * a + b)
        };
        {
            let mut y = x;
            let (a, b) = y.split_at_mut(4);
            a[..3].copy_from_slice(b);
            y[1] - y[3]
        };
        {
            let mut y = x;
            y.iter_mut().step_by(2).for_each(|it| *it *= 3);
            y.iter().sum()
        };
        {
            let mut it = (x[0] > 0).then_some(x[1]);
            it.replace(2).or(it.take()).unwrap() + it.unwrap_or(50)
        };
        x.get(x[0] as u32 as usize).zip(x.get(1)).filter(|it| it.0 != it.1).map_or(7, |it| *it.0);
        x.first().and_then(|it| it.checked_rem(x[1])).ok_or(x[2]).err().unwrap_or(20);
    });
    check(&all, PartialEq::eq);
}

/// NVIDIA's driver gets these wrong by itself, whatever the language.
#[test]
fn a_long_difference_is_right_beside_a_comparison_of_its_operands() -> volten::Result<()> {
    let gpu = gpu();
    if !gpu.supports(&[Feature::Int64]) {
        return Ok(());
    }
    let builder = volten::Kernel::builder().each::<[u64; 2]>("pair").returns::<[u64; 4]>();
    let kernel = builder.wgsl(
        "let a = pair[0]; let b = pair[1];
        return array(a / (b | 1), select(a - b, 77, a < b), select(a - b, 0, a - b > a), max(a, b) - b);",
    )?;
    let inputs = pairs(&[0, 1, 7, u64::MAX, u64::MAX - 1, 1 << 63, 0x0123_4567_89ab_cdef]);
    let found = gpu.call::<[u64; 4]>(&kernel, volten::args! { pair: &gpu.upload(&inputs)? })?;
    let right = inputs.iter().map(|&[a, b]| {
        [a / (b | 1), a.checked_sub(b).unwrap_or(77), a.saturating_sub(b), a.saturating_sub(b)]
    });
    assert_eq!(found.read()?, right.collect::<Vec<_>>());
    Ok(())
}
