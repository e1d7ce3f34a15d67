//! From a host slice to a host slice: write 4 KiB, dispatch, read 4 KiB.

use std::rc::Rc;

use anyhow::Result;
use gpu_allocator::MemoryLocation::{CpuToGpu, GpuToCpu};
use volten::{Kernel, args};

use super::{SMALL, Shader, multiply_add, random};
use crate::contender::Expected;
use crate::peers::Wait;
use crate::peers::ash::Stage;
use crate::stopwatch::Stopwatch;
use crate::target::Bound::AtLeast;
use crate::target::Target::Speed;
use crate::{Bench, Contender, Race};

const K: u32 = 3;

struct Work {
    shader: Shader,
    a: Vec<u32>,
    b: Vec<u32>,
    expected: Expected,
}

pub(super) fn small_io(bench: &Bench) -> Result<Race<'_>> {
    let (a, b) = (random(SMALL), random(SMALL));
    let expected = Rc::new(multiply_add(&a, K, &b));
    let work = Work { shader: Shader::multiply_add(SMALL), a, b, expected };
    let contenders = [
        work.volten(bench)?,
        work.ash_staged(bench)?,
        work.ash_mapped(bench)?,
        work.wgpu(bench, "wgpu", Wait::Block),
        work.wgpu(bench, "wgpu, spinning", Wait::Spin),
    ];
    Ok(Race::new("write 4 KiB, dispatch, read 4 KiB", contenders, [Speed(&["wgpu"], AtLeast(2.0))]))
}

impl Work {
    fn volten<'a>(&self, bench: &'a Bench) -> Result<Contender<'a>> {
        let (gpu, input) = (&bench.gpu, self.a.clone());
        let kernel = Kernel::wgsl(&self.shader.wgsl)?;
        let b = gpu.upload(&self.b)?;
        let (mut a, mut out) = (gpu.zeros::<u32>(SMALL)?, gpu.zeros::<u32>(SMALL)?);
        Ok(Contender::new("volten", &self.expected, vec![0; SMALL], move |result| {
            let watch = Stopwatch::start();
            a.write(&input)?;
            gpu.run(&kernel, args! { a: &a, b: &b, out: &mut out, k: K }.threads(SMALL))?;
            out.read_into(result)?;
            Ok(watch.sample())
        }))
    }

    /// Device-local buffers, with a copy at each end.
    fn ash_staged<'a>(&self, bench: &'a Bench) -> Result<Contender<'a>> {
        let (ash, input, groups) = (&bench.ash, self.a.clone(), self.shader.groups);
        let pipeline = ash.pipeline(&self.shader.wgsl)?;
        let (up, down) = (ash.buffer_in(CpuToGpu, SMALL)?, ash.buffer_in(GpuToCpu, SMALL)?);
        let (a, out) = (ash.buffer(SMALL)?, ash.buffer(SMALL)?);
        let bindings = pipeline.bind([&a, &ash.upload(&self.b)?, &out])?;
        let mut commands = ash.commands()?;
        Ok(Contender::new("ash, staged", &self.expected, vec![0; SMALL], move |result| {
            let watch = Stopwatch::start();
            up.write(&input)?;
            commands.record(|rec| {
                rec.copy((&up, 0), (&a, 0), SMALL);
                rec.barrier(Stage::Transfer, Stage::Compute);
                rec.set_pipeline(&pipeline);
                rec.set_bindings(&bindings);
                rec.set_constant(K);
                rec.dispatch(groups);
                rec.barrier(Stage::Compute, Stage::Transfer);
                rec.copy((&out, 0), (&down, 0), SMALL);
                rec.barrier(Stage::Transfer, Stage::Host);
            })?;
            commands.submit()?;
            commands.finish(Wait::Spin)?;
            down.read(result)?;
            Ok(watch.sample())
        }))
    }

    /// The kernel reads and writes mapped memory, with no copy.
    fn ash_mapped<'a>(&self, bench: &'a Bench) -> Result<Contender<'a>> {
        let (ash, input, groups) = (&bench.ash, self.a.clone(), self.shader.groups);
        let pipeline = ash.pipeline(&self.shader.wgsl)?;
        let (a, out) = (ash.buffer_in(CpuToGpu, SMALL)?, ash.buffer_in(GpuToCpu, SMALL)?);
        let bindings = pipeline.bind([&a, &ash.upload(&self.b)?, &out])?;
        let mut commands = ash.commands()?;
        Ok(Contender::new("ash, mapped", &self.expected, vec![0; SMALL], move |result| {
            let watch = Stopwatch::start();
            a.write(&input)?;
            commands.record(|rec| {
                rec.set_pipeline(&pipeline);
                rec.set_bindings(&bindings);
                rec.set_constant(K);
                rec.dispatch(groups);
                rec.barrier(Stage::Compute, Stage::Host);
            })?;
            commands.submit()?;
            commands.finish(Wait::Spin)?;
            out.read(result)?;
            Ok(watch.sample())
        }))
    }

    fn wgpu<'a>(&self, bench: &'a Bench, name: &'static str, wait: Wait) -> Contender<'a> {
        let (wgpu, input, [x, y]) = (&bench.wgpu, self.a.clone(), self.shader.groups);
        let pipeline = wgpu.pipeline(&self.shader.wgsl);
        let (a, out, readback) = (wgpu.buffer(SMALL), wgpu.buffer(SMALL), wgpu.readback(SMALL));
        let group = wgpu.bind(&pipeline, [&a, &wgpu.upload(&self.b), &out]);
        Contender::new(name, &self.expected, vec![0; SMALL], move |result| {
            let watch = Stopwatch::start();
            wgpu.queue.write_buffer(&a.raw, 0, bytemuck::cast_slice(&input));
            let encoder = wgpu.pass(&pipeline, |pass| {
                pass.set_bind_group(0, &group, &[]);
                pass.set_immediates(0, &K.to_ne_bytes());
                pass.dispatch_workgroups(x, y, 1);
            });
            wgpu.submit_and_read(encoder, [&out, &readback], result, wait)?;
            Ok(watch.sample())
        })
    }
}
