//! Finds a group of maps that can run in the loads of a later kernel although it stores what it computes.
//!
//! That kernel must load every element, and only once if the maps change any in place.

use std::collections::BTreeMap;

use volten_compiler::interface::{Access, Probes, Role};
use volten_compiler::{Coverage, Hook};

use super::flow::{BARRIER_BYTES, Flow, Node, is_probed};
use super::join::Host;
use super::loads;
use super::room::Room;
use crate::ir::operation::Operation;

/// The most operations for one element, as in [`loads`]. A stencil fits.
const MAX_WORK: usize = 128;

/// The positions, ascending, of the nodes that can move into the operation at `position`. `maps` holds the
/// positions of each group, keyed by its last one, and `ends` says where each operation now runs.
pub(super) fn find<'a>(
    flow: &Flow<'a>,
    (maps, ends): (&BTreeMap<usize, Vec<usize>>, &[usize]),
    position: usize,
    room: &mut Room,
    probes: Probes,
) -> Option<(Vec<usize>, Host<'a>)> {
    let Operation::Dispatch { kernel, call } = &flow.graph.operations[position] else {
        return None;
    };
    if call.stays_apart || !call.is_direct() || !call.redirects.is_empty() {
        return None;
    }
    kernel.load_hooks().filter(|it| it.coverage() >= Coverage::All).find_map(|hook| {
        let loaded = call.buffers[hook.buffer()]?.region;
        let writers = &flow.users[loaded.memory.index()].writers;
        let &producer = writers[..writers.partition_point(|&it| it < position)].last()?;
        let (last, host) = (ends[producer], Host { kernel, call, hooks: vec![(hook, producer)] });
        let positions = maps.get(&last).filter(|_| last < position)?;
        let nodes = || positions.iter().filter_map(|&at| flow.nodes[at]);
        let work = nodes().try_fold(0usize, |sum, node| sum.checked_add(loads::work(node)?))?;
        // Operations that wait for what the maps store now wait for all that the kernel needs.
        let added = flow.levels()[position].saturating_sub(flow.levels()[last] + 1);
        let can_move = work <= MAX_WORK
            && added as u64 * BARRIER_BYTES <= loaded.bytes
            && !flow.is_parted(last, position)
            && fills(flow.nodes[producer]?, hook, &host)
            && !is_probed(nodes().map(|it| it.kernel).chain([&**kernel]), probes)
            && nodes().all(|node| suits(node, hook, &host))
            && positions.iter().all(|&at| can_wait(flow, ends, at, position));
        (can_move && room.delay(flow, positions, None, position)).then(|| (positions.clone(), host))
    })
}

/// Whether the node writes just what the hook loads.
fn fills(node: Node<'_>, hook: Hook, host: &Host<'_>) -> bool {
    let loaded = host.call.buffers[hook.buffer()].map(|it| it.region);
    let mut buffers = node.views().zip(&node.kernel.interface().buffers);
    buffers.any(|((view, _, access), storage)| {
        access == Access::Write
            && Some(view.region) == loaded
            && view.region.bytes.is_multiple_of(4)
            && hook.accepts(&storage.ty)
    })
}

/// Whether the node's writes can be made in the hook, unseen by the rest of the kernel that has the hook.
fn suits(node: Node<'_>, hook: Hook, host: &Host<'_>) -> bool {
    let can_write = node.views().all(|(view, role, access)| {
        access != Access::Write
            || view.shape == node.call.launch.shape()
                && (role == Role::Result || role == Role::Each && hook.coverage() == Coverage::Once)
    });
    let (loaded, mut conflicts) = (host.call.buffers[hook.buffer()].map(|it| it.region), 0);
    host.call.accesses(host.kernel, |region, access| {
        let mut own = node.bindings().filter(|it| it.writes || access == Access::Write);
        conflicts +=
            usize::from(Some(region) == loaded || own.any(|it| it.view.region.overlaps(region)));
    });
    can_write && conflicts == 1
}

/// Whether the node at `at` can run at `to`: nothing that conflicts with it would then come first.
fn can_wait(flow: &Flow<'_>, ends: &[usize], at: usize, to: usize) -> bool {
    let mut bindings = flow.nodes[at].into_iter().flat_map(|node| node.bindings());
    bindings.all(|own| flow.conflicts(&own, at, to - 1).all(|other| ends[other] == ends[at]))
}
