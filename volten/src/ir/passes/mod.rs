//! The plan compiler: a series of pure passes from a graph to a script. Each takes time in
//! proportion to the number of operations, or nearly.
//!
//! A run may take as much memory as the builder's calls would on a `Gpu`, and an allowance. Fusion may spend
//! half of that, and the levels up to three quarters, which leaves the rest for gaps in the layout.

mod constants;
mod fuse;
mod levels;
mod memory;
mod prune;
mod sequences;
mod share;
mod transfers;

use std::ops::Range;

use volten_compiler::ADDRESS_ALIGNMENT;
use volten_compiler::interface::Probes;

#[cfg(feature = "rust")]
pub(crate) use self::fuse::with_epilogue;
pub(crate) use self::share::TABLE_BYTES;
use super::graph::{Form, Graph, Kind, Loop};
use super::hazard::{History, Tracker};
use super::operation::Operation;
use super::region::{COPY_ALIGNMENT, Region, View};
use super::script::{Level, Place, Script, Step, Stretch};
use crate::device::{DeviceInfo, Limits};

/// The allowance is a quarter of the eager calls' peak, or this if it is larger, but at most an
/// eighth of the budget.
const ALLOWANCE_BYTES: u64 = 32 << 20;

/// The `Gpu` that a plan is compiled for.
#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    pub device: &'a DeviceInfo,
    pub probes: Probes,
    /// The most bytes that its buffers may take.
    pub budget: u64,
}

pub(crate) fn compile(mut graph: Graph, outputs: Vec<Form>, target: Target<'_>) -> Script {
    let limits = &target.device.limits;
    let pruned = prune::prune(&mut graph);
    constants::use_in_place(&mut graph);
    let eager = memory::eager_peak(&graph);
    let allowance = ALLOWANCE_BYTES.max(eager / 4).min(target.budget / 8);
    let limit = |quarters| eager.saturating_add(allowance / 4 * quarters);
    let loops_by_step = graph.loops.clone();
    let fates = fuse::fuse(&mut graph, target, limit(2));
    transfers::use_kernels(&mut graph, target.device);
    let schedule = levels::schedule(&graph, limit(3));

    let lives = memory::lifetimes(&graph, &schedule);
    let costs = |is_kind: fn(&Kind) -> bool| {
        let slots = graph.slots.iter().zip(&lives);
        slots
            .filter(move |(it, life)| life.is_some() && is_kind(&it.kind))
            .map(|(it, _)| memory::cost(it))
    };
    let output_bytes = costs(|it| matches!(it, Kind::Output(_))).fold(0, u64::saturating_add);
    let room = limit(4).saturating_sub(output_bytes);
    let small = costs(|it| *it == Kind::Temporary).max().unwrap_or(0) / 64;
    let lay_out = |small| share::lay_out(&graph, &lives, small, limits.max_buffer_bytes);
    let layout =
        Some(lay_out(small)).filter(|it| it.temporary_bytes <= room).unwrap_or_else(|| lay_out(0));
    let spare_bytes = room.checked_sub(layout.temporary_bytes);
    let temporary_bytes = match spare_bytes {
        Some(_) => layout.temporary_bytes,
        None => memory::peak(&graph, &schedule).saturating_sub(output_bytes),
    };
    let first_output = graph.slots.iter().filter(|it| matches!(it.kind, Kind::Input(_))).count();
    let first_block = graph.slots.iter().filter_map(|it| it.kind.port()).count();
    for (slot, place) in graph.slots.iter_mut().zip(&layout.places) {
        // An unused constant is freed.
        if place.is_none() {
            slot.kind = Kind::Temporary;
        }
    }

    for Loop { positions, gate, .. } in &graph.loops {
        let gate = gate.map(|it| View::of_words(Region::whole(it, 4), 0, 1));
        let gated = graph.operations[positions.start..positions.end - 1].iter_mut();
        gated.filter_map(Operation::call_mut).for_each(|call| call.gate = gate);
    }

    let count = schedule.iter().max().map_or(0, |last| last + 1);
    let mut levels = Vec::from_iter((0..count).map(|_| Level::default()));
    let mut sizes = vec![0; levels.len()];
    schedule.iter().for_each(|&level| sizes[level] += 1);
    levels.iter_mut().zip(sizes).for_each(|(level, size)| level.operations.reserve_exact(size));
    let loops =
        loops_by_step.into_iter().zip(graph.loops.iter().map(|it| memory::times_of(it, &schedule)));
    let stretches = stretches(loops, levels.len(), fates.len());
    let add = |(operation, level): (_, usize)| {
        levels[level].operations.push(operation);
        (level, levels[level].operations.len() - 1)
    };
    let positions: Vec<_> = graph.operations.into_iter().zip(schedule).map(add).collect();
    sequences::find(&mut levels, &stretches, target);
    let step = |fuse::Fate { position, unfused, obstacle }| Step {
        done_at: positions[position],
        unfused,
        obstacle,
    };
    let mut script = Script {
        levels,
        steps: fates.into_iter().map(step).collect(),
        stretches,
        slots: graph.slots,
        places: layout.places,
        labels: graph.labels,
        memory: layout.memory,
        first_output,
        first_block,
        outputs,
        temporary_bytes,
        spare_bytes,
        pruned,
    };
    script.add_barriers();
    script.sum_up(limits);
    script
}

