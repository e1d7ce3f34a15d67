//! Finds the runs of levels that one workgroup gets through sooner than the whole device would, which needs
//! a pipeline barrier between them.

use std::borrow::Cow;

use volten_compiler::sequence::{Part, Traits};
use volten_types::Feature;

use super::Target;
use crate::device::{DeviceInfo, DeviceKind};
use crate::ir::call::Call;
use crate::ir::launch::{Groups, Launch};
use crate::ir::operation::{HeldCall, Operation, WORK_PER_WEIGHT};
use crate::ir::script::{Level, Stretch};
use crate::ir::sequence::Sequence;
use crate::kernel::Kernel;
use crate::kernel::link::link_sequence;

const NEEDED: [Feature; 3] = [Feature::DeviceAddress, Feature::Int64, Feature::MemoryModel];

/// Fewer levels in a whole run of the plan are not worth one more pipeline.
const LEAST_LEVELS: usize = 8;
/// More kernels would be slow to compile, and more steps could outlast a watchdog.
const MAX_PARTS: usize = 16;
const MAX_STEPS: usize = 1024;

/// The invocations of a sequence, unless a kernel's threads work together.
const INVOCATIONS: u32 = 1024;

/// In a round each invocation runs one thread. These are the costs, in rounds, of starting a step and of
/// a pipeline barrier.
const STEP_ROUNDS: u64 = 2;
const BARRIER_ROUNDS: u64 = 10;
/// The most instructions, over all its threads, that a step of several workgroups may bring to one core.
const MAX_INSTRUCTIONS: u64 = 1 << 22;

/// Mesa 22.3's software device stops an invocation after 65,535 iterations of all its loops. This many
/// are left for the parts' own loops, which cannot have more iterations than their stated work.
const SOFTWARE_ITERATIONS: u64 = 1 << 15;

/// A dispatch that can be part of a sequence.
#[derive(Clone, Copy)]
struct Step<'a> {
    kernel: &'a Kernel,
    call: &'a Call,
    traits: Traits,
    threads: u64,
}

/// The levels that a sequence has so far.
#[derive(Clone, Default)]
struct Run<'a> {
    levels: usize,
    steps: usize,
    /// The first step of each.
    parts: Vec<Step<'a>>,
    /// Set if a part needs exactly this many.
    invocations: Option<u32>,
    /// The fewest invocations with which each level is still quick.
    least_invocations: u64,
    work: u64,
    looping_work: u64,
}

pub(super) fn find(levels: &mut [Level], stretches: &[Stretch], target: Target<'_>) {
    if target.probes.any() || !NEEDED.iter().all(|&it| target.device.has(it)) {
        return;
    }
    for stretch in stretches {
        let mut first = stretch.levels.start;
        while first < stretch.levels.end {
            let (rest, mut run) = (&levels[first..stretch.levels.end], Run::default());
            _ = rest.iter().try_for_each(|level| run.with(level, target.device).map(|it| run = it));
            let (len, pays) = (
                run.levels,
                run.levels > 1 && run.levels.saturating_mul(stretch.times) >= LEAST_LEVELS,
            );
            levels[first].sequence = pays.then(|| run.link(&rest[..len], target.device)).flatten();
            first += len.max(1);
        }
    }
}

impl<'a> Step<'a> {
    fn of(operation: &'a Operation<'_>, device: &DeviceInfo) -> Option<Self> {
        let Operation::Dispatch { kernel, call } = operation else { return None };
        let Groups::Direct(groups) = call.launch.groups else { return None };
        let size: u64 = kernel.interface().workgroup_size.map(u64::from).iter().product();
        let threads = groups.into_iter().fold(size, |all, it| all.saturating_mul(it.into()));
        let mut buffers = call.buffers.iter().zip(&kernel.params().extents);
        let is_plain = threads <= BARRIER_ROUNDS * u64::from(INVOCATIONS)
            && call.is_direct()
            && !call.stays_apart
            && (call.empty, call.addressed, call.uniforms.len()) == (0, 0, 0)
            && buffers.all(|(view, it)| {
                view.is_none_or(|view| view.region.bytes >= it.fixed + it.stride)
            });
        let traits = is_plain.then(|| kernel.traits())??;
        // One workgroup loses no other cores, however long it takes.
        let is_quick = match threads == size {
            true => !traits.has_loops || call.work > 0 || device.kind != DeviceKind::Software,
            false => {
                !(traits.has_loops || traits.is_collective)
                    && threads * traits.instructions as u64 <= MAX_INSTRUCTIONS
            }
        };
        is_quick.then_some(Self { kernel, call, traits, threads })
    }

