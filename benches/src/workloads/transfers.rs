//! Long transfers between host and device. Each ends when the data has arrived.

use std::rc::Rc;

use anyhow::Result;
use gpu_allocator::MemoryLocation::GpuToCpu;
use volten::{DeviceKind, HostBuffer, Kernel, args};

use super::{AS_FAST_AS_TUNED, random};
use crate::contender::{Expected, Output, POISON};
use crate::peers::Wait;
use crate::peers::ash::Stage;
use crate::peers::wgpu::{PLAIN, TUNED};
use crate::peers::wgpu_staging::Staging;
use crate::stopwatch::Stopwatch;
use crate::target::Bound::AtLeast;
use crate::target::Target::Speed;
use crate::{Bench, Contender, Race};

impl Output for HostBuffer<u32> {
    fn poison(&mut self) -> Result<()> {
        self.as_mut_slice()?.fill(POISON);
        Ok(())
    }

    fn words(&self) -> Result<Vec<u32>> {
        Ok(self.as_slice()?.to_vec())
    }
}

fn pinned_copy(bench: &Bench, data: &[u32]) -> Result<HostBuffer<u32>> {
    let mut host = bench.gpu.host_buffer(data.len())?;
    host.as_mut_slice()?.copy_from_slice(data);
    Ok(host)
}

pub(super) fn upload(bench: &Bench) -> Result<Race<'_>> {
    let (Bench { gpu, wgpu, .. }, size) = (bench, bench.fit(1024));
    let data: Expected = Rc::new(random(size.words()));
    let [ours, plain, tuned] = [(); 3].map(|()| data.clone());
    // A short upload has smaller chunks, so that it too uses the staging buffers more than once.
    let mut staging = Staging::new(wgpu, (size.bytes as usize / 64).min(4 << 20));
    let contenders = [
        Contender::new("volten", &data, gpu.zeros::<u32>(data.len())?, move |buffer| {
            let watch = Stopwatch::start();
            buffer.write(&ours)?;
            gpu.wait()?;
            Ok(watch.sample())
        }),
        Contender::new(PLAIN, &data, wgpu.buffer(data.len()), move |buffer| {
            let watch = Stopwatch::start();
            wgpu.queue.write_buffer(&buffer.raw, 0, bytemuck::cast_slice(&plain));
            wgpu.queue.submit([]);
            wgpu.wait(Wait::Block)?;
            Ok(watch.sample())
        }),
        Contender::new(TUNED, &data, wgpu.buffer(data.len()), move |buffer| {
            let watch = Stopwatch::start();
            staging.write(&buffer.raw, &tuned)?;
            wgpu.wait(Wait::Spin)?;
            Ok(watch.sample())
        }),
    ];
    let work = format!("{size} from an ordinary slice");
    let targets = [Speed(&[PLAIN], AtLeast(4.0)), AS_FAST_AS_TUNED];
    Ok(Race::new(work, contenders, targets).moving(size.bytes))
}

pub(super) fn download(bench: &Bench) -> Result<Race<'_>> {
    let (Bench { gpu, wgpu, .. }, size) = (bench, bench.fit(1024));
    let data: Expected = Rc::new(random(size.words()));
    let (ours, theirs, readback) =
        (gpu.upload(&data)?, wgpu.upload(&data), wgpu.readback(data.len()));
    let contenders = [
        Contender::new("volten", &data, vec![0; data.len()], move |out| {
            let watch = Stopwatch::start();
            ours.read_into(out)?;
            Ok(watch.sample())
        }),
        Contender::new("wgpu", &data, vec![0; data.len()], move |out| {
            let watch = Stopwatch::start();
            let encoder = wgpu.device.create_command_encoder(&Default::default());
            wgpu.submit_and_read(encoder, [&theirs, &readback], out, Wait::Block)?;
            Ok(watch.sample())
        }),
    ];
    let work = format!("{size} into an ordinary slice");
    // It has no target, since the host's memory sets the pace.
    Ok(Race::new(work, contenders, []).moving(size.bytes))
}

