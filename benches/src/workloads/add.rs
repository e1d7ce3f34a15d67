//! Bandwidth: `c = a + b` on large buffers of floats.
//!
//! A run is several additions back to back, each after the one before, so that the time to start
//! and to wait counts for little.

use std::rc::Rc;

use anyhow::Result;
use volten::{DeviceKind, Kernel, args};

use super::Shader;
use crate::contender::Expected;
use crate::peers::Wait;
use crate::peers::ash::{Buffer as AshBuffer, Stage};
use crate::stopwatch::Stopwatch;
use crate::target::Bound::AtLeast;
use crate::target::Target::Speed;
use crate::{Bench, Contender, Race};

const ASH: [&str; 2] = ["ash, f32", "ash, vec4"];

pub(super) fn add(bench: &Bench) -> Result<Race<'_>> {
    let size = bench.fit(1024);
    let words = size.words();
    // In [0.5, 1) with the last bit clear, so that no sum needs rounding.
    let mut rng = fastrand::Rng::new();
    let mut random = || f32::from_bits(0.5f32.to_bits() | (rng.u32(..) >> 10) << 1);
    let [a, b] = [(); 2].map(|()| (0..words).map(|_| random()).collect::<Vec<_>>());
    let expected = Rc::new(a.iter().zip(&b).map(|(a, b)| (a + b).to_bits()).collect());

    let scalar = Shader::new("f32", "a[i] + b[i]", words);
    let vector = Shader::new("vec4f", "a[i] + b[i]", words / 4);
    let bits = [&a, &b].map(|floats| bytemuck::cast_slice(floats));
    let buffers =
        [bench.ash.upload(bits[0])?, bench.ash.upload(bits[1])?, bench.ash.buffer(words)?];
    let contenders = [
        volten(bench, [&a, &b], &expected)?,
        ash(bench, ASH[0], &scalar, &buffers, &expected)?,
        ash(bench, ASH[1], &vector, &buffers, &expected)?,
        wgpu(bench, &vector, bits, &expected),
    ];
    let work = format!("c = a + b on {size} each, one of {} in a row", additions(bench));
    let race = Race::new(work, contenders, [Speed(&ASH, AtLeast(0.97))]);
    Ok(race.per(additions(bench)).moving(3 * size.bytes))
}

/// The additions in a run. A software device is so slow that two hide its latency.
fn additions(bench: &Bench) -> usize {
    if bench.gpu.device().kind == DeviceKind::Software { 2 } else { 16 }
}

fn volten<'a>(bench: &'a Bench, [a, b]: [&[f32]; 2], expected: &Expected) -> Result<Contender<'a>> {
    let gpu = &bench.gpu;
    let kernel = Kernel::builder()
        .each::<f32>("a")
        .each::<f32>("b")
        .returns::<f32>()
        .wgsl("return a + b;")?;
    let (a, b) = (gpu.upload(a)?, gpu.upload(b)?);
    Ok(Contender::new("volten", expected, None, move |c| {
        let watch = Stopwatch::start();
        for _ in 0..additions(bench) {
            *c = None;
            *c = Some(gpu.call::<f32>(&kernel, args! { a: &a, b: &b })?);
        }
        gpu.wait()?;
        Ok(watch.sample())
    }))
}

fn ash<'a>(
    bench: &'a Bench,
    name: &'static str,
    shader: &Shader,
    [a, b, c]: &[Rc<AshBuffer<'a>>; 3],
    expected: &Expected,
) -> Result<Contender<'a>> {
    let (pipeline, groups) = (bench.ash.pipeline(&shader.wgsl)?, shader.groups);
    let bindings = pipeline.bind([a, b, c])?;
    let mut commands = bench.ash.commands()?;
    Ok(Contender::new(name, expected, Rc::clone(c), move |_| {
        let watch = Stopwatch::start();
        commands.record(|rec| {
            rec.set_pipeline(&pipeline);
            rec.set_bindings(&bindings);
            rec.dispatch(groups);
            for _ in 1..additions(bench) {
                rec.barrier(Stage::Compute, Stage::Compute);
                rec.dispatch(groups);
            }
        })?;
        commands.submit()?;
        commands.finish(Wait::Block)?;
        Ok(watch.sample())
    }))
}

fn wgpu<'a>(
    bench: &'a Bench,
    shader: &Shader,
    [a, b]: [&[u32]; 2],
    expected: &Expected,
) -> Contender<'a> {
    let (wgpu, [x, y]) = (&bench.wgpu, shader.groups);
    let pipeline = wgpu.pipeline(&shader.wgsl);
    let c = wgpu.buffer(a.len());
    let group = wgpu.bind(&pipeline, [&wgpu.upload(a), &wgpu.upload(b), &c]);
    Contender::new("wgpu, vec4", expected, c, move |_| {
        let watch = Stopwatch::start();
        wgpu.submit(wgpu.pass(&pipeline, |pass| {
            pass.set_bind_group(0, &group, &[]);
            for _ in 0..additions(bench) {
                pass.dispatch_workgroups(x, y, 1);
            }
        }));
        wgpu.wait(Wait::Block)?;
        Ok(watch.sample())
    })
}