    fn part(self) -> Part<'a> {
        Part::new(self.kernel.program(), self.call.redirected())
    }

    fn is_like(&self, other: &Self) -> bool {
        (self.kernel.id(), self.call.redirected()) == (other.kernel.id(), other.call.redirected())
    }
}

impl<'a> Run<'a> {
    /// This run with one more level, if that is possible and worth it.
    fn with(&self, level: &'a Level, device: &DeviceInfo) -> Option<Self> {
        let rounds = BARRIER_ROUNDS
            .checked_sub(STEP_ROUNDS * level.operations.len() as u64)
            .filter(|&it| it > 0)?;
        let (mut run, mut threads, mut looping) = (self.clone(), 0, 0);
        for operation in &level.operations {
            let step = Step::of(operation, device)?;
            if run.parts.first().is_some_and(|first| first.call.gate != step.call.gate)
                || step.traits.is_collective
                    && *run.invocations.get_or_insert(step.threads as u32) != step.threads as u32
            {
                return None;
            }
            if !run.parts.iter().any(|it| it.is_like(&step)) {
                run.parts.push(step);
                run.least_invocations =
                    run.least_invocations.max(step.part().least_invocations().into());
            }
            if step.traits.has_loops {
                (looping, run.looping_work) =
                    (looping + 1, run.looping_work.saturating_add(step.call.work));
            }
            (threads, run.work) = (threads + step.threads, run.work.saturating_add(step.call.work));
        }
        (run.levels, run.steps) = (run.levels + 1, run.steps + level.operations.len());
        run.least_invocations = run.least_invocations.max(threads.div_ceil(rounds));
        // Loops of unknown length would have run side by side.
        let fits = looping <= 1
            && run.parts.len() <= MAX_PARTS
            && run.steps <= MAX_STEPS
            && run.least_invocations <= run.invocations(device).into()
            && run.work.max(run.steps as u64 * WORK_PER_WEIGHT)
                <= device.limits.max_submission_work
            && (device.kind != DeviceKind::Software || run.looping_work <= SOFTWARE_ITERATIONS);
        fits.then_some(run)
    }

    fn invocations(&self, DeviceInfo { limits, .. }: &DeviceInfo) -> u32 {
        let most = limits.max_workgroup_threads.min(limits.max_workgroup_size[0]);
        self.invocations.unwrap_or(INVOCATIONS).min(most)
    }

    fn link(&self, levels: &[Level], device: &DeviceInfo) -> Option<Box<Sequence>> {
        let parts = Vec::from_iter(self.parts.iter().map(|it| (it.kernel, it.call.redirected())));
        let invocations = self.invocations(device);
        let kernel = link_sequence(&parts, invocations);
        let kernel =
            kernel.inspect_err(|error| tracing::warn!("left dispatches apart: {error}")).ok()?;
        let (interface, limits) = (kernel.interface(), &device.limits);
        if interface.shared_bytes > limits.max_shared_bytes.into()
            || !interface.features.iter().all(|it| device.has(it))
        {
            return None;
        }
        let index = |operation| {
            let step = Step::of(operation, device)?;
            self.parts.iter().position(|it| it.is_like(&step)).map(|it| it as u8)
        };
        let parts =
            levels.iter().flat_map(|it| &it.operations).map(index).collect::<Option<Vec<_>>>()?;
        let (first, row_bytes) =
            (self.parts[0].call, self.parts.iter().map(|it| it.part().row_bytes()).max()?);
        let call = Call {
            data: bytemuck::cast_slice(&[0, 0, row_bytes, parts.len() as u32]).into(),
            launch: Launch {
                threads: [invocations, 1, 1],
                groups: Groups::Direct([1; 3]),
                batch: 1,
            },
            gate: first.gate,
            work: self.work,
            at: first.at,
            ..Call::default()
        };
        let dispatch =
            Operation::Dispatch { kernel: Cow::Owned(kernel), call: HeldCall::Owned(call.into()) };
        Some(
            Sequence { levels: self.levels, dispatch, parts, row_bytes: row_bytes as usize }.into(),
        )
    }
}
