//! Seeded random programs over the whole API, against a model on the CPU.
//!
//! Each object on the device has a twin that holds what it must hold. All arithmetic is on integers,
//! so the two agree exactly. Reads are rare and often late, so that much work is pending at once.

mod buffers;
mod host;
mod images;
mod kernels;
mod plans;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use kernels::Kernels;
use volten::{Buffer, Gpu, HostBuffer, Image, Readback};

/// How many buffers a program has, and how many images.
const BUFFERS: usize = 6;
const IMAGES: usize = 3;

/// No buffer is shorter, so that each can feed an image or a plan.
const SHORTEST: usize = 64;

/// The length from which a transfer takes the transfer queue.
const LONG: usize = 1 << 18;

type Twin<T> = (T, Vec<u32>);
type Operation = fn(&mut Program<'_>) -> Result<()>;

/// Each operation, with its name and how often it comes.
const OPERATIONS: &[(&str, u32, Operation)] = {
    macro_rules! weights {
        ($($name:ident: $weight:literal,)*) => { &[$((stringify!($name), $weight, |it| it.$name())),*] };
    }
    weights! {
        upload: 50, zeros: 20, write: 60, fill: 40, copy: 50, clone_slice: 20, swap: 10,
        call: 90, run_in_place: 90, run_on_halves: 40, gather: 40, run_indirectly: 20, algorithm: 8,
        upload_image: 20, call_image: 50, run_on_image: 30, fill_image: 10, image_from_buffer: 20,
        image_to_buffer: 20, replay_fused: 40, replay_in_place: 40, replay_images: 20, renew_jobs: 1,
        read: 15, read_image: 10, read_later: 50, collect: 20, send: 20, receive: 20, refill: 10,
        flush: 30, wait: 8, trim: 2, profile: 2,
    }
};

/// What the programs on one `Gpu` share.
#[derive(Debug)]
pub struct World {
    gpu: Gpu,
    kernels: Kernels,
    /// Buffers on their way from one thread to another.
    exchange: Mutex<VecDeque<Twin<Buffer<u32>>>>,
}

/// One thread's program.
#[derive(Debug)]
pub struct Program<'a> {
    world: &'a World,
    gpu: &'a Gpu,
    rng: Rng,
    seed: u64,
    steps: u64,
    buffers: Vec<Twin<Buffer<u32>>>,
    /// All are RGBA8.
    images: Vec<Twin<Image>>,
    pinned: Twin<HostBuffer<u32>>,
    snapshots: VecDeque<Twin<Readback<u32>>>,
    jobs: plans::Jobs,
    profiler: Option<volten::debug::Profiler>,
}

impl World {
    /// Compiles the kernels.
    ///
    /// # Errors
    ///
    /// If one does not compile.
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Ok(Self { gpu: gpu.clone(), kernels: Kernels::new()?, exchange: Mutex::default() })
    }

    /// Starts the program that `seed` stands for.
    ///
    /// # Errors
    ///
    /// If the device fails.
    pub fn program(&self, seed: u64) -> Result<Program<'_>> {
        let gpu = &self.gpu;
        let buffers = (0..BUFFERS).map(|_| Ok((gpu.zeros(SHORTEST)?, vec![0; SHORTEST])));
        let images = (0..IMAGES).map(|_| Ok((gpu.image(volten::Format::Rgba8, [1, 1])?, vec![0])));
        Ok(Program {
            world: self,
            gpu,
            rng: Rng::with_seed(seed),
            seed,
            steps: 0,
            buffers: buffers.collect::<Result<_>>()?,
            images: images.collect::<Result<_>>()?,
            pinned: (gpu.host_buffer(0)?, Vec::new()),
            snapshots: VecDeque::new(),
            jobs: plans::Jobs::new(gpu, &self.kernels),
            profiler: None,
        })
    }
}

