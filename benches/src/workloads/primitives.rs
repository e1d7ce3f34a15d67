//! Reduce, scan, select and sort beside CUB, on 2^`LOG` random words.
//!
//! A run is one call and one wait. A copy of the input, timed in the same way, shows what the memory
//! can do. Results are checked by their properties, which takes one pass where a sort takes many.

use std::rc::Rc;

use anyhow::{Result, ensure};
use volten::algo::{self, Order};
use volten::{Buffer, DeviceKind, Gpu, Kernel, args};

use super::random;
use crate::bench::Size;
use crate::contender::{Check, Checked, Output};
use crate::peers::cub::Primitive;
use crate::peers::cuda::{self, Cuda};
use crate::stopwatch::{Sample, Stopwatch};
use crate::target::Bound::AtLeast;
use crate::target::Target::Speed;
use crate::{Bench, Contender, Race};

pub(super) const CUB: &str = "CUB";

pub(super) fn reduce<const LOG: u32>(bench: &Bench) -> Result<Race<'_>> {
    let input = Input::new(bench, LOG)?;
    let (gpu, words, expected) = (&bench.gpu, Rc::clone(&input.device), input.sum);
    let check: Check = Rc::new(move |parts| {
        ensure!(parts == [[expected]], "the sum is {parts:?}, but the CPU has {expected}");
        Ok(())
    });
    let own = Checked::contender("volten", &check, vec![None], move |sum| {
        sum[0] = None;
        timed(gpu, || algo::sum(gpu, &*words).map(|new| sum[0] = Some(new)))
    });
    input.race("the sum of", 0.95, own, |cuda| {
        let (inputs, outputs) = (vec![cuda.upload(&input.host)?], vec![cuda.buffer(4)?]);
        // SAFETY: those are its buffers, and the contender keeps the outputs.
        let cub = unsafe { Primitive::new(cuda, "peer_reduce", input.len, inputs, &outputs) }?;
        Ok(peer(cub, &check, outputs, Vec::new()))
    })
}

pub(super) fn scan<const LOG: u32>(bench: &Bench) -> Result<Race<'_>> {
    let input = Input::new(bench, LOG)?;
    let (gpu, words, host) = (&bench.gpu, Rc::clone(&input.device), Rc::clone(&input.host));
    let check: Check = Rc::new(move |parts| check_scan(&host, &parts[0]));
    let own = Checked::contender("volten", &check, vec![None], move |sums| {
        sums[0] = None;
        timed(gpu, || algo::exclusive_scan(gpu, &*words).map(|new| sums[0] = Some(new)))
    });
    input.race("the exclusive sums of", 1.0, own, |cuda| {
        let (inputs, outputs) =
            (vec![cuda.upload(&input.host)?], vec![cuda.buffer(4 * input.len)?]);
        // SAFETY: those are its buffers, and the contender keeps the outputs.
        let cub = unsafe { Primitive::new(cuda, "peer_scan", input.len, inputs, &outputs) }?;
        Ok(peer(cub, &check, outputs, Vec::new()))
    })
}

pub(super) fn select<const LOG: u32>(bench: &Bench) -> Result<Race<'_>> {
    let input = Input::new(bench, LOG)?;
    let (gpu, words, host) = (&bench.gpu, Rc::clone(&input.device), Rc::clone(&input.host));
    let flags: Vec<u8> = host.iter().map(|word| (word & 1) as u8).collect();
    let check: Check = Rc::new(move |parts| check_odd(&host, &parts[0], parts[1][0]));
    let (own_flags, outputs) = (gpu.upload(&flags)?, vec![gpu.zeros(input.len)?, gpu.zeros(1)?]);
    let own = Checked::contender("volten", &check, outputs, move |outputs| {
        timed(gpu, || {
            outputs[1] = algo::select_into(gpu, &*words, &own_flags, &mut outputs[0])?;
            Ok(())
        })
    });
    input.race("keeping half, by flags of one byte, of", 0.9, own, |cuda| {
        let inputs = vec![cuda.upload(&input.host)?, cuda.upload(&flags)?];
        let outputs = vec![cuda.buffer(4 * input.len)?, cuda.buffer(4)?];
        // SAFETY: those are its buffers, and the contender keeps the outputs.
        let cub = unsafe { Primitive::new(cuda, "peer_select", input.len, inputs, &outputs) }?;
        Ok(peer(cub, &check, outputs, Vec::new()))
    })
}

