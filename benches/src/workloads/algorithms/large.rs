//! A map, a sum and a gather on 16 GiB, beside sixteen of the same on 1 GiB.
//!
//! Each word of the input is its own index. The device checks the results, which are too long for the host.

use std::rc::Rc;

use anyhow::{Context, Result};
use volten::{Buffer, Gpu, algo, closure};

use super::super::primitives::timed;
use crate::contender::Output;
use crate::target::Bound::AtLeast;
use crate::target::Target::Speed;
use crate::{Bench, Contender, Race};

const TIMES: usize = 16;
const SMALL: &str = "a sixteenth, 16 times";

/// The words that a gather takes from one place.
const BLOCK: u32 = 1024;

/// Queues the work on some input.
type Work<'a> = Box<dyn Fn() -> volten::Result<Buffer<u32>> + 'a>;
/// Returns 1 if a result is wrong, and otherwise 0.
type Judge<'a> = Box<dyn Fn(&Buffer<u32>) -> volten::Result<u32> + 'a>;
type Setup = for<'a> fn(&'a Gpu, Rc<Buffer<u32>>) -> Result<(Work<'a>, Judge<'a>)>;

struct Judged<'a>(Option<Buffer<u32>>, Judge<'a>);

impl Output for Judged<'_> {
    fn poison(&mut self) -> Result<()> {
        self.0.poison()
    }

    fn words(&self) -> Result<Vec<u32>> {
        Ok(vec![self.1(self.0.as_ref().context("it left no result")?)?])
    }
}

fn race<'a>(bench: &'a Bench, work: &str, setup: Setup) -> Result<Race<'a>> {
    let (gpu, limits) = (&bench.gpu, &bench.gpu.device().limits);
    // A gather has three buffers of each size.
    let most = (limits.memory_bytes / 4).min(limits.max_buffer_bytes).min(16 << 30);
    let len = (1 << most.min(TIMES as u64 * bench.fit(1024).bytes).ilog2()) / 4;
    let contender = |name, len: usize, times: usize| -> Result<_> {
        let mut x = gpu.zeros::<u32>(len)?;
        for start in (0..len).step_by(1 << 28) {
            let (part, first) = (x.slice_mut(start..len.min(start + (1 << 28))), start as u32);
            let places = 0..part.len() as u32;
            gpu.update((part, places), closure!(|(word, at)| *word = first + at))?;
        }
        let (work, judge) = setup(gpu, x.into())?;
        Ok(Contender::new(
            name,
            &Rc::new(vec![0]),
            Judged(None, judge),
            move |Judged(result, _)| {
                let mut once = |_| {
                    *result = None;
                    work().map(|new| *result = Some(new))
                };
                timed(gpu, || (0..times).try_for_each(&mut once))
            },
        ))
    };
    let contenders = [contender("volten", len, 1)?, contender(SMALL, len / TIMES, TIMES)?];
    Ok(Race::new(
        format!("{work} on {} MiB", len >> 18),
        contenders,
        [Speed(&[SMALL], AtLeast(0.95))],
    ))
}

/// Returns 1 unless each word of `result` is `factor` times that of `model`.
fn differences(
    gpu: &Gpu,
    result: &Buffer<u32>,
    model: &Buffer<u32>,
    factor: u32,
) -> volten::Result<u32> {
    let wrong = closure!(|(a, b): (u32, u32)| (a != b.wrapping_mul(factor)) as u32);
    Ok(algo::max(gpu, algo::mapped((result, model), wrong))?.read()?[0])
}

pub(in super::super) fn map(bench: &Bench) -> Result<Race<'_>> {
    race(bench, "a map", |gpu, x| {
        let model = Rc::clone(&x);
        let work = move || gpu.map(&*x, closure!(|x| x.wrapping_mul(3)));
        Ok((Box::new(work), Box::new(move |result| differences(gpu, result, &model, 3))))
    })
}

pub(in super::super) fn sum(bench: &Bench) -> Result<Race<'_>> {
    race(bench, "a sum", |gpu, x| {
        let expected = (x.len() as u64 / 2 * (x.len() as u64 - 1)) as u32;
        let judge = move |sum: &Buffer<u32>| Ok((sum.read()? != [expected]).into());
        Ok((Box::new(move || algo::sum(gpu, &*x)), Box::new(judge)))
    })
}

/// It leaves out the last block, since a kernel can index only 2³² − 1 elements.
pub(in super::super) fn gather(bench: &Bench) -> Result<Race<'_>> {
    race(bench, "a gather of scattered blocks of 4 KiB", |gpu, x| {
        let len = x.len() - BLOCK as usize;
        let blocks = len as u32 / BLOCK;
        let place = closure!(
            |at: u32| (at / BLOCK).wrapping_mul(0x9e37_79b9) % blocks * BLOCK + at % BLOCK
        );
        let indices = Rc::new(gpu.map(0..len as u32, place)?);
        let model = Rc::clone(&indices);
        let work = move || algo::gather(gpu, x.slice(..len), &*indices);
        Ok((Box::new(work), Box::new(move |result| differences(gpu, result, &model, 1))))
    })
}
