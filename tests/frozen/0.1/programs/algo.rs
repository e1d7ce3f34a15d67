//! The built-in algorithms.

use std::fmt::Debug;

use half::f16;
use volten::algo::{self, Number, Order, Seed, Transposed};
use volten::{Feature, Gpu, Kernel, Param, Plan, args};

use crate::support::{Outcome, gpu};

fn reduce_scan_and_sort<T: Number + From<u8> + PartialEq + Debug>(gpu: &Gpu) -> Outcome {
    let mut x = gpu.upload(&[3, 1, 4, 1].map(T::from))?;
    let found = [algo::sum(gpu, &x)?, algo::dot(gpu, &x, &x)?];
    assert_eq!(gpu.read(&found)?.concat(), [9, 27].map(T::from));
    assert_eq!(algo::inclusive_scan(gpu, &x)?.read()?, [3, 4, 8, 9].map(T::from));
    assert_eq!(algo::exclusive_scan(gpu, x.slice(1..))?.read()?, [0, 1, 5].map(T::from));
    if size_of::<T>() == 4 || gpu.device().has(Feature::Int64) {
        let found = [algo::min(gpu, &x)?, algo::max(gpu, &x)?];
        assert_eq!(gpu.read(&found)?.concat(), [1, 4].map(T::from));
        assert_eq!(gpu.read(&[algo::argmin(gpu, &x)?, algo::argmax(gpu, &x)?])?, [[1], [2]]);
    }
    algo::sort(gpu, &mut x, Order::Ascending)?;
    assert_eq!(x.read()?, [1, 1, 3, 4].map(T::from));
    Ok(())
}

#[test]
fn each_number_is_reduced_scanned_and_sorted() -> Outcome {
    let gpu = gpu()?;
    reduce_scan_and_sort::<u32>(&gpu)?;
    reduce_scan_and_sort::<i32>(&gpu)?;
    reduce_scan_and_sort::<f32>(&gpu)?;
    if gpu.device().has(Feature::Int64) {
        reduce_scan_and_sort::<u64>(&gpu)?;
        reduce_scan_and_sort::<i64>(&gpu)?;
    }
    if gpu.device().has(Feature::F64) {
        reduce_scan_and_sort::<f64>(&gpu)?;
    }
    Ok(())
}

#[test]
fn empty_inputs_and_nans_follow_the_rules() -> Outcome {
    let gpu = &*gpu()?;
    let (none, x) = (gpu.zeros::<f32>(0)?, gpu.upload(&[f32::NAN, 2.0, -1.0])?);
    assert_eq!(algo::sum(gpu, &none)?.read()?, [0.0]);
    assert!(algo::max(gpu, &none)?.is_empty());
    assert_eq!(gpu.read(&[algo::min(gpu, &x)?, algo::max(gpu, &x)?])?, [[-1.0], [2.0]]);
    assert_eq!(algo::sum(gpu, &gpu.upload(&[u32::MAX, 2])?)?.read()?, [1]);
    Ok(())
}

#[test]
fn pairs_are_sorted_stably() -> Outcome {
    let gpu = &*gpu()?;
    let (mut keys, mut values) = (gpu.upload(&[-1, 5, -1, 5])?, gpu.upload(&[0u32, 1, 2, 3])?);
    algo::sort_pairs(gpu, &mut keys, &mut values, Order::Descending)?;
    assert_eq!((keys.read()?, values.read()?), (vec![5, 5, -1, -1], vec![1, 3, 0, 2]));
    assert_eq!(Order::default(), Order::Ascending);
    Ok(())
}

