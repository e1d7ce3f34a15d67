//! The methods of floats, against the standard library's and `half`'s.

use half::f16;
use volten::{Error, Feature, closure};
use volten_tests::gpu;

use super::{check, is_near, outcomes, pairs};

const NUMBERS: [f64; 17] = [
    0.0,
    1e-9,
    1e-3,
    0.3,
    0.499_999_97,
    0.5,
    0.9,
    1.0,
    1.5,
    2.0,
    2.5,
    3.0,
    -0.4,
    -0.5,
    -1.0,
    -2.5,
    -3.0,
];

macro_rules! floats {
    ($($test:ident: $ty:ident, $features:expr, $share:expr, $floor:expr;)*) => {$(
        #[test]
        fn $test() {
            let gpu = gpu();
            if !gpu.supports($features) {
                return;
            }
            let inputs = pairs(&NUMBERS.map(|it| it as $ty));
            let exact = outcomes!(gpu, inputs, |[a, b]: [$ty; 2]| -> $ty {
                a.abs(); a.floor(); a.ceil(); a.trunc(); a.round(); a.round_ties_even(); a.fract();
                a.min(b); a.max(b); a.clamp(b.min(1.0), 1.0); a.signum(); a.copysign(b);
                $ty::from_bits(a.to_bits() ^ b.abs().to_bits() >> 9 & if a == 0.0 { 0 } else { 0xff00 });
                a.total_cmp(&b) as i32 as $ty;
                a.partial_cmp(&b).unwrap() as i32 as $ty;
                a.is_sign_negative() as u32 as $ty;
            });
            check(&exact, PartialEq::eq);
            let near = outcomes!(gpu, inputs, |[a, b]: [$ty; 2]| -> $ty {
                a.mul_add(b, 0.5); a.midpoint(b); (a + 4.0).recip(); a.to_radians(); a.to_degrees();
                a.div_euclid(b - 3.37);
                a.abs().sqrt(); a.cbrt(); a.hypot(b); (a + 0.7).powi((2.0 * b) as i32); a.powf(b);
                a.exp(); a.exp2(); a.exp_m1(); (a + 3.1).ln(); (a + 3.1).log2(); (a + 3.1).log10();
                (a + 3.1).log(b + 5.0); a.abs().ln_1p(); a.sin(); a.cos(); (a / 3.0).tan(); a.sin_cos().1;
                (a / 3.0).clamp(-0.99, 0.99).asin(); (a / 3.0).clamp(-0.99, 0.99).acos(); a.atan(); a.atan2(b);
                a.sinh(); a.cosh(); a.tanh(); (50.0 * a).tanh(); a.asinh(); (a + 4.0).acosh(); (a / 3.1).atanh();
            });
            check(&near, |&found, &right| is_near(found.into(), right.into(), $share, $floor));
            // A remainder is as exact as its dividend.
            let rests = outcomes!(gpu, inputs, |[a, b]: [$ty; 2]| -> $ty {
                (8.0 * a) % (b.abs() + 0.37); (8.0 * a).rem_euclid(b - 3.37);
            });
            check(&rests, |&found, &right| is_near(found.into(), right.into(), $ty::EPSILON.into(), 24.0));

            let steps = [[1.0, 0.1], [1.0, 0.2], [7.0, 0.1], [-7.05, 0.1], [6.0, -3.0], [-49.0, 7.0], [1.0, 0.0], [-49.0, $ty::INFINITY]];
            check(&outcomes!(gpu, steps, |[a, b]: [$ty; 2]| -> $ty { a.div_euclid(b); }), PartialEq::eq);
            let far = pairs(&[0.1, 0.5, 7.0, -6.3, 1e8, -4e9, 1e30, $ty::MAX]);
            let in_range = outcomes!(gpu, far, |[a, b]: [$ty; 2]| -> u32 {
                ((a % b).abs() < b.abs()).into(); (a % b * a.signum() >= 0.0).into();
                (0.0..=b.abs()).contains(&a.rem_euclid(b)).into();
            });
            check(&in_range, PartialEq::eq);

            let special = pairs(&[0.0, -0.0, 1.0, -2.0, $ty::INFINITY, $ty::NEG_INFINITY, $ty::NAN]);
            let tests = outcomes!(gpu, special, |[a, b]: [$ty; 2]| -> u32 {
                a.is_nan().into(); a.is_finite().into(); a.is_infinite().into(); (a != b).into();
                (a == b).into(); (a < b).into(); (a >= b).into(); a.partial_cmp(&b).is_none().into();
                a as u32; a as i32 as u32; a.max(b).is_nan().into(); a.min(b).is_nan().into();
                (a % b).is_nan().into(); a.powf(b).is_nan().into();
            });
            check(&tests, PartialEq::eq);
        }
    )*};
}

// Vulkan's bound for a sine is absolute, and that for an arctangent is 4,096 last places.
floats! {
    f32_agrees_with_std: f32, &[], 5e-4, 1.0;
    f64_agrees_with_std: f64, &[Feature::F64, Feature::Int64], 4e-15, 1e-30;
}

