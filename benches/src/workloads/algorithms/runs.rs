//! A filter, and sums of runs, beside CUB. A run of the race is one call and one wait.

use anyhow::Result;
use volten::{Gpu, algo, closure};

use super::super::primitives::{CUB, peer, timed};
use super::super::random_floats;
use super::{MEBIBYTES, bits, equal_to, small_floats};
use crate::contender::{Check, Checked};
use crate::peers::cub::Primitive;
use crate::peers::cuda::Cuda;
use crate::target::Bound::AtLeast;
use crate::target::Target::Speed;
use crate::{Bench, Contender, Race};

/// In place of a run's length: any from 1 to 2²⁰, with each power of two as likely.
pub(in super::super) const MIXED: usize = 0;

/// The call of a `PRIMITIVE` in `cub.cu`.
struct Cub<'a> {
    name: &'static str,
    len: usize,
    inputs: &'a [&'a [u32]],
    output_words: &'a [usize],
}

/// # Safety
/// `cub` has the buffers that its primitive takes.
unsafe fn race<'a>(
    gpu: &Gpu,
    (work, share, check): (String, f64, &Check),
    own: Contender<'a>,
    cub: Cub<'_>,
) -> Result<Race<'a>> {
    let cuda = match Cuda::open("cub", gpu) {
        Ok(cuda) => cuda,
        Err(reason) => {
            return Ok(Race::new(format!("{work}; {CUB} not measured: {reason:#}"), [own], []));
        }
    };
    let inputs = cub.inputs.iter().map(|it| cuda.upload(it)).collect::<Result<_>>()?;
    let outputs =
        cub.output_words.iter().map(|it| cuda.buffer(4 * it)).collect::<Result<Vec<_>>>()?;
    // SAFETY: the caller vouches for the buffers, and the contender keeps the outputs.
    let primitive = unsafe { Primitive::new(&cuda, cub.name, cub.len, inputs, &outputs) }?;
    Ok(Race::new(
        work,
        [own, peer(primitive, check, outputs, Vec::new())],
        [Speed(&[CUB], AtLeast(share))],
    ))
}

pub(in super::super) fn filter(bench: &Bench) -> Result<Race<'_>> {
    let (gpu, host) = (&bench.gpu, random_floats(bench.fit(MEBIBYTES).words()));
    let (x, len) = (gpu.upload(&host)?, host.len());
    let check = equal_to(vec![bits(host.iter().copied().filter(|&it| it > 0.0))]);
    let own = Checked::contender("volten", &check, vec![None], move |kept| {
        kept[0] = None;
        timed(gpu, || algo::filter(gpu, &x, closure!(|x| x > 0.0)).map(|new| kept[0] = Some(new)))
    });
    let cub = Cub { name: "peer_filter", len, inputs: &[&bits(host)], output_words: &[len, 1] };
    let work = format!("keeping the positive half of 2^{} f32", len.ilog2());
    // SAFETY: those are its buffers.
    unsafe { race(gpu, (work, 1.0, &check), own, cub) }
}

/// Floats, cut into runs.
struct Runs {
    host: Vec<f32>,
    offsets: Vec<u32>,
    sums: Vec<u32>,
    words: String,
}

impl Runs {
    fn new(bench: &Bench, run: usize) -> Self {
        let (host, mut rng) =
            (small_floats(bench.fit(MEBIBYTES).words()), fastrand::Rng::with_seed(1));
        let next = |&start: &u32| {
            let len = if run == MIXED { (20.0 * rng.f64()).exp2() as usize } else { run };
            ((start as usize) < host.len()).then(|| (start as usize + len).min(host.len()) as u32)
        };
        let offsets: Vec<_> = std::iter::successors(Some(0), next).collect();
        let sums =
            bits(offsets.windows(2).map(|it| host[it[0] as usize..it[1] as usize].iter().sum()));
        let run = if run == MIXED { "1 to 2^20".into() } else { run.to_string() };
        Self {
            words: format!("sums of runs of {run} among 2^{} f32", host.len().ilog2()),
            host,
            offsets,
            sums,
        }
    }
}

pub(in super::super) fn segments<const RUN: usize>(bench: &Bench) -> Result<Race<'_>> {
    let (gpu, Runs { host, offsets, sums, words }) = (&bench.gpu, Runs::new(bench, RUN));
    let (x, ends, len) = (gpu.upload(&host)?, gpu.upload(&offsets)?, sums.len());
    let check = equal_to(vec![sums]);
    let own = Checked::contender("volten", &check, vec![None], move |sums| {
        sums[0] = None;
        timed(gpu, || {
            algo::reduce_segments(gpu, &x, &ends, 0.0, closure!(|a, b| a + b))
                .map(|new| sums[0] = Some(new))
        })
    });
    let cub =
        Cub { name: "peer_segments", len, inputs: &[&bits(host), &offsets], output_words: &[len] };
    // SAFETY: those are its buffers, and the offsets rise to the length of the input.
    unsafe { race(gpu, (format!("{words}, from offsets"), 0.9, &check), own, cub) }
}

pub(in super::super) fn by_key<const RUN: usize>(bench: &Bench) -> Result<Race<'_>> {
    let (gpu, Runs { host, offsets, sums, words }) = (&bench.gpu, Runs::new(bench, RUN));
    let runs = (0u32..).zip(offsets.windows(2));
    let keys: Vec<_> = runs.flat_map(|(key, it)| (it[0]..it[1]).map(move |_| key)).collect();
    // Floats stand for the keys, so that both outputs have one type. Only their bits are compared.
    let (x, own_keys, len) = (gpu.upload(&host)?, gpu.upload(&keys)?.cast::<f32>(), host.len());
    let check = equal_to(vec![(0..sums.len() as u32).collect(), sums]);
    let own = Checked::contender("volten", &check, vec![None, None], move |runs| {
        runs.fill_with(|| None);
        timed(gpu, || {
            let (keys, sums) =
                algo::reduce_by_key(gpu, &own_keys, &x, 0.0, closure!(|a, b| a + b))?;
            (runs[0], runs[1]) = (Some(keys), Some(sums));
            Ok(())
        })
    });
    let cub = Cub {
        name: "peer_by_key",
        len,
        inputs: &[&keys, &bits(host)],
        output_words: &[len, len, 1],
    };
    // SAFETY: those are its buffers.
    unsafe { race(gpu, (format!("{words}, by key"), 0.9, &check), own, cub) }
}
