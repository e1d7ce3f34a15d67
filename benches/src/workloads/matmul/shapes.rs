//! Products of many shapes. Those of `f16` write `f16`.

use std::rc::Rc;

use anyhow::Result;
use half::f16;

use super::{CUBLAS, Number, Product, random};
use crate::peers::cuda::Cuda;
use crate::sweep::{Case, Worst};
use crate::target::Bound::AtLeast;
use crate::target::Target::Speed;
use crate::workloads::{log_uniform, unless_measured};
use crate::{Bench, Race};

/// The batch, M, N and K, and which factors are transposed.
type Layout = ([usize; 4], [bool; 2]);

/// The batch, M, N and K.
const LISTED: [[usize; 4]; 8] = [
    [1, 1024, 1024, 1024],
    [1, 1000, 1000, 1000],
    [1, 4097, 4097, 4097],
    [1, 1, 4096, 4096],
    [1, 4096, 1, 4096],
    [1, 16, 4096, 4096],
    [1, 512, 11_008, 4096],
    [256, 128, 128, 64],
];

pub(in super::super) fn sgemm_shapes(bench: &Bench) -> Result<Race<'_>> {
    Ok(race::<f32>(bench, ("listed shapes", listed(bench)), [0.95, 0.75], Some(0.85)))
}

pub(in super::super) fn hgemm_shapes(bench: &Bench) -> Result<Race<'_>> {
    Ok(race::<f16>(bench, ("listed shapes", listed(bench)), [0.65, 0.4], Some(0.85)))
}

pub(in super::super) fn sgemm_sweep(bench: &Bench) -> Result<Race<'_>> {
    Ok(race::<f32>(bench, ("seeded shapes", seeded(bench)), [0.95, 0.75], None))
}

pub(in super::super) fn hgemm_sweep(bench: &Bench) -> Result<Race<'_>> {
    Ok(race::<f16>(bench, ("seeded shapes", seeded(bench)), [0.65, 0.4], None))
}

fn listed(bench: &Bench) -> Vec<Layout> {
    let divisor = if bench.is_small() { 32 } else { 1 };
    LISTED.iter().map(|sizes| (sizes.map(|it| it.div_ceil(divisor)), [false; 2])).collect()
}

/// Sides from 1 to 8,192, of which half are multiples of 8, with a batch for one in four. Each has work enough to
/// measure the device and not the host.
fn seeded(bench: &Bench) -> Vec<Layout> {
    let (mut rng, (count, most)) =
        (fastrand::Rng::with_seed(16), if bench.is_small() { (3, 128) } else { (100, 8192) });
    let shape = || {
        let (batch, unit) = (
            if rng.u8(..4) == 0 { log_uniform(&mut rng, most / 4) } else { 1 },
            if rng.bool() { 8 } else { 1 },
        );
        let [m, n, k] = [(); 3].map(|()| log_uniform(&mut rng, most));
        let [m, n, k] = [m, n, k].map(|it| if it > 8 { it.next_multiple_of(unit) } else { it });
        ([batch, m, n, k], [rng.u8(..4) == 0, rng.bool()])
    };
    let suits = |&([batch, m, n, k], _): &([usize; 4], _)| {
        (most * most / 64..most * most / 2).contains(&(batch * (m * k + k * n + m * n)))
    };
    std::iter::repeat_with(shape).filter(suits).take(count).collect()
}

/// `mean` and `least` are targets for all, and `thin` one for each that has a side of 16 or less.
fn race<'a, T: Number>(
    bench: &'a Bench,
    (what, shapes): (&str, Vec<Layout>),
    [mean, least]: [f64; 2],
    thin: Option<f64>,
) -> Race<'a> {
    let product =
        |(sizes, is_transposed)| Product { sizes, is_transposed, is_narrow: size_of::<T>() == 2 };
    let products: Vec<_> = shapes.into_iter().map(product).collect();
    let numbers =
        Rc::new(random::<T>(products.iter().map(|it| it.lens().iter().sum()).fold(0, usize::max)));
    let cuda = Cuda::open("gemm", &bench.gpu);
    let work =
        format!("the geometric mean of {} {what} in f{}", products.len(), 8 * size_of::<T>());
    let case = |product: Product| -> Case<'a> {
        let (numbers, cuda) = (Rc::clone(&numbers), cuda.as_ref().ok().cloned());
        Box::new(move || {
            let ([batch, m, n, k], [a, b]) =
                (product.sizes, product.is_transposed.map(|it| if it { 'T' } else { 'N' }));
            let times = if bench.is_small() {
                1
            } else if batch * m * n * k < 1 << 32 {
                32
            } else {
                8
            };
            let contenders = product.contenders(&bench.gpu, cuda.as_ref(), &numbers, times)?;
            let target = thin
                .filter(|_| m.min(n) <= 16 && cuda.is_some())
                .map(|it| Speed(&[CUBLAS], AtLeast(it)));
            Ok(Race::new(format!("{batch}×{m}×{n}×{k} {a}{b}"), contenders, Vec::from_iter(target))
                .per(times))
        })
    };
    let targets = Vec::from_iter(cuda.is_ok().then_some(Speed(&[CUBLAS], AtLeast(mean))));
    Race::sweep(
        work + &unless_measured(CUBLAS, &cuda),
        products.into_iter().map(case),
        targets,
        Worst::Speed(AtLeast(least)),
    )
}
