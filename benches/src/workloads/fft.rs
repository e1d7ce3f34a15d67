//! Forward transforms of complex `f32` beside cuFFT, out of place.
//!
//! A result must have its input's energy, and a few of its numbers must be the CPU's direct sums.

use std::f64::consts::TAU;
use std::ffi::{c_int, c_void};
use std::rc::Rc;

use anyhow::{Result, ensure};
use volten::algo::{Fft, fft};

use super::{log_uniform, random_floats, unless_measured};
use crate::contender::{Check, Checked};
use crate::peers::cuda::{Cuda, Status};
use crate::stopwatch::Stopwatch;
use crate::sweep::{Case, Worst};
use crate::target::Bound::AtLeast;
use crate::target::Target::Speed;
use crate::{Bench, Contender, Race};

const CUFFT: &str = "cuFFT";
const TIMES: usize = 8;

/// A batch of transforms of one size.
#[derive(Clone, Copy)]
struct Batch([usize; 3], usize);

/// `BATCH` transforms of `RANK` axes of `LEN`, with a target in percent.
pub(super) fn listed<const LEN: usize, const RANK: usize, const BATCH: usize, const TARGET: u8>(
    bench: &Bench,
) -> Result<Race<'_>> {
    let len = if bench.is_small() { LEN.min(1 << (12 / RANK)) } else { LEN };
    let batch = Batch(
        [0, 1, 2].map(|axis| if axis < RANK { len } else { 1 }),
        if bench.is_small() { BATCH.min(4) } else { BATCH },
    );
    let cuda = Cuda::open("fft", &bench.gpu);
    let contenders =
        batch.contenders(bench, cuda.as_ref().ok(), &random_floats(2 * batch.len()))?;
    let targets =
        Vec::from_iter(cuda.is_ok().then_some(Speed(&[CUFFT], AtLeast(f64::from(TARGET) / 100.0))));
    let work =
        format!("{}, one of {TIMES} in a row{}", batch.name(), unless_measured(CUFFT, &cuda));
    Ok(Race::new(work, contenders, targets).per(TIMES).moving(16 * batch.len() as u64))
}

/// Sizes of one to three axes in batches of some 4 million elements. Half have no prime factor over 7.
pub(super) fn sweep(bench: &Bench) -> Result<Race<'_>> {
    let (mut rng, (count, bits)) =
        (fastrand::Rng::with_seed(16), if bench.is_small() { (2, 10) } else { (100, 22) });
    let (numbers, cuda) = (Rc::new(random_floats(4 << bits)), Cuda::open("fft", &bench.gpu));
    let case = |_| -> Case<'_> {
        let (rank, is_smooth) = ([1, 1, 2, 3][rng.usize(..4)], rng.bool());
        let suits =
            |&len: &usize| !is_smooth || [2, 3, 5, 7].into_iter().fold(len, without_factor) == 1;
        let mut len =
            || (log_uniform(&mut rng, 1 << (bits / rank)).max(2)..).find(suits).unwrap_or(2);
        let size = [0, 1, 2].map(|axis| if axis < rank { len() } else { 1 });
        let batch = Batch(size, (1usize << bits).div_ceil(size.iter().product()));
        let (numbers, cuda) = (Rc::clone(&numbers), cuda.as_ref().ok().cloned());
        Box::new(move || {
            Ok(Race::new(batch.name(), batch.contenders(bench, cuda.as_ref(), &numbers)?, [])
                .per(TIMES))
        })
    };
    let targets = Vec::from_iter(cuda.is_ok().then_some(Speed(&[CUFFT], AtLeast(0.7))));
    let work =
        format!("the geometric mean of {count} seeded sizes{}", unless_measured(CUFFT, &cuda));
    Ok(Race::sweep(work, (0..count).map(case), targets, Worst::Speed(AtLeast(0.6))))
}

fn without_factor(mut len: usize, factor: usize) -> usize {
    while len.is_multiple_of(factor) {
        len /= factor;
    }
    len
}

impl Batch {
    fn len(self) -> usize {
        self.0.iter().product::<usize>() * self.1
    }

    fn name(self) -> String {
        format!("{} of {}", self.1, volten::Shape::from(self.0))
    }