/// Sorts work in place, so each run first puts the input back, untimed.
pub(super) fn sort<const LOG: u32>(bench: &Bench) -> Result<Race<'_>> {
    let input = Input::new(bench, LOG)?;
    let (gpu, words) = (&bench.gpu, Rc::clone(&input.device));
    let expected = Digest::of(input.host.iter().map(|&key| key.into()));
    let check: Check = Rc::new(move |parts| expected.check(parts[0].iter().map(|&key| key.into())));
    let own = Checked::contender("volten", &check, vec![gpu.zeros(input.len)?], move |keys| {
        gpu.copy(&*words, &mut keys[0])?;
        timed(gpu, || algo::sort(gpu, &mut keys[0], Order::Ascending))
    });
    input.race("sorting", 0.8, own, |cuda| {
        let (spares, outputs) =
            (vec![cuda.buffer(4 * input.len)?], vec![cuda.buffer(4 * input.len)?]);
        // SAFETY: those are its buffers, and the contender keeps the outputs.
        let cub = unsafe { Primitive::new(cuda, "peer_sort", input.len, spares, &outputs) }?;
        Ok(peer(cub, &check, outputs, vec![cuda.upload(&input.host)?]))
    })
}

/// The values are the keys' indices, so a stable sort leaves the pairs in order.
pub(super) fn sort_pairs<const LOG: u32>(bench: &Bench) -> Result<Race<'_>> {
    let input = Input::new(bench, LOG)?;
    let (gpu, words) = (&bench.gpu, Rc::clone(&input.device));
    let indices: Vec<u32> = (0..input.len as u32).collect();
    let expected = Digest::of(pairs(&input.host, &indices));
    let check: Check = Rc::new(move |parts| expected.check(pairs(&parts[0], &parts[1])));
    let own_indices = gpu.upload(&indices)?;
    let outputs = vec![gpu.zeros(input.len)?, gpu.zeros(input.len)?];
    let own = Checked::contender("volten", &check, outputs, move |outputs| {
        let [keys, values] = outputs.get_disjoint_mut([0, 1])?;
        gpu.copy(&*words, &mut *keys)?;
        gpu.copy(&own_indices, &mut *values)?;
        timed(gpu, || algo::sort_pairs(gpu, keys, values, Order::Ascending))
    });
    input.race("sorting, each with a value,", 0.8, own, |cuda| {
        let two = || (0..2).map(|_| cuda.buffer(4 * input.len)).collect::<Result<Vec<_>>>();
        let (spares, outputs) = (two()?, two()?);
        // SAFETY: those are its buffers, and the contender keeps the outputs.
        let cub = unsafe { Primitive::new(cuda, "peer_sort_pairs", input.len, spares, &outputs) }?;
        Ok(peer(cub, &check, outputs, vec![cuda.upload(&input.host)?, cuda.upload(&indices)?]))
    })
}

/// Times `work` from an idle device until it is done.
pub(super) fn timed(gpu: &Gpu, work: impl FnOnce() -> volten::Result<()>) -> Result<Sample> {
    gpu.wait()?;
    let watch = Stopwatch::start();
    work()?;
    gpu.wait()?;
    Ok(watch.sample())
}

/// CUB as a contender. Before each run the first outputs are set to `originals`.
pub(super) fn peer<'a>(
    mut cub: Primitive,
    check: &Check,
    outputs: Vec<cuda::Buffer>,
    originals: Vec<cuda::Buffer>,
) -> Contender<'a> {
    Checked::contender(CUB, check, outputs, move |outputs| {
        outputs.iter_mut().zip(&originals).try_for_each(|(to, from)| to.copy_from(from))?;
        let watch = Stopwatch::start();
        cub.run()?;
        Ok(watch.sample())
    })
}

/// Random words, on the host and on volten's device.
struct Input<'a> {
    gpu: &'a Gpu,
    log: u32,
    size: Size,
    len: usize,
    host: Rc<Vec<u32>>,
    device: Rc<Buffer<u32>>,
    sum: u32,
}

impl<'a> Input<'a> {
    fn new(bench: &'a Bench, log: u32) -> Result<Self> {
        let gpu = &bench.gpu;
        let mut size = bench.fit(4 << log >> 20);
        if gpu.device().kind == DeviceKind::Software {
            // It takes a second to sort this much.
            size.bytes = size.bytes.min(4 << 20);
        }
        let host = random(size.words());
        let (sum, device) = (host.iter().fold(0u32, |a, &b| a.wrapping_add(b)), gpu.upload(&host)?);
        Ok(Self { gpu, log, size, len: host.len(), host: host.into(), device: device.into(), sum })
    }