#[test]
fn functions_of_f64_are_right_to_a_few_last_places_over_their_range() {
    let gpu = gpu();
    if !gpu.supports(&[Feature::F64, Feature::Int64]) {
        return;
    }
    let mut random = fastrand::Rng::with_seed(5);
    let inputs = [(); 2000].map(|()| 2.0 * random.f64() - 1.0);
    // Each product is exact, so that no contraction changes an argument.
    let all = outcomes!(gpu, inputs, |x: f64| -> f64 {
        (x * 512.0).exp();
        (x * 512.0).exp2();
        (x / 1024.0).exp_m1();
        x.exp_m1();
        f64::from_bits(x.to_bits() << 12 >> 2 | 1 << 52).ln();
        f64::from_bits(x.to_bits() << 12 >> 2 | 1 << 52).log2();
        x.abs().ln();
        x.ln_1p();
        (x / 1024.0).ln_1p();
        (x * 4.0).sin();
        (x * 4.0).cos();
        (x * 1_048_576.0).sin();
        (x * 1_048_576.0).cos();
        (x * 64.0).tan();
        x.asin();
        x.acos();
        (x * 8.0).atan();
        (x * 32.0).sinh();
        (x * 32.0).cosh();
        (x * 4.0).tanh();
        (x * 1024.0).cbrt();
        (x * 1024.0).asinh();
    });
    check(&all, |&found, &right| is_near(found, right, 8.0 * f64::EPSILON, 0.0));

    let special = [0.0, -1.0, 710.0, 1000.0, -1000.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    let all = outcomes!(gpu, special, |x: f64| -> f64 {
        x.exp();
        x.ln();
        x.log2();
        x.sin();
        x.atan();
        x.tanh();
        x.sinh();
        x.cosh();
        x.cbrt();
        x.hypot(1.0);
        x.powf(0.0);
        x.powf(3.0);
        0.5f64.powf(x);
    });
    check(&all, |&found, &right| is_near(found, right, 1e-12, 0.0));
}

#[test]
fn a_compensated_sum_keeps_what_a_plain_one_loses() {
    #[volten::function]
    fn kahan(terms: &[f32]) -> f32 {
        let (mut sum, mut lost) = (0.0, 0.0);
        for &term in terms {
            let term = term - lost;
            let next = sum + term;
            (sum, lost) = (next, (next - sum) - term);
        }
        sum
    }

    let gpu = gpu();
    let terms = &gpu.upload(&[&[1e8], &[1.0; 1000][..]].concat()).unwrap();
    assert_eq!(
        gpu.generate(1, closure!(|_| kahan(terms))).unwrap().read().unwrap(),
        [100_001_000.0]
    );
    check(
        &outcomes!(gpu, [3.0, 17.0], |x: f32| -> f32 {
            (x + 1e8) - 1e8;
        }),
        PartialEq::eq,
    );
}

#[test]
fn a_number_that_is_narrowed_and_widened_stays_rounded() {
    let gpu = gpu();
    // Each rounds down, as a device may always do.
    let all = outcomes!(gpu, [16_777_217, 33_554_433], |x: u32| -> u32 {
        x as f32 as u32;
        x as i32 as f32 as i32 as u32;
        (x as f32 == (x - 1) as f32).into();
    });
    check(&all, PartialEq::eq);
    if gpu.supports(&[Feature::F16]) {
        let all = outcomes!(gpu, [0.1, 2048.5], |x: f32| -> f32 {
            f16::from_f32(x).to_f32();
            x - f16::from_f32(x).to_f32();
        });
        check(&all, PartialEq::eq);
    }
    if gpu.supports(&[Feature::F64]) {
        let all = outcomes!(gpu, [0.7, 16_777_216.5], |x: f64| -> f64 {
            f64::from(x as f32);
            x - f64::from(x as f32);
        });
        check(&all, PartialEq::eq);
    }
}

#[test]
fn f16_agrees_with_half() {
    let gpu = gpu();
    if !gpu.supports(&[Feature::F16, Feature::Int16, Feature::Storage16]) {
        return;
    }
    let inputs = pairs(&[0.0, 0.25, 1.0, 1.5, -2.0, 12.0].map(f16::from_f32));
    let all = outcomes!(gpu, inputs, |[a, b]: [f16; 2]| -> f16 {
        a + b;
        a - b;
        a * b;
        -a;
        a / f16::from_f32(4.0);
        a.min(b);
        a.max(b);
        a.clamp(f16::ZERO, f16::ONE);
        f16::from_f32(a.to_f32() * 8.0 + f32::from(b));
        f16::from_bits(a.to_bits() ^ 0x8000);
        if a < b || a.is_nan() || !b.is_finite() {
            f16::MAX
        } else {
            f16::EPSILON
        };
        {
            let mut sum = a;
            sum += b;
            sum
        };
    });
    check(&all, PartialEq::eq);
}

#[test]
fn a_literal_that_falls_back_to_f64_is_named_on_a_device_without_it() {
    let gpu = gpu();
    let x = gpu.upload(&[3u32]).unwrap();
    let found = gpu.map(&x, closure!(|x| (if x > 1 { 0.25 } else { 0.75 }) as f32));
    let literal = format!("`0.25` at {}:{}", file!(), line!() - 1);
    if gpu.device().has(Feature::F64) {
        assert_eq!(found.unwrap().read().unwrap(), [0.25]);
    } else {
        let error = found.unwrap_err();
        assert!(matches!(error, Error::MissingFeature { feature: Feature::F64, .. }), "{error}");
        assert!(error.to_string().contains(&literal), "{error}");
    }
}
