//! The plan compiler: a row of pure passes from a graph to a script. Each takes time in proportion
//! to the number of operations, or nearly.

mod constants;
mod fuse;
mod levels;
mod prune;
mod share;

use volten_compiler::ADDRESS_ALIGNMENT;
use volten_compiler::interface::Probes;

use super::graph::{Form, Graph, Kind};
use super::region::COPY_ALIGNMENT;
use super::script::{Place, Port, Script};
use crate::device::{DeviceInfo, Limits};
use crate::ir::hazard::{Barrier, History, Tracker};
use crate::ir::operation::Operation;
use crate::ir::script::{Footprint, Level};

/// `probes` are those of the `Gpu` that will run it.
pub(crate) fn compile(
    mut graph: Graph,
    outputs: Vec<Form>,
    device: &DeviceInfo,
    probes: Probes,
) -> Script {
    let limits = &device.limits;
    let pruned = prune::prune(&mut graph);
    constants::use_in_place(&mut graph);
    let fusions = fuse::fuse(&mut graph, device, probes);
    let schedule = levels::schedule(&graph);
    let (places, blocks) = share::place(&mut graph, &schedule);

    let count = graph.slots.iter().filter(|slot| matches!(slot.kind, Kind::Outside(_))).count();
    let has_images = graph.slots.iter().any(|slot| slot.desc.image().is_some());
    let alignment = limits.storage_alignment.max(if has_images { COPY_ALIGNMENT } else { 1 });
    let mut ports = vec![Port { label: None, footprint: Footprint::default(), alignment }; count];
    for (id, label) in &graph.labels {
        if let Place::Outside(index) = places[id.index()] {
            ports[index].label = Some(label.clone());
        }
    }
    let mut levels = vec![Level::default(); schedule.iter().max().map_or(0, |last| last + 1)];
    let mut sizes = vec![0; levels.len()];
    schedule.iter().for_each(|&level| sizes[level] += 1);
    levels.iter_mut().zip(sizes).for_each(|(level, size)| level.operations.reserve_exact(size));
    for (operation, level) in graph.operations.into_iter().zip(schedule) {
        levels[level].operations.push(operation);
    }
    let on_blocks = Footprint::default();
    let mut script = Script {
        levels,
        places,
        labels: graph.labels,
        blocks,
        on_blocks,
        ports,
        outputs,
        pruned,
        fusions,
    };
    script.add_barriers();
    script.sum_up(limits);
    script
}

impl Script {
    /// Gives each level the narrowest barrier that it needs, now that memory is shared.
    fn add_barriers(&mut self) {
        let mut tracker = Tracker::default();
        let mut histories = vec![History::default(); self.ports.len() + self.blocks.len()];
        let index = |slot: usize| match self.places[slot] {
            Place::Outside(index) => index,
            Place::Block(index) => self.ports.len() + index,
            Place::Nowhere => unreachable!("no operation uses such memory"),
        };
        let mut uses = Vec::new();
        for level in &mut self.levels {
            for operation in &level.operations {
                operation.uses(|region, what| {
                    uses.extend(
                        what.map(|what| (index(region.memory.index()), region.range(), what)),
                    )
                });
            }
            let mut barrier = Barrier::default();
            uses.iter().for_each(|(memory, range, what)| {
                tracker.check(&histories[*memory], range.clone(), *what, &mut barrier)
            });
            tracker.pass(barrier);
            uses.drain(..).for_each(|(memory, range, what)| {
                tracker.stamp(&mut histories[memory], range, what)
            });
            level.barrier = barrier;
        }
    }

    /// Works out what a run does to each of the caller's buffers, and to the job's own.
    fn sum_up(&mut self, limits: &Limits) {
        for operation in self.levels.iter().flat_map(|level| &level.operations) {
            operation.uses(|region, what| match (self.places[region.memory.index()], what) {
                (Place::Outside(index), Some(what)) => self.ports[index].footprint.add(what),
                (_, Some(what)) => self.on_blocks.add(what),
                (_, None) => {}
            });
            let Operation::Dispatch { call, .. } = operation else { continue };
            let uniforms = call.uniforms.iter().map(|(_, view)| (view, limits.uniform_alignment));
            let buffers = call.buffers.iter().flatten().filter(|_| call.addressed != 0);
            for (view, alignment) in uniforms.chain(buffers.map(|it| (it, ADDRESS_ALIGNMENT))) {
                if let Place::Outside(index) = self.places[view.region.memory.index()] {
                    self.ports[index].alignment = self.ports[index].alignment.max(alignment);
                }
            }
        }
    }
}

#[cfg(all(test, feature = "wgsl"))]
mod tests;
