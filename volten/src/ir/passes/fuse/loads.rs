//! Finds the maps that can move into the loads of the kernel that reads their results.

use std::collections::BTreeMap;

use volten_compiler::Hook;
use volten_compiler::interface::{Probes, Role};
use volten_types::sort::sort_by;

use super::flow::{Flow, Node, is_probed};
use super::join::Host;
use super::room::Room;
use crate::ir::call::Call;
use crate::ir::operation::Operation;
use crate::ir::region::MemoryId;
use crate::ir::script::Obstacle;
use crate::kernel::Kernel;

/// The most operations for one element. A kernel such as a reduction gives each thread many
/// elements, so longer work is done sooner by a map, which has a thread for each.
const MAX_WORK: usize = 64;

/// The positions, ascending, of the nodes that can move into the operation at `position`. `maps` holds the
/// positions of each group, keyed by its last one. Only the groups of [`candidates`] are sure to store
/// nothing else.
pub(super) fn find<'a>(
    flow: &Flow<'a>,
    (maps, is_hooked): (&BTreeMap<usize, Vec<usize>>, &[bool]),
    position: usize,
    (room, obstacles): (&mut Room, &mut [Option<Obstacle>]),
    probes: Probes,
) -> Option<(Vec<usize>, Host<'a>)> {
    let Operation::Dispatch { kernel, call } = &flow.graph.operations[position] else {
        return None;
    };
    if flow.nodes[position].is_some() || call.stays_apart {
        return None;
    }
    let (mut positions, mut hooks) = (Vec::<usize>::new(), Vec::new());
    for hook in kernel.load_hooks() {
        let Some((producer, result)) = producer(flow, position, kernel, call, hook) else {
            continue;
        };
        if !positions.contains(&producer) {
            let Some(map) = maps.get(&producer).filter(|_| is_hooked[producer]) else {
                let is_taken = !maps.contains_key(&producer) && is_hooked[producer];
                obstacles[producer] =
                    Some(if is_taken { Obstacle::Writer } else { Obstacle::Heavy });
                continue;
            };
            let nodes = || positions.iter().chain(map).filter_map(|&at| flow.nodes[at]);
            let threads = nodes().next().map(|first| first.call.launch.threads);
            let is_disturbed = |node| flow.is_disturbed(&node, producer, position);
            let work = nodes().try_fold(0usize, |sum, node| sum.checked_add(work(node)?));
            obstacles[producer] =
                if is_probed(nodes().map(|it| it.kernel).chain([&**kernel]), probes) {
                    Some(Obstacle::Probed)
                } else if nodes().any(|it| Some(it.call.launch.threads) != threads) {
                    Some(Obstacle::Gathered)
                } else if map.iter().filter_map(|&at| flow.nodes[at]).any(is_disturbed) {
                    Some(Obstacle::Disturbed)
                } else if flow.is_parted(producer, position) {
                    Some(Obstacle::Loop)
                } else if work.is_none_or(|work| work > MAX_WORK) {
                    Some(Obstacle::Heavy)
                } else {
                    (!room.delay(flow, map, Some(result), position)).then_some(Obstacle::Memory)
                };
            if obstacles[producer].is_some() {
                continue;
            }
            positions.extend(map);
        }
        hooks.push((hook, producer));
    }
    sort_by(&mut positions, Ord::cmp);
    (!hooks.is_empty()).then_some((positions, Host { kernel, call, hooks }))
}

/// For each operation, whether it is a light node whose result only the hooks of one dispatch read.
pub(super) fn candidates(flow: &Flow<'_>) -> Vec<bool> {
    let mut found = vec![false; flow.nodes.len()];
    for (position, operation) in flow.graph.operations.iter().enumerate() {
        let Operation::Dispatch { kernel, call } = operation else { continue };
        for (at, _) in
            kernel.load_hooks().filter_map(|it| producer(flow, position, kernel, call, it))
        {
            found[at] = flow.nodes[at].and_then(work).is_some_and(|work| work <= MAX_WORK);
        }
    }
    found
}

/// The position and the result of the node that `hook` loads from, if only this dispatch's hooks read that.
fn producer(
    flow: &Flow<'_>,
    position: usize,
    kernel: &Kernel,
    call: &Call,
    hook: Hook,
) -> Option<(usize, MemoryId)> {
    let users = &flow.users[call.buffers[hook.buffer()]?.region.memory.index()];
    let producer = users.final_write().filter(|&writer| writer < position)?;
    let node = flow.nodes[producer]?;
    let (result, ty) = (node.sole_result(flow.graph)?.region, node.result_type()?);
    let loads_it = |hook: &Hook| {
        call.buffers[hook.buffer()].is_some_and(|view| view.region == result) && hook.accepts(ty)
    };
    // A kernel could see the padding that completes a last word.
    let is_private = result.bytes.is_multiple_of(4)
        && users.readers.len() == kernel.load_hooks().filter(loads_it).count();
    (loads_it(&hook) && is_private).then_some((producer, result.memory))
}

/// About how many operations a node takes, if it has no loop, and a narrow element for each thread.
pub(super) fn work(node: Node<'_>) -> Option<usize> {
    let threads = node.call.launch.shape().count();
    let is_light = node.kernel.interface().grid.is_batched()
        && node.inputs().all(|(view, role)| role == Role::Whole || view.shape.count() >= threads);
    is_light.then(|| node.kernel.function().ok()?.work())?
}