    /// `target` is the share of CUB's speed that is wanted at 2²⁸.
    fn race(
        &self,
        work: &str,
        target: f64,
        own: Contender<'a>,
        cub: impl FnOnce(&Cuda) -> Result<Contender<'a>>,
    ) -> Result<Race<'a>> {
        let mut work = format!("{work} 2^{} words, {}", self.len.ilog2(), self.size);
        let (mut contenders, mut targets) = (vec![own], Vec::new());
        match Cuda::open("cub", self.gpu) {
            Ok(cuda) => {
                contenders.push(cub(&cuda)?);
                match self.log {
                    28 => targets.push(Speed(&[CUB], AtLeast(target))),
                    24 => targets.push(Speed(&[CUB], AtLeast(0.6))),
                    _ => {}
                }
            }
            Err(reason) => work += &format!("; {CUB} not measured: {reason:#}"),
        }
        contenders.push(self.copy()?);
        Ok(Race::new(work, contenders, targets).reading(self.size.bytes))
    }

    /// A kernel, since NVIDIA's own copy command is several times slower.
    fn copy(&self) -> Result<Contender<'a>> {
        let (gpu, from) = (self.gpu, Rc::clone(&self.device));
        let kernel = Kernel::wgsl(
            "@group(0) @binding(0) var<storage, read> source: array<vec4u>;
            @group(0) @binding(1) var<storage, read_write> copy: array<vec4u>;

            @compute @workgroup_size(256)
            fn main(@builtin(global_invocation_id) gid: vec3u) { copy[gid.x] = source[gid.x]; }",
        )?;
        let (to, quads) = (Summed(gpu, gpu.zeros(self.len)?), self.len / 4);
        Ok(Contender::new("a copy", &Rc::new(vec![self.sum]), to, move |Summed(_, to)| {
            timed(gpu, || gpu.run(&kernel, args! { source: &*from, copy: to }.threads(quads)))
        }))
    }
}

/// A buffer that is checked by its sum.
struct Summed<'a>(&'a Gpu, Buffer<u32>);

impl Output for Summed<'_> {
    fn poison(&mut self) -> Result<()> {
        self.1.poison()
    }

    fn words(&self) -> Result<Vec<u32>> {
        algo::sum(self.0, &self.1)?.words()
    }
}

fn check_scan(input: &[u32], sums: &[u32]) -> Result<()> {
    ensure!(sums.len() == input.len(), "expected {} sums, got {}", input.len(), sums.len());
    let mut expected = 0u32;
    for (at, (&word, &sum)) in input.iter().zip(sums).enumerate() {
        ensure!(sum == expected, "sum {at} is {sum}, but the CPU has {expected}");
        expected = expected.wrapping_add(word);
    }
    Ok(())
}

/// Checks that the odd words were kept. It has no branch that depends on them, for speed.
fn check_odd(input: &[u32], kept: &[u32], count: u32) -> Result<()> {
    let (mut next, mut wrong) = (0, 0);
    for &word in input {
        wrong += word & u32::from(kept[next] != word);
        next += word as usize & 1;
    }
    ensure!(count as usize == next, "the count is {count}, but the CPU has {next}");
    ensure!(wrong == 0, "{wrong} of the words that were kept are wrong");
    Ok(())
}

fn pairs<'a>(keys: &'a [u32], values: &'a [u32]) -> impl Iterator<Item = u64> + 'a {
    keys.iter().zip(values).map(|(&key, &value)| u64::from(key) << 32 | u64::from(value))
}

/// A hash of some numbers that their order does not change.
#[derive(Clone, Copy, PartialEq)]
struct Digest(u64);

impl Digest {
    fn of(numbers: impl Iterator<Item = u64>) -> Self {
        let stir = |x: u64| (x ^ x >> 29).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        Self(numbers.fold(0, |sum, x| sum.wrapping_add(stir(stir(x)))))
    }

    /// Checks that `numbers` are the same ones, and in order.
    fn check(self, numbers: impl Iterator<Item = u64>) -> Result<()> {
        let (mut previous, mut falls) = (0, 0);
        let got = Self::of(numbers.inspect(|&x| {
            falls += usize::from(x < previous);
            previous = x;
        }));
        ensure!(falls == 0, "{falls} elements are less than the one before");
        ensure!(got == self, "the elements are not those of the input");
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_right_results_pass() {
        let scans = [&[0, 3, 4][..], &[3, 4, 8], &[0, 3]];
        assert_eq!(scans.map(|sums| check_scan(&[3, 1, 4], sums).is_ok()), [true, false, false]);

        let selections = [([3, 1, 9], 2), ([1, 3, 9], 2), ([3, 1, 9], 3)];
        let passes = |(kept, count): ([u32; 3], _)| check_odd(&[3, 4, 1], &kept, count).is_ok();
        assert_eq!(selections.map(passes), [true, false, false]);

        let digest = Digest::of([3, 1, 2].into_iter());
        let passes = |sorted: [u64; 3]| digest.check(sorted.into_iter()).is_ok();
        assert_eq!([[1, 2, 3], [2, 1, 3], [2, 2, 2]].map(passes), [true, false, false]);
    }
}
