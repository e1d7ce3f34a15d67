//! Long uploads in wgpu, through staging buffers that are mapped again and again.
//!
//! One thread cannot fill the bus, so several take chunks from one list. Each has two buffers, and
//! fills one while the device copies from the other. Between uploads every buffer is mapped, or
//! will be once the device is idle. wgpu's `StagingBelt` recycles buffers too, but allocates another
//! whenever none is free, where these stay few.

use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use wgpu::{BufferAsyncError, BufferUsages as Usage};

use super::TIMEOUT;
use super::wgpu::Wgpu;

pub(crate) struct Staging<'a> {
    wgpu: &'a Wgpu,
    chunk_bytes: usize,
    /// One for each thread.
    pairs: Vec<[Slot; 2]>,
}

struct Slot {
    buffer: wgpu::Buffer,
    /// Reports the mapping that follows the buffer's last copy, if that has not been seen yet.
    mapping: Option<Receiver<Result<(), BufferAsyncError>>>,
}

impl<'a> Staging<'a> {
    /// For as many threads as volten copies with. `chunk_bytes` is a multiple of 8.
    pub(crate) fn new(wgpu: &'a Wgpu, chunk_bytes: usize) -> Self {
        let threads = thread::available_parallelism().map_or(1, NonZero::get).clamp(2, 8);
        let descriptor = wgpu::BufferDescriptor {
            label: None,
            size: chunk_bytes as u64,
            usage: Usage::MAP_WRITE | Usage::COPY_SRC,
            mapped_at_creation: true,
        };
        let slot = || Slot { buffer: wgpu.device.create_buffer(&descriptor), mapping: None };
        Self { wgpu, chunk_bytes, pairs: (0..threads).map(|_| [slot(), slot()]).collect() }
    }

    /// Submits the copies that bring `words` to the start of `target`.
    pub(crate) fn write(&mut self, target: &wgpu::Buffer, words: &[u32]) -> Result<()> {
        let (wgpu, chunk_bytes, next) = (self.wgpu, self.chunk_bytes, AtomicUsize::new(0));
        let bytes: &[u8] = bytemuck::cast_slice(words);
        let work = |[filling, other]: &mut [Slot; 2]| loop {
            let index = next.fetch_add(1, Relaxed);
            let Some(chunk) = bytes.chunks(chunk_bytes).nth(index) else { return Ok(()) };
            filling.send(wgpu, chunk, target, (index * chunk_bytes) as u64)?;
            std::mem::swap(filling, other);
        };
        thread::scope(|scope| {
            let threads = self.pairs.iter_mut().map(|pair| scope.spawn(|| work(pair)));
            let mut threads = threads.collect::<Vec<_>>().into_iter();
            threads
                .try_for_each(|it| it.join().map_err(|_| anyhow!("a copying thread panicked"))?)
        })
    }
}

impl Slot {
    fn send(&mut self, wgpu: &Wgpu, chunk: &[u8], target: &wgpu::Buffer, at: u64) -> Result<()> {
        self.wait_until_mapped(wgpu)?;
        self.buffer.get_mapped_range_mut(..)?.slice(..chunk.len()).copy_from_slice(chunk);
        self.buffer.unmap();

        let (report, mapping) = mpsc::channel();
        let mut encoder = wgpu.device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(&self.buffer, 0, target, at, chunk.len() as u64);
        encoder.map_buffer_on_submit(&self.buffer, wgpu::MapMode::Write, .., move |result| {
            // Nobody listens once the slot has been dropped.
            _ = report.send(result);
        });
        wgpu.submit(encoder);
        self.mapping = Some(mapping);
        Ok(())
    }

    /// Any thread's poll or submission may be the one that completes the mapping.
    fn wait_until_mapped(&mut self, wgpu: &Wgpu) -> Result<()> {
        let Some(mapping) = self.mapping.take() else { return Ok(()) };
        let start = Instant::now();
        loop {
            if let Ok(result) = mapping.try_recv() {
                return Ok(result?);
            }
            ensure!(start.elapsed() < TIMEOUT, "the device did not release a staging buffer");
            wgpu.device.poll(wgpu::PollType::Poll)?;
            thread::yield_now();
        }
    }
}
