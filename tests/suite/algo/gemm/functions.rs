//! The user's function on each result.

use fastrand::Rng;
use half::{bf16, f16};
use volten::algo::{self, MatrixView};
use volten::{Feature, Gpu, Result, closure};
use volten_tests::{gpu, gpu_with};

use super::Case;

/// A thin product, a tiled one whose rows are no quads, and one whose sums are split.
const SIZES: [[usize; 3]; 3] = [[2, 40, 30], [70, 67, 24], [8, 12, 20_000]];

/// Each result has its place added, which the check takes off again.
fn check_map(gpu: &Gpu, size: [usize; 3]) -> Result<u64> {
    let case = Case::<f16, f16>::random(gpu, &mut Rng::with_seed(1), size, [2, 1])?;
    let ([n, m, _], bias) = (case.shape(), gpu.generate(size[1], closure!(|x| x as i32 * 7))?);
    let before = gpu.stats().dispatches;
    algo::gemm(gpu, case.a.view()?, case.b.view()?)?;
    let plain = gpu.stats().dispatches - before;
    let finish =
        closure!(|sum: f32, [x, y, z]: [usize; 3]| [sum as i32 + bias[x], (z * m + y) as i32]);
    let found = algo::gemm_map(gpu, case.a.view()?, case.b.view()?, finish)?;
    assert_eq!(found.shape().dims(), case.shape());
    let sum = |(at, [sum, row]): (usize, [i32; 2])| {
        assert_eq!(row as usize, at / n);
        sum - (at % n) as i32 * 7
    };
    case.assert_is_product(
        &Vec::from_iter(found.read()?.into_iter().enumerate().map(sum)),
        "a map",
    );
    Ok(gpu.stats().dispatches - before - 2 * plain)
}

/// It adds to a part of a buffer, by rows and by columns, and leaves the rest.
fn check_update(gpu: &Gpu, size: [usize; 3], is_transposed: bool) -> Result<()> {
    let case = Case::<f32, f32>::random(gpu, &mut Rng::with_seed(2), size, [2, 2])?;
    let [n, m, _] = case.shape();
    let [width, height] = if is_transposed { [m + 8, n + 1] } else { [n + 8, m + 1] };
    let mut c = gpu.generate([width, height, 2], closure!(|[x, ..]| x as f32))?;
    let view = MatrixView::from(&mut c).columns(4..width - 4).rows(1..);
    let update = closure!(|c: &mut f32, sum: f32, [x, y, _]: [usize; 3]| *c +=
        sum - if is_transposed { y } else { x } as f32);
    algo::gemm_update(
        gpu,
        case.a.view()?,
        case.b.view()?,
        if is_transposed { view.transposed() } else { view },
        update,
    )?;
    let mut sums = vec![f32::NAN; 2 * m * n];
    for (at, value) in c.read()?.into_iter().enumerate() {
        let [x, y, z] = [at % width, at / width % height, at / width / height];
        if y == 0 || !(4..width - 4).contains(&x) {
            assert_eq!(value, x as f32, "outside the view, at {:?}", [x, y, z]);
        } else {
            let [column, row] = if is_transposed { [y - 1, x - 4] } else { [x - 4, y - 1] };
            sums[(z * m + row) * n + column] = value - 4.0;
        }
    }
    case.assert_is_product(&sums, "an update");
    Ok(())
}

#[test]
fn a_function_runs_in_the_products_own_dispatch() -> Result<()> {
    let gpu = gpu_with(|builder| builder.checked(false));
    for size in SIZES {
        assert_eq!(check_map(&gpu, size)?, 0, "more dispatches for {size:?}");
        check_update(&gpu, size, size[0] == 70)?;
    }
    Ok(())
}

#[test]
fn a_function_runs_in_a_product_on_cooperative_matrices() -> Result<()> {
    let gpu = gpu_with(|builder| builder.checked(false));
    if gpu.supports(&[Feature::CooperativeMatrix]) {
        assert_eq!(check_map(&gpu, [200, 264, 300])?, 0);
    }
    Ok(())
}

#[test]
fn checked_mode_runs_it_apart_and_reports_its_mistakes() -> Result<()> {
    let gpu = gpu_with(|builder| builder.checked(true));
    assert_eq!(check_map(&gpu, SIZES[0])?, 1);
    check_update(&gpu, SIZES[0], false)?;
    check_update(&gpu, SIZES[0], true)?;
    let (a, short) = (gpu.zeros::<f32>(4)?.with_shape([2, 2])?, gpu.zeros::<f32>(1)?);
    let mut c = gpu.upload(&[7.0f32; 4])?;
    let (no_rows, none) = (
        MatrixView::from(&a).strided([2, 0, 2], 2, 0)?,
        MatrixView::from(&mut c).strided([2, 0, 2], 2, 0)?,
    );
    algo::gemm_update(&*gpu, no_rows, &a, none, closure!(|c, sum, _| *c = sum))?;
    assert_eq!(c.read()?, [7.0; 4]);
    let error =
        algo::gemm_map(&*gpu, &a, &a, closure!(|sum, [x, ..]| sum + short[x]))?.read().unwrap_err();
    assert!(error.to_string().contains("short"), "{error}");
    Ok(())
}

#[test]
fn a_long_product_is_split_with_its_function() -> Result<()> {
    let gpu = gpu_with(|builder| builder.max_submission_work(1 << 18));
    check_map(&gpu, [150, 140, 24])?;
    assert!(gpu.stats().dispatches >= 8, "{} dispatches", gpu.stats().dispatches);
    Ok(())
}

#[test]
fn results_can_be_narrow() -> Result<()> {
    let gpu = gpu();
    if gpu.supports(&[Feature::F16, Feature::Int16, Feature::Storage16]) {
        // Ties in each direction, a number that rounds up to the next power, and one that overflows.
        let values = [1.003_906_2, 1.011_718_8, -255.9, f32::MAX, f32::INFINITY, 0.1, f32::NAN];
        let (x, one) = (gpu.upload(&values)?, gpu.upload(&[bf16::ONE])?);
        let found = algo::gemm_map(&*gpu, &one, &x, closure!(|sum, _| bf16::from_f32(sum)))?;
        let (wide, found) = (gpu.map(&found, closure!(|it| it.to_f32()))?.read()?, found.read()?);
        assert_eq!(found[..6], values.map(bf16::from_f32)[..6]);
        assert!(
            found[6].is_nan() && wide[..6] == values.map(|it| bf16::from_f32(it).to_f32())[..6]
        );

        let case = Case::<f16, f16>::random(&gpu, &mut Rng::with_seed(3), [33, 35, 40], [1, 1])?;
        let halves = algo::gemm_map(
            &*gpu,
            case.a.view()?,
            case.b.view()?,
            closure!(|sum, _| f16::from_f32(sum)),
        )?;
        case.assert_is_product(&halves.read()?, "f16 results");
    }
    Ok(())
}

#[test]
fn a_function_can_have_a_long_loop() -> Result<()> {
    #[volten::function]
    fn stir(seed: u32, times: u32) -> u32 {
        (0..times).fold(seed, |hash, _| hash.wrapping_mul(31).wrapping_add(1))
    }

    let (gpu, times) = (gpu(), 3000);
    let a = gpu.upload(&[1.0f32; 256 * 256])?.with_shape([256, 256])?;
    let found = algo::gemm_map(&*gpu, &a, &a, closure!(|sum, _| stir(sum as u32, times)))?;
    assert!(found.read()? == [stir(256, times); 256 * 256]);
    Ok(())
}
