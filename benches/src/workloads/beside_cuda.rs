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
use crate::target::Target::{Speed, SpeedOf};

const CUDA: &str = "CUDA";
const VOLTEN: &str = "volten";
const RUST: &str = "Rust";

/// What the contenders have in common.
pub(super) struct BesideCuda<'a> {
    gpu: &'a Gpu,
    work: String,
    /// How often a run does the work.
    times: usize,
    /// For the one output of each.
    check: Check,
    /// How much of CUDA's speed volten should reach.
    share: f64,
    rust: Option<Contender<'a>>,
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
        Self {
            gpu: &bench.gpu,
            work,
            times: bench.choose(1, times),
            check,
            share: 0.95,
            rust: None,
        }
    }

    pub(super) fn with_share(self, share: f64) -> Self {
        Self { share, ..self }
    }

    /// volten as a contender. `queue` queues the work once, into `output`.
    pub(super) fn volten<O: Output + 'a>(
        &self,
        output: O,
        queue: impl FnMut(&mut O) -> volten::Result<()> + 'a,
    ) -> Contender<'a> {
        self.contender(VOLTEN, output, queue)
    }

    /// Adds the same work by a kernel in Rust, which must keep up with both others.
    pub(super) fn with_rust<O: Output + 'a>(
        self,
        output: O,
        queue: impl FnMut(&mut O) -> volten::Result<()> + 'a,
    ) -> Self {
        Self { rust: Some(self.contender(RUST, output, queue)), ..self }
    }

    fn contender<O: Output + 'a>(
        &self,
        name: &'static str,
        output: O,
        mut queue: impl FnMut(&mut O) -> volten::Result<()> + 'a,
    ) -> Contender<'a> {
        let (gpu, times) = (self.gpu, self.times);
        Checked::contender(name, &self.check, vec![output], move |outputs| {
            let watch = Stopwatch::start();
            (0..times).try_for_each(|_| queue(&mut outputs[0]))?;
            gpu.wait()?;
            Ok(watch.sample())
        })
    }

    /// # Safety
    /// `peer` has the scalars that its launcher takes, and buffers of the sizes that they imply.
    pub(super) unsafe fn race(self, own: Contender<'a>, peer: Peer<'_>) -> Result<Race<'a>> {
        let Self { gpu, work, times, check, share, rust } = self;
        let rust_beside = |peer, share| rust.as_ref().map(|_| SpeedOf(RUST, peer, AtLeast(share)));
        let (beside_cuda, beside_own) = (rust_beside(CUDA, 0.95), rust_beside(VOLTEN, 0.98));
        let mut contenders: Vec<_> = [own].into_iter().chain(rust).collect();
        let work = format!("{work}, one of {times} in a row");
        let cuda = match Cuda::open(peer.library, gpu) {
            Ok(cuda) => cuda,
            Err(reason) => {
                let work = format!("{work}; {CUDA} not measured: {reason:#}");
                return Ok(Race::new(work, contenders, Vec::from_iter(beside_own)).per(times));
            }
        };
        let inputs = peer.inputs.iter().map(|data| cuda.upload(data)).collect::<Result<_>>()?;
        let output = cuda.buffer(4 * peer.output_words)?;
        // SAFETY: the caller vouches for the arguments, and the contender keeps the output.
        let kernel = unsafe { Launcher::new(&cuda, peer.launcher, peer.scalars, inputs, &output) }?;
        contenders.push(Checked::contender(CUDA, &check, vec![output], move |_| {
            let watch = Stopwatch::start();
            kernel.run(times)?;
            Ok(watch.sample())
        }));
        let targets = [Some(Speed(&[CUDA], AtLeast(share))), beside_cuda, beside_own];
        Ok(Race::new(work, contenders, Vec::from_iter(targets.into_iter().flatten())).per(times))
    }
}