    /// The input is the first of `numbers`.
    fn contenders<'a>(
        self,
        bench: &'a Bench,
        cuda: Option<&Cuda>,
        numbers: &[f32],
    ) -> Result<Vec<Contender<'a>>> {
        let (gpu, values) = (&bench.gpu, &numbers.as_chunks::<2>().0[..self.len()]);
        let (input, check) = (gpu.upload(values)?, self.check(values));
        let own = Checked::contender("volten", &check, vec![None], move |output| {
            let watch = Stopwatch::start();
            for _ in 0..TIMES {
                output[0] = None;
                output[0] = Some(fft(gpu, &input, Fft::forward(self.0))?);
            }
            gpu.wait()?;
            Ok(watch.sample())
        });
        [Ok(own)].into_iter().chain(cuda.map(|cuda| self.cufft(cuda, values, &check))).collect()
    }

    fn cufft<'a>(self, cuda: &Cuda, values: &[[f32; 2]], check: &Check) -> Result<Contender<'a>> {
        type Plan = unsafe extern "C" fn(c_int, *mut c_int, c_int) -> Status;
        type Transform = unsafe extern "C" fn(*mut c_void, *mut c_void, usize) -> Status;
        // SAFETY: those are their signatures in `fft.cu`.
        let (plan, transform): (Plan, Transform) =
            unsafe { (cuda.function("peer_plan")?, cuda.function("peer_transform")?) };
        let mut lens: Vec<_> =
            self.0.iter().rev().filter(|&&it| it > 1).map(|&it| it as c_int).collect();
        // SAFETY: it is told how many there are.
        unsafe { plan(lens.len() as c_int, lens.as_mut_ptr(), self.1 as c_int) }.check()?;
        let (input, outputs) = (cuda.upload(values)?, vec![cuda.buffer(size_of_val(values))?]);
        Ok(Checked::contender(CUFFT, check, outputs, move |output| {
            let watch = Stopwatch::start();
            // SAFETY: both hold the batch of the plan.
            unsafe { transform(input.pointer(), output[0].pointer(), TIMES) }.check()?;
            Ok(watch.sample())
        }))
    }

    fn check(self, values: &[[f32; 2]]) -> Check {
        let (size @ [x, y, _], block) = (self.0, values.len() / self.1);
        let energy = |values: &[[f32; 2]]| {
            values.iter().map(|&[re, im]| f64::from(re * re + im * im)).sum::<f64>()
        };
        let times = |[a, b]: [f64; 2], [c, d]: [f64; 2]| [a * c - b * d, a * d + b * c];
        // By Horner's rule, whose error stays far below that of an `f32`.
        let sum = |len: usize, k: usize, values: &mut dyn Iterator<Item = [f64; 2]>| {
            let (sin, cos) = (-TAU * k as f64 / len as f64).sin_cos();
            values.fold([0.0; 2], |sum, value| {
                let [re, im] = times(sum, [cos, sin]);
                [re + value[0], im + value[1]]
            })
        };
        let direct = |at: usize| {
            let (own, k) = (
                &values[at / block * block..][..block],
                [at % x, at / x % y, at % block / (x * y)],
            );
            let row =
                |row: &[[f32; 2]]| sum(x, k[0], &mut row.iter().rev().map(|it| it.map(f64::from)));
            let plane = |plane: &[[f32; 2]]| sum(y, k[1], &mut plane.chunks(x).rev().map(row));
            (at, sum(size[2], k[2], &mut own.chunks(x * y).rev().map(plane)))
        };
        let places =
            [fastrand::usize(..values.len()), fastrand::usize(..values.len()), values.len() - 1];
        let (expected, samples) = (energy(values) * block as f64, places.map(direct));
        Rc::new(move |parts| {
            let found = bytemuck::cast_slice::<_, [f32; 2]>(&parts[0]);
            ensure!(
                (energy(found) / expected - 1.0).abs() < 1e-5,
                "its energy is {}, and not {expected}",
                energy(found)
            );
            for (at, [re, im]) in samples {
                let error = (f64::from(found[at][0]) - re).hypot(f64::from(found[at][1]) - im);
                ensure!(
                    error < 1e-4 * (block as f64).sqrt(),
                    "element {at} is {:?}, and the CPU's {:?}",
                    found[at],
                    [re, im]
                );
            }
            Ok(())
        })
    }
}