/// Runs each program on a thread of its own for `steps` operations, and checks all that it holds.
///
/// # Errors
///
/// The first wrong result or failed call, with its seed and step.
pub fn run_together(programs: &mut [Program<'_>], steps: u64) -> Result<()> {
    std::thread::scope(|scope| {
        let threads: Vec<_> =
            programs.iter_mut().map(|it| scope.spawn(move || it.run(steps))).collect();
        threads
            .into_iter()
            .try_for_each(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

impl Program<'_> {
    /// Does one operation.
    ///
    /// # Errors
    ///
    /// If it fails, or reads a wrong result.
    pub fn step(&mut self) -> Result<()> {
        let total: u32 = OPERATIONS.iter().map(|(_, weight, _)| weight).sum();
        let mut ticket = self.rng.u32(..total);
        let mut operations = OPERATIONS.iter();
        let picked = operations
            .find(|(_, weight, _)| ticket.checked_sub(*weight).map(|rest| ticket = rest).is_none());
        let (name, _, operation) = picked.context("no operation")?;
        self.steps += 1;
        operation(self)
            .with_context(|| format!("seed {}, step {}, `{name}`", self.seed, self.steps))
    }

    fn run(&mut self, steps: u64) -> Result<()> {
        (0..steps).try_for_each(|_| self.step())?;
        let mut check = || {
            while !self.snapshots.is_empty() {
                self.collect()?;
            }
            self.buffers.iter().try_for_each(|(buffer, twin)| compare(&buffer.read()?, twin))?;
            self.images.iter().try_for_each(|(image, twin)| compare(&image.read()?, twin))?;
            compare(self.pinned.0.as_slice()?, &self.pinned.1)
        };
        check().with_context(|| format!("seed {}, after step {}", self.seed, self.steps))
    }

    fn words(&mut self, len: usize) -> Vec<u32> {
        let mut words = vec![0; len];
        self.rng.fill(bytemuck::cast_slice_mut(&mut words));
        words
    }

    /// A length for a new buffer. Many are equal, so that memory is reused.
    fn length(&mut self) -> usize {
        match self.rng.u32(..200) {
            0 => LONG + self.rng.usize(..3),
            1..100 => SHORTEST << self.rng.u32(..3),
            _ => self.rng.usize(SHORTEST..2000),
        }
    }

    /// A range of `len` elements in a buffer, as often aligned as not.
    fn range(&mut self, buffer: usize, len: usize) -> Range<usize> {
        let start = self.rng.usize(..=self.buffers[buffer].1.len() - len);
        let start = if self.rng.bool() { start / 64 * 64 } else { start };
        start..start + len
    }

    /// A buffer, and all of it or a part that may be empty.
    fn slice(&mut self) -> (usize, Range<usize>) {
        let index = self.rng.usize(..BUFFERS);
        let len = self.buffers[index].1.len();
        let len = if self.rng.bool() { len } else { self.rng.usize(..len) };
        (index, self.range(index, len))
    }

    fn slice_of(&mut self, len: usize) -> (usize, Range<usize>) {
        let index = self.rng.usize(..BUFFERS);
        (index, self.range(index, len))
    }

    /// Two buffers, with a range of one length in each.
    fn two_slices(&mut self) -> ([usize; 2], [Range<usize>; 2]) {
        let (first, range) = self.slice();
        let second = (first + self.rng.usize(1..BUFFERS)) % BUFFERS;
        let len = range.len().min(self.buffers[second].1.len());
        ([first, second], [range.start..range.start + len, self.range(second, len)])
    }

    /// Drops a buffer, whatever is pending on it, for a new one. One that is too short is only read.
    fn keep(&mut self, buffer: Buffer<u32>, twin: Vec<u32>) -> Result<()> {
        if twin.len() < SHORTEST {
            return self.expect(buffer.read_later()?, twin);
        }
        self.buffers[self.rng.usize(..BUFFERS)] = (buffer, twin);
        Ok(())
    }

    fn expect(&mut self, snapshot: Readback<u32>, twin: Vec<u32>) -> Result<()> {
        self.snapshots.push_back((snapshot, twin));
        if self.snapshots.len() > 16 { self.collect() } else { Ok(()) }
    }

    fn swap(&mut self) -> Result<()> {
        let mut exchange = self.world.exchange.lock().unwrap_or_else(PoisonError::into_inner);
        let (buffer, twin) = &mut self.buffers[self.rng.usize(..BUFFERS)];
        let (other, its_twin) = match exchange.pop_front() {
            Some(other) => other,
            None => (buffer.try_clone()?.with_label("exchanged"), twin.clone()),
        };
        exchange.push_back((std::mem::replace(buffer, other), std::mem::replace(twin, its_twin)));
        Ok(())
    }
}

fn compare(got: &[u32], expected: &[u32]) -> Result<()> {
    if got != expected {
        let at = got.iter().zip(expected).position(|(got, expected)| got != expected);
        ensure!(at.is_some(), "a wrong result: {} elements for {}", got.len(), expected.len());
        let at = at.unwrap_or_default();
        anyhow::bail!("a wrong result: element {at} is {:#x}, not {:#x}", got[at], expected[at]);
    }
    Ok(())
}