#[test]
fn flags_select_and_bins_count() -> Outcome {
    let gpu = &*gpu()?;
    let x = gpu.upload(&[4u32, 31, 38, 170])?;
    let selected = algo::select(gpu, &x, &gpu.upload(&[0u8, 1, 0, 9])?)?;
    assert_eq!(gpu.read(&selected)?, (vec![31, 170, 0, 0], vec![2]));
    let mut out = gpu.upload(&[7u32; 4])?;
    let count = algo::select_into(gpu, &x, &gpu.upload(&[1u32, 0, 0, 0])?, &mut out)?;
    assert_eq!((out.read()?, count.read()?), (vec![4, 7, 7, 7], vec![1]));

    assert_eq!(algo::histogram(gpu, &x, 4, 0..100)?.read()?, [1, 2, 0, 0]);
    assert_eq!(algo::histogram(gpu, &gpu.upload(&[-2, 1, 1])?, 2, -2..=1)?.read()?, [1, 2]);
    assert_eq!(algo::histogram(gpu, &gpu.upload(&[0.7f32])?, 2, 0.0..1.0)?.read()?, [0, 1]);
    Ok(())
}

#[test]
fn matrices_are_multiplied_and_transposed() -> Outcome {
    let gpu = &*gpu()?;
    let numbers = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0f32];
    let a = gpu.upload(&numbers)?.with_shape([3, 2])?;
    let b = algo::transpose(gpu, &a)?;
    assert_eq!((b.shape().dims(), b.read()?), ([2, 3, 1], vec![1.0, 4.0, 2.0, 5.0, 3.0, 6.0]));
    let product = [14.0, 32.0, 32.0, 77.0];
    assert_eq!(algo::matmul(gpu, &a, &b)?.read()?, product);
    for (left, right, transposed) in [
        (&a, &b, Transposed::Neither),
        (&b, &b, Transposed::A),
        (&a, &a, Transposed::B),
        (&b, &a, Transposed::Both),
    ] {
        assert_eq!(algo::matmul_transposed(gpu, left, right, transposed)?.read()?, product);
    }
    assert_eq!(Transposed::default(), Transposed::Neither);
    if gpu.device().has(Feature::F16) && gpu.device().has(Feature::Storage16) {
        let a = gpu.upload(&numbers.map(f16::from_f32))?.with_shape([3, 2])?;
        assert_eq!(algo::matmul_transposed(gpu, &a, &a, Transposed::B)?.read()?, product);
    }
    Ok(())
}

/// Philox4x32-10 of a counter and a key that are zero.
const PHILOX_OF_ZERO: [u32; 4] = [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8];

#[test]
fn a_seed_gives_the_same_numbers_for_ever() -> Outcome {
    let gpu = &*gpu()?;
    let seed = gpu.upload(&[0u64])?;
    for seed in [Seed::from(0), Seed::from(&seed), Seed::from(seed.as_slice())] {
        assert_eq!(algo::random_bits(gpu, seed, 4)?.read()?, PHILOX_OF_ZERO);
    }
    let plan = Plan::new(|p, seed: Param<u64>| algo::random_uniform(p, &seed, [2, 2]));
    let uniform = PHILOX_OF_ZERO.map(|bits| (bits >> 8) as f32 / (1 << 24) as f32);
    assert_eq!(plan.job(gpu).run(0)?.read()?, uniform);

    let normal = algo::random_normal(gpu, 7, 10_000)?.read()?;
    let mean = |power| normal.iter().map(|x| x.powi(power)).sum::<f32>() / 10_000.0;
    assert!(mean(1).abs() < 0.05 && (mean(2) - 1.0).abs() < 0.1);
    Ok(())
}

#[test]
fn kernels_can_include_the_generator() -> Outcome {
    let gpu = gpu()?;
    let builder = |source| Kernel::builder().helper("philox", source).returns::<u32>();
    let rest = "if (philox_uniform(bits).x < 1.0 && abs(philox_normal(bits).x) < 10.0) {
            return bits[gid.x];
        }
        return 0u;";
    for kernel in [
        builder(algo::PHILOX_WGSL).wgsl(&format!("let bits = philox(vec4u(), vec2u()); {rest}"))?,
        builder(algo::PHILOX_GLSL)
            .glsl(&format!("uvec4 bits = philox(uvec4(0), uvec2(0)); {rest}"))?,
    ] {
        assert_eq!(gpu.call::<u32>(&kernel, args! {}.threads(4))?.read()?, PHILOX_OF_ZERO);
    }
    Ok(())
}
