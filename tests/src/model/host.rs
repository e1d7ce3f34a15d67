//! Reads, pinned memory and waits.

use anyhow::Result;

use super::{Program, compare};

impl Program<'_> {
    pub(super) fn read(&mut self) -> Result<()> {
        let (index, range) = self.slice();
        let (buffer, twin) = &self.buffers[index];
        compare(&buffer.slice(range.clone()).read()?, &twin[range])
    }

    pub(super) fn read_image(&mut self) -> Result<()> {
        let index = self.image();
        let (image, twin) = &self.images[index];
        self.expect(image.read_later()?, twin.clone())
    }

    pub(super) fn read_later(&mut self) -> Result<()> {
        let (index, range) = self.slice();
        let (buffer, twin) = &self.buffers[index];
        self.expect(buffer.slice(range.clone()).read_later()?, twin[range].to_vec())
    }

    /// Waits for the oldest snapshot, awaits it, or now and then drops it.
    pub(super) fn collect(&mut self) -> Result<()> {
        let Some((snapshot, twin)) = self.snapshots.pop_front() else { return Ok(()) };
        match self.rng.u32(..10) {
            0 => Ok(()),
            1..5 => compare(&pollster::block_on(snapshot)?, &twin),
            _ => compare(&snapshot.wait()?, &twin),
        }
    }

    pub(super) fn send(&mut self) -> Result<()> {
        let (host, words) = &self.pinned;
        let mut buffer = self.gpu.zeros(words.len())?;
        buffer.write_from_host(host)?;
        self.keep(buffer, words.clone())
    }

    /// Pinned memory of another length is dropped, whatever is pending on it.
    pub(super) fn receive(&mut self) -> Result<()> {
        let (index, range) = self.slice();
        if self.pinned.1.len() != range.len() {
            self.pinned.0 = self.gpu.host_buffer(range.len())?;
        }
        self.pinned.1 = self.buffers[index].1[range.clone()].to_vec();
        Ok(self.buffers[index].0.slice(range).read_to_host(&mut self.pinned.0)?)
    }

    pub(super) fn refill(&mut self) -> Result<()> {
        let words = self.words(self.pinned.1.len());
        let host = self.pinned.0.as_mut_slice()?;
        compare(host, &self.pinned.1)?;
        host.copy_from_slice(&words);
        self.pinned.1 = words;
        Ok(())
    }

    pub(super) fn flush(&mut self) -> Result<()> {
        Ok(self.gpu.flush()?)
    }

    pub(super) fn wait(&mut self) -> Result<()> {
        Ok(self.gpu.wait()?)
    }

    pub(super) fn trim(&mut self) -> Result<()> {
        Ok(self.gpu.trim()?)
    }

    /// Mostly stops profiling, so that most work takes the plain path.
    pub(super) fn profile(&mut self) -> Result<()> {
        match self.profiler.take() {
            Some(profiler) => drop(profiler.profile()?),
            None if self.rng.u32(..8) == 0 => self.profiler = Some(self.gpu.profiler()?),
            None => {}
        }
        Ok(())
    }
}
