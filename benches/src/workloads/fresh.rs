//! Calls that each make a fresh 4 KiB result, which is dropped at once. The last is kept to check.

use std::rc::Rc;

use anyhow::{Result, ensure};
use volten::{Kernel, args};

use super::{SMALL, Shader, multiply_add, random};
use crate::contender::Expected;
use crate::peers::Wait;
use crate::stopwatch::Stopwatch;
use crate::target::Bound::AtLeast;
use crate::target::Target::Speed;
use crate::{Bench, Contender, Race};

const CALLS: u32 = 1000;

pub(super) fn fresh(bench: &Bench) -> Result<Race<'_>> {
    let (a, b) = (random(SMALL), random(SMALL));
    let expected = Rc::new(multiply_add(&a, CALLS, &b));
    let contenders = [volten(bench, &a, &b, &expected)?, wgpu(bench, &a, &b, &expected)];
    let work = "one of 1,000 calls on 4 KiB whose result is dropped at once, until done";
    Ok(Race::new(work, contenders, [Speed(&["wgpu"], AtLeast(4.0))]).per(CALLS as usize))
}

/// [`multiply_add`] as a value kernel.
pub(super) fn value_kernel() -> volten::Result<Kernel> {
    let kernel = Kernel::builder().each::<u32>("a").each::<u32>("b").scalar::<u32>("k");
    kernel.returns::<u32>().wgsl("return a * k + b;")
}

fn volten<'a>(
    bench: &'a Bench,
    a: &[u32],
    b: &[u32],
    expected: &Expected,
) -> Result<Contender<'a>> {
    let (gpu, kernel) = (&bench.gpu, value_kernel()?);
    let (a, b) = (gpu.upload(a)?, gpu.upload(b)?);
    Ok(Contender::new("volten", expected, None, move |result| {
        let before = gpu.stats().dispatches;
        let watch = Stopwatch::start();
        for k in 1..=CALLS {
            *result = None;
            *result = Some(gpu.call::<u32>(&kernel, args! { a: &a, b: &b, k: k })?);
        }
        gpu.wait()?;
        let sample = watch.sample();
        let dispatches = gpu.stats().dispatches - before;
        ensure!(dispatches == u64::from(CALLS), "{dispatches} dispatches for {CALLS} calls");
        Ok(sample)
    }))
}

/// A fresh buffer needs a fresh bind group. It is still one pass and one submission.
fn wgpu<'a>(bench: &'a Bench, a: &[u32], b: &[u32], expected: &Expected) -> Contender<'a> {
    let wgpu = &bench.wgpu;
    let Shader { wgsl, groups: [x, y] } = Shader::multiply_add(SMALL);
    let pipeline = wgpu.pipeline(&wgsl);
    let (a, b) = (wgpu.upload(a), wgpu.upload(b));
    Contender::new("wgpu", expected, None, move |result| {
        let watch = Stopwatch::start();
        wgpu.submit(wgpu.pass(&pipeline, |pass| {
            for k in 1..=CALLS {
                let out = result.insert(wgpu.buffer(SMALL));
                pass.set_bind_group(0, &wgpu.bind(&pipeline, [&a, &b, out]), &[]);
                pass.set_immediates(0, &k.to_ne_bytes());
                pass.dispatch_workgroups(x, y, 1);
            }
        }));
        wgpu.wait(Wait::Block)?;
        Ok(watch.sample())
    })
}