pub(super) fn pinned_up(bench: &Bench) -> Result<Race<'_>> {
    let (Bench { gpu, ash, .. }, size) = (bench, bench.fit(1024));
    let data: Expected = Rc::new(random(size.words()));
    let (ours, theirs) = (pinned_copy(bench, &data)?, ash.buffer_in(GpuToCpu, data.len())?);
    theirs.write(&data)?;
    let mut commands = ash.commands()?;
    let contenders = [
        Contender::new("volten", &data, gpu.zeros::<u32>(data.len())?, move |buffer| {
            let watch = Stopwatch::start();
            buffer.write_from_host(&ours)?;
            gpu.wait()?;
            Ok(watch.sample())
        }),
        Contender::new("ash", &data, ash.buffer(data.len())?, move |buffer| {
            let watch = Stopwatch::start();
            commands.record(|rec| rec.copy((&theirs, 0), (buffer, 0), size.words()))?;
            commands.submit()?;
            commands.finish(Wait::Spin)?;
            Ok(watch.sample())
        }),
    ];
    let work = format!("{size} from pinned memory");
    Ok(Race::new(work, contenders, [Speed(&["ash"], AtLeast(0.9))]).moving(size.bytes))
}

pub(super) fn pinned_down(bench: &Bench) -> Result<Race<'_>> {
    let (Bench { gpu, ash, .. }, size) = (bench, bench.fit(1024));
    let data: Expected = Rc::new(random(size.words()));
    let (ours, theirs, mut commands) = (gpu.upload(&data)?, ash.upload(&data)?, ash.commands()?);
    let contenders = [
        Contender::new("volten", &data, gpu.host_buffer::<u32>(data.len())?, move |host| {
            let watch = Stopwatch::start();
            ours.read_to_host(host)?;
            host.as_slice()?;
            Ok(watch.sample())
        }),
        Contender::new("ash", &data, ash.buffer_in(GpuToCpu, data.len())?, move |host| {
            let watch = Stopwatch::start();
            commands.record(|rec| {
                rec.copy((&theirs, 0), (host, 0), size.words());
                rec.barrier(Stage::Transfer, Stage::Host);
            })?;
            commands.submit()?;
            commands.finish(Wait::Spin)?;
            Ok(watch.sample())
        }),
    ];
    let work = format!("{size} into pinned memory");
    Ok(Race::new(work, contenders, [Speed(&["ash"], AtLeast(0.9))]).moving(size.bytes))
}

/// Frames that each upload a buffer and then compute on it for about as long. With two buffers the
/// next upload can run beside the kernel. With one, program order makes it wait.
pub(super) fn overlap(bench: &Bench) -> Result<Race<'_>> {
    const FRAMES: usize = 16;
    const K: u32 = 3;
    let (gpu, size) = (&bench.gpu, bench.fit(64));
    let turns: u32 = if gpu.device().kind == DeviceKind::Software { 4 } else { 1024 };
    let kernel = Kernel::builder()
        .each::<u32>("x")
        .scalar::<u32>("k")
        .constant("turns", turns)
        .returns::<u32>();
    let kernel =
        kernel.wgsl("var y = x; for (var i = 0u; i < turns; i++) { y = y * k + i; } return y;")?;
    let (factor, sum) = (0..turns)
        .fold((1u32, 0u32), |(f, s), i| (f.wrapping_mul(K), s.wrapping_mul(K).wrapping_add(i)));
    let data = random(size.words());
    let expected = Rc::new(data.iter().map(|x| x.wrapping_mul(factor).wrapping_add(sum)).collect());

    let with = |name, count: usize| {
        let (host, kernel) = (pinned_copy(bench, &data)?, kernel.clone());
        let zeros = || gpu.zeros::<u32>(data.len());
        let mut buffers = (0..count).map(|_| zeros()).collect::<volten::Result<Vec<_>>>()?;
        anyhow::Ok(Contender::new(name, &expected, zeros()?, move |result| {
            let watch = Stopwatch::start();
            for frame in 0..FRAMES {
                buffers[frame % count].write_from_host(&host)?;
                gpu.run(&kernel, args! { x: &buffers[frame % count], k: K, result: &mut *result })?;
            }
            gpu.wait()?;
            Ok(watch.sample())
        }))
    };
    let contenders = [with("two buffers", 2)?, with("one buffer", 1)?];
    let work =
        format!("one of {FRAMES} frames: upload {size} from pinned memory, then a kernel on it");
    Ok(Race::new(work, contenders, [Speed(&["one buffer"], AtLeast(1.3))]).per(FRAMES))
}
