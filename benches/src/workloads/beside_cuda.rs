//! A race between volten and one hand-written CUDA kernel.
//!
//! A run does the work several times in a row and waits once, so that latency counts for little.

use anyhow::Result;
use volten::Gpu;

use crate::bench::Bench;
use crate::contender::{Check, Checked, Contender, Output};
use crate::peers::cuda::Cuda;
use crate::peers::launcher::Launcher;
use crate::race::Race;
use crate::stopwatch::Stopwatch;
use crate::target::Bound::AtLeast;
use crate::target::Target::Speed;

const CUDA: &str = "CUDA";

/// What the two contenders have in common.
pub(super) struct BesideCuda<'a> {
    gpu: &'a Gpu,
    work: String,
    /// How often a run does the work.
    times: usize,
    /// For the one output of each.
    check: Check,
}

/// The call of a `LAUNCHER` in `benches/cuda/LIBRARY.cu`.
pub(super) struct Peer<'a> {
    pub library: &'static str,
    pub launcher: &'static str,
    pub inputs: &'a [&'a [f32]],
    pub output_words: usize,
    pub scalars: &'a [usize],
}

impl<'a> BesideCuda<'a> {
    /// A software device is so slow that once hides its latency.
    pub(super) fn new(bench: &'a Bench, work: String, times: usize, check: Check) -> Self {
        Self { gpu: &bench.gpu, work, times: bench.choose(1, times), check }
    }

    /// volten as a contender. `queue` queues the work once, into `output`.
    pub(super) fn volten<O: Output + 'a>(
        &self,
        output: O,
        mut queue: impl FnMut(&mut O) -> volten::Result<()> + 'a,
    ) -> Contender<'a> {
        let (gpu, times) = (self.gpu, self.times);
        Checked::contender("volten", &self.check, vec![output], move |outputs| {
            let watch = Stopwatch::start();
            (0..times).try_for_each(|_| queue(&mut outputs[0]))?;
            gpu.wait()?;
            Ok(watch.sample())
        })
    }

    /// # Safety
    /// `peer` has the scalars that its launcher takes, and buffers of the sizes that they imply.
    pub(super) unsafe fn race(self, own: Contender<'a>, peer: Peer<'_>) -> Result<Race<'a>> {
        let Self { gpu, work, times, check } = self;
        let work = format!("{work}, one of {times} in a row");
        let cuda = match Cuda::open(peer.library, gpu) {
            Ok(cuda) => cuda,
            Err(reason) => {
                let work = format!("{work}; {CUDA} not measured: {reason:#}");
                return Ok(Race::new(work, [own], []).per(times));
            }
        };
        let inputs = peer.inputs.iter().map(|data| cuda.upload(data)).collect::<Result<_>>()?;
        let output = cuda.buffer(4 * peer.output_words)?;
        // SAFETY: the caller vouches for the arguments, and the contender keeps the output.
        let kernel = unsafe { Launcher::new(&cuda, peer.launcher, peer.scalars, inputs, &output) }?;
        let peer = Checked::contender(CUDA, &check, vec![output], move |_| {
            let watch = Stopwatch::start();
            kernel.run(times)?;
            Ok(watch.sample())
        });
        Ok(Race::new(work, [own, peer], [Speed(&[CUDA], AtLeast(0.95))]).per(times))
    }
}
