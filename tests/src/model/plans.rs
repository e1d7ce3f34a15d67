//! Runs of jobs.

use anyhow::Result;
use volten::{Gpu, Handle, ImageHandle, Job, Param, Plan, Recorder, args};

use super::kernels::{Kernels, mix};
use super::{Program, SHORTEST};

type Words = Handle<u32>;

#[derive(Debug)]
pub(super) struct Jobs {
    /// `mix` three times.
    fused: Job<(Words, Param<u32>), Words>,
    /// Counts the input's low bits in scratch memory, gives the counts, and mixes 1 into the input.
    in_place: Job<Words, Words>,
    /// `mix` three times.
    images: Job<(ImageHandle, Param<u32>), ImageHandle>,
}

impl Jobs {
    pub(super) fn new(gpu: &Gpu, kernels: &Kernels) -> Self {
        let Kernels { value, in_place, count, pixels, .. } = kernels.clone();
        let fused = Plan::new(move |p, (x, k): (Words, Param<u32>)| {
            p.repeat(3, x, |x| p.call::<u32>(&value, args! { x: x, k: &k }))
        });
        let in_place = Plan::new(move |p, mut x: Words| {
            let mut counts = p.zeros::<u32>(64)?;
            p.run(&count, args! { x: &x, counts: &mut counts })?;
            p.run(&in_place, args! { data: &mut x, k: 1u32 })?;
            counts.try_clone()
        });
        let images = Plan::new(move |p, (image, k): (ImageHandle, Param<u32>)| {
            p.repeat(3, image, |image| p.call_image(&pixels, args! { p: image, k: &k }))
        });
        Self { fused: fused.job(gpu), in_place: in_place.job(gpu), images: images.job(gpu) }
    }
}

fn thrice(words: &[u32], k: u32) -> Vec<u32> {
    words.iter().map(|&x| mix(mix(mix(x, k), k), k)).collect()
}

impl Program<'_> {
    pub(super) fn replay_fused(&mut self) -> Result<()> {
        let ((index, range), k) = (self.slice_of(SHORTEST), self.rng.u32(..3));
        let (buffer, twin) = &self.buffers[index];
        let result = self.jobs.fused.run((buffer.slice(range.clone()), k))?;
        self.keep(result, thrice(&twin[range], k))
    }

    /// It meets more shapes than a job keeps memory for.
    pub(super) fn replay_in_place(&mut self) -> Result<()> {
        let len = [0, 1, 5, 33, SHORTEST, SHORTEST][self.rng.usize(..6)];
        let (index, range) = self.slice_of(len);
        let ((buffer, twin), mut counts) = (&mut self.buffers[index], vec![0; 64]);
        for x in &mut twin[range.clone()] {
            counts[*x as usize % 64] += 1;
            *x = mix(*x, 1);
        }
        let result = self.jobs.in_place.run(buffer.slice_mut(range))?;
        self.keep(result, counts)
    }

    pub(super) fn replay_images(&mut self) -> Result<()> {
        let (index, k) = (self.image(), self.rng.u32(..));
        let (image, twin) = &self.images[index];
        let result = self.jobs.images.run((image, k))?;
        self.keep_image(result, thrice(twin, k))
    }

    pub(super) fn renew_jobs(&mut self) -> Result<()> {
        self.jobs = Jobs::new(self.gpu, &self.world.kernels);
        Ok(())
    }
}
