//! Every kernel that the choice can pick, and those that it does.

use std::collections::BTreeSet;

use fastrand::Rng;
use half::{bf16, f16};
use volten::algo::{self, InjectedFault};
use volten::{DeviceKind, Feature, Gpu, MatrixElement, Result};
use volten_tests::{gpu, in_child};

use super::{Case, Number};

/// Runs each method whose name starts so. Each gets new sizes near `size` and new layouts, and every other one
/// has its sums split. A software device compiles slowly, and takes one in `sparseness`.
fn check_methods<A: Number, B: Number<Sum = A::Sum>>(
    gpu: &Gpu,
    kind: &str,
    size: [usize; 3],
    sparseness: usize,
) -> Result<()> {
    let (mut rng, mut done) = (Rng::with_seed(size[0] as u64), BTreeSet::new());
    let step = if gpu.device().kind == DeviceKind::Software { sparseness } else { 1 };
    loop {
        let unit = [1, 2, 16][rng.usize(0..3)];
        let size =
            size.map(
                |it| if it > 16 { (it + rng.usize(0..it / 4)).next_multiple_of(unit) } else { it },
            );
        let case = Case::<A, B>::random(gpu, &mut rng, size, [2, 2])?;
        InjectedFault::ProductChoice(usize::MAX)
            .during(|| algo::gemm(gpu, case.a.view()?, case.b.view()?))?;
        let choices = InjectedFault::product_choices();
        let method = |name: &str| {
            name.split_once("method: ").unwrap().1.rsplit_once(", parts").unwrap().0.to_owned()
        };
        let methods: Vec<_> = choices.iter().map(|it| method(&it.0)).collect();
        let Some(next) = methods.iter().find(|it| it.starts_with(kind) && !done.contains(*it))
        else {
            assert!(!done.is_empty(), "no {kind} among {methods:?}");
            return Ok(());
        };
        let own: Vec<_> = (0..methods.len()).filter(|&it| methods[it] == *next).collect();
        let index = if rng.bool() { own[0] } else { own[rng.usize(0..own.len())] };
        if done.len() % step == 0 {
            InjectedFault::ProductChoice(index).during(|| case.check(gpu, &choices[index].0))?;
            InjectedFault::product_choices();
        }
        done.insert(next.clone());
    }
}

#[test]
fn every_direct_kernel_is_right() -> Result<()> {
    let gpu = gpu();
    check_methods::<f32, f32>(&gpu, "Direct", [13, 70, 2100], 1)?;
    check_methods::<f16, f16>(&gpu, "Direct", [70, 1, 2100], 4)?;
    check_methods::<i8, i8>(&gpu, "Direct", [2, 40, 2100], 4)
}

#[test]
fn every_tiled_kernel_is_right() -> Result<()> {
    let gpu = gpu();
    check_methods::<f32, f32>(&gpu, "Tiled", [140, 270, 150], 1)?;
    check_methods::<bf16, f16>(&gpu, "Tiled", [140, 140, 150], 6)?;
    check_methods::<i8, i8>(&gpu, "Tiled", [140, 140, 150], 6)
}

#[test]
fn every_kernel_for_doubles_is_right() -> Result<()> {
    let gpu = gpu();
    if gpu.supports(&[Feature::F64]) {
        check_methods::<f64, f64>(&gpu, "Tiled", [140, 140, 150], 5)?;
        check_methods::<f64, f64>(&gpu, "Direct", [5, 70, 1100], 8)?;
    }
    Ok(())
}

#[test]
fn every_kernel_on_cooperative_matrices_is_right() -> Result<()> {
    let (gpu, size) = (gpu(), [140, 270, 600]);
    if gpu.supports(&[Feature::CooperativeMatrix]) {
        check_methods::<f16, f16>(&gpu, "Cooperative", size, 1)?;
    }
    if gpu.supports(&[Feature::CooperativeMatrixBf16]) {
        check_methods::<bf16, bf16>(&gpu, "Cooperative", size, 1)?;
    }
    if gpu
        .device()
        .matrix_shapes
        .iter()
        .any(|it| it.factors == MatrixElement::I8 && it.size.iter().all(|&it| it >= 16))
    {
        check_methods::<i8, i8>(&gpu, "Cooperative", size, 1)?;
    }
    Ok(())
}

#[test]
fn seeded_shapes_are_right() -> Result<()> {
    let (gpu, mut rng) = (gpu(), Rng::with_seed(16));
    let (rounds, bits) =
        if gpu.device().kind == DeviceKind::Software { (5, 8.0) } else { (25, 11.5) };
    for round in 0..rounds {
        let mut size = || [(); 3].map(|()| (rng.f64() * bits).exp2() as usize);
        let (sizes, batches) =
            ([size(), size(), size(), size()], [[1, 1], [3, 1], [1, 2], [2, 2]][round % 4]);
        Case::<f32, f32>::random(&gpu, &mut rng, sizes[0], batches)?.check(&gpu, "f32")?;
        Case::<f16, f16>::random(&gpu, &mut rng, sizes[1], batches)?.check(&gpu, "f16")?;
        Case::<f32, bf16>::random(&gpu, &mut rng, sizes[2], batches)?.check(&gpu, "f32 × bf16")?;
        Case::<i8, i8>::random(&gpu, &mut rng, sizes[3], batches)?.check(&gpu, "i8")?;
    }
    Ok(())
}

#[test]
fn tuning_measures_once_and_is_kept_on_disk() {
    let tune = |must_measure: bool| {
        let gpu = gpu();
        let case =
            Case::<f32, f32>::random(&gpu, &mut Rng::with_seed(2), [2, 30, 40], [1, 1]).unwrap();
        let before = gpu.stats().dispatches;
        algo::tune_gemm(&gpu, case.a.view().unwrap(), case.b.view().unwrap()).unwrap();
        let stats = gpu.stats();
        assert_eq!(stats.dispatches > before, must_measure);
        case.check(&gpu, "tuned").unwrap();
        // What it chose is among those that it has compiled.
        assert_eq!(gpu.stats().pipelines == stats.pipelines, must_measure);
    };
    let folder = tempfile::tempdir().unwrap();
    in_child(&[("VOLTEN_CACHE", folder.path().join("cache").to_str().unwrap())], || {
        tune(true);
        tune(false);
    });
}
