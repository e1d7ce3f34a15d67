//! Chooses a product's kernel by measurement.

use std::time::{Duration, Instant};

use super::choice::{Choice, class};
use super::device::Device;
use super::factor::GemmFactor;
use super::product::{Factors, Product};
use super::run::multiply_by;
use super::view::{Layout, MatrixView};
use crate::algo_support::{here, recall, remember};
use crate::{Element, Gpu, Result, Slice};

/// How many kernels are measured: those that the model expects to be fastest.
const METHODS: usize = 12;
/// The ways to split the sums that are measured for each.
const SPLITS: usize = 2;
/// How often each is timed, interleaved with the others. The least time counts.
const ROUNDS: usize = 3;
/// How long one timing should be.
const SAMPLE: Duration = Duration::from_millis(2);

/// Times the kernels that could multiply `a` and `b`, and makes this process use the fastest on this device
/// from now on, also in jobs that are made later. That applies to every product of the same types and layouts
/// whose sizes are equal to theirs when rounded up to three significant bits, as are all from 897 to 1,024.
///
/// Without tuning, the kernel is chosen by a cost model that was fitted on an H100. Tuning compiles a dozen
/// kernels, so it takes seconds. The choice is kept in the [disk cache](crate::DiskCache), and a later call
/// with the same device and driver only reads it. Other work on the device disturbs the measurement.
///
/// Kernels add in different orders. So the last bits of a tuned product of floats can differ from an untuned
/// one's, and from those of a process that has measured again.
///
/// ```
/// let gpu = volten::Gpu::new()?;
/// let a = gpu.upload(&[1.0, 2.0, 3.0, 4.0f32])?.with_shape([2, 2])?;
/// volten::algo::tune_gemm(&gpu, &a, &a)?;
/// assert_eq!(volten::algo::matmul(&gpu, &a, &a)?.read()?, [7.0, 10.0, 15.0, 22.0]);
/// # Ok::<(), volten::Error>(())
/// ```
///
/// # Errors
///
/// If the shapes do not fit each other, a factor or the result is over the device's storage range, the device
/// lacks `f64` and the factors have it, or memory runs out.
#[track_caller]
pub fn tune_gemm<'a, A: GemmFactor, B: GemmFactor<Sum = A::Sum>>(
    gpu: &Gpu,
    a: impl Into<MatrixView<Slice<'a, A>>>,
    b: impl Into<MatrixView<Slice<'a, B>>>,
) -> Result<()> {
    here(|| {
        let factors = Factors::of((gpu, "tune_gemm"), a.into(), b.into())?;
        let layout = Layout::packed(factors.shape());
        factors.into_product(layout).map_or(Ok(()), |product| tune::<A::Sum>(gpu, &product))
    })
}

fn tune<S: Element>(gpu: &Gpu, product: &Product<'_, Gpu>) -> Result<()> {
    let (info, problem) = (gpu.device(), &product.problem);
    let device = Device::of(info, problem);
    let mut all = Choice::all(&device, problem);
    let anywhere = Device { index: 0, ..device };
    let key = format!("tune_gemm {info} {anywhere:?} {:?}", class(problem));
    // The cache holds only the name of a choice, so it can select nothing but one of these.
    let named =
        |name: Vec<u8>| all.iter().map(|it| it.0).find(|it| format!("{it:?}").as_bytes() == name);
    let choice = match recall(&key).and_then(named) {
        Some(choice) => choice,
        None => {
            all.sort_by(|a, b| a.1.total_cmp(&b.1));
            let choice =
                fastest::<S>(gpu, (&device, product), &shortlist(all.iter().map(|it| it.0)))?;
            remember(&key, format!("{choice:?}").as_bytes());
            choice
        }
    };
    choice.adopt(&device, problem);
    Ok(())
}

fn shortlist(best_first: impl Iterator<Item = Choice>) -> Vec<Choice> {
    let (mut list, mut methods) = (Vec::<Choice>::new(), 0);
    for choice in best_first {
        let known = list.iter().filter(|it| it.method == choice.method).count();
        if (1..SPLITS).contains(&known) || known == 0 && methods < METHODS {
            list.push(choice);
            methods += usize::from(known == 0);
        }
    }
    list
}

fn fastest<S: Element>(
    gpu: &Gpu,
    (device, product): (&Device, &Product<'_, Gpu>),
    list: &[Choice],
) -> Result<Choice> {
    let mut result = gpu.zeros::<S>(product.problem.len())?;
    // Each product waits for the one before it, as in a chain.
    let mut time = |choice: Choice, times: u32| {
        let prepared = choice.prepare(device, &product.problem)?;
        gpu.wait()?;
        let start = Instant::now();
        for _ in 0..times {
            multiply_by::<S, Gpu>(gpu, product, &prepared, &mut |kernel, args| {
                gpu.run(kernel, args.set("c", &mut result))
            })?;
        }
        gpu.wait().map(|()| start.elapsed() / times)
    };
    // Compiling comes first, since a device slows down while it waits for that.
    list.iter().try_for_each(|&choice| time(choice, 1).map(drop))?;
    let times = SAMPLE.div_duration_f64(time(list[0], 1)?).clamp(1.0, 100.0) as u32;
    let mut best = (Duration::MAX, list[0]);
    for &choice in list.iter().cycle().take(ROUNDS * list.len()) {
        let taken = time(choice, times)?;
        if taken < best.0 {
            best = (taken, choice);
        }
    }
    Ok(best.1)
}