/// Divides all the levels and steps into stretches: the loops, each with its levels, and what lies
/// between them.
fn stretches(
    loops: impl Iterator<Item = (Loop, Range<usize>)>,
    levels: usize,
    steps: usize,
) -> Vec<Stretch> {
    let (mut all, mut done) = (Vec::new(), (0, 0));
    let once = |from: (usize, usize), to: (usize, usize)| {
        let (levels, steps) = (from.0..to.0, from.1..to.1);
        (from != to).then_some(Stretch { levels, steps, times: 1, first_slot: 0, gate: None })
    };
    for (Loop { positions: steps, times, first_slot, gate }, levels) in loops {
        let (start, end) = ((levels.start, steps.start), (levels.end, steps.end));
        all.extend(once(std::mem::replace(&mut done, end), start));
        all.push(Stretch { levels, steps, times, first_slot, gate });
    }
    all.extend(once(done, (levels, steps)));
    all
}

impl Script {
    /// Gives each level the narrowest barrier that it needs, now that memory is shared.
    fn add_barriers(&mut self) {
        let (mut tracker, mut uses) = (Tracker::default(), Vec::new());
        let mut histories = vec![History::default(); self.memory.len()];
        // Going through a loop twice finds the barriers that its levels need after an earlier iteration.
        let groups = |stretch: &Stretch| {
            let lens = Level::groups(&self.levels[stretch.levels.clone()]).map(<[_]>::len);
            let once = lens.scan(stretch.levels.start, |end, len| {
                Some(std::mem::replace(end, *end + len)..*end)
            });
            std::iter::repeat_n(once, stretch.times.min(2)).flatten()
        };
        for Range { start: index, end } in Vec::from_iter(self.stretches.iter().flat_map(groups)) {
            for operation in self.levels[index..end].iter().flat_map(|it| &it.operations) {
                operation.uses(|region, what| {
                    let Place { memory, offset } = self.place(region.memory);
                    let range = Region { offset: offset + region.offset, ..region }.range();
                    uses.extend(what.map(|what| (memory, range, what)));
                });
            }
            let mut barrier = self.levels[index].barrier;
            uses.iter().for_each(|(memory, range, what)| {
                tracker.check(&histories[*memory], range.clone(), *what, &mut barrier)
            });
            tracker.pass(barrier);
            uses.drain(..).for_each(|(memory, range, what)| {
                tracker.stamp(&mut histories[memory], range, what)
            });
            self.levels[index].barrier = barrier;
        }
    }

    /// Works out what a run does to each of the caller's buffers, and to the job's own.
    fn sum_up(&mut self, limits: &Limits) {
        let mut memory = std::mem::take(&mut self.memory);
        let has_images = self.slots.iter().any(|slot| slot.desc.image().is_some());
        let alignment = limits.storage_alignment.max(if has_images { COPY_ALIGNMENT } else { 1 });
        memory.iter_mut().for_each(|port| port.alignment = alignment);
        for (id, label) in &self.labels {
            if let Some(port) = self.slots[id.index()].kind.port() {
                memory[port].label = Some(label.clone());
            }
        }
        for operation in self.operations() {
            operation.uses(|region, what| {
                what.into_iter()
                    .for_each(|it| memory[self.place(region.memory).memory].footprint.add(it))
            });
            let Operation::Dispatch { call, .. } = operation else { continue };
            let uniforms = call.uniforms.iter().map(|(_, view)| (view, limits.uniform_alignment));
            let buffers = call.buffers.iter().flatten().filter(|_| call.addressed != 0);
            for (view, alignment) in uniforms.chain(buffers.map(|it| (it, ADDRESS_ALIGNMENT))) {
                let port = &mut memory[self.place(view.region.memory).memory];
                port.alignment = port.alignment.max(alignment);
            }
        }
        self.memory = memory;
    }
}

#[cfg(all(test, feature = "wgsl"))]
mod tests;
