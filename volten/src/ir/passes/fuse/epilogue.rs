//! Finds the maps that can run in place of the stores of the kernel whose result they read.

use std::collections::BTreeMap;

use volten_compiler::Hook;
use volten_compiler::interface::{Access, Probes, Role};

use super::super::Target;
use super::flow::{Flow, Node, is_probed};
use super::join::{Host, Member, join_calls};
use super::loads;
use super::room::Room;
use crate::ir::call::Call;
use crate::ir::operation::Operation;
use crate::ir::region::Region;
use crate::ir::script::Obstacle;
use crate::kernel::Kernel;

/// The most operations for one element. The code is copied for each that a thread stores.
const MAX_WORK: usize = 128;

/// The ascending positions of the nodes that can move into the operation at `position`, if that has a store
/// hook. It then runs at the position of the last of them. `maps` holds the positions of each group, keyed by
/// its last one, and `ends` says where each operation now runs.
pub(super) fn find<'a>(
    flow: &Flow<'a>,
    (maps, ends): (&BTreeMap<usize, Vec<usize>>, &[usize]),
    position: usize,
    room: &mut Room,
    probes: Probes,
) -> Option<Result<(Vec<usize>, Host<'a>), Obstacle>> {
    let Operation::Dispatch { kernel, call } = &flow.graph.operations[position] else {
        return None;
    };
    let hook = kernel.store_hook().filter(|_| call.is_direct() && !call.stays_apart)?;
    let stored = call.buffers[hook.buffer()]?.region;
    let users = &flow.users[stored.memory.index()];
    let (&reader, own) = (users.readers.first()?, Node { kernel, call });
    let Some((&last, positions)) = maps.get_key_value(&ends[reader]) else {
        return Some(Err(flow.unless_switched_off(reader, Obstacle::Reader)));
    };
    let nodes = || positions.iter().filter_map(|&at| flow.nodes[at]);
    let work = nodes().try_fold(0usize, |sum, node| sum.checked_add(loads::work(node)?));
    let is_private = flow.graph.is_temporary(stored.memory)
        && flow.graph.is_whole(stored)
        && users.final_write() == Some(position)
        && users.readers.iter().all(|&it| it > position && ends[it] == last);
    Some(Err(if !is_private {
        Obstacle::Shared
    } else if !nodes().all(|node| suits(node, hook, stored)) {
        Obstacle::Gathered
    } else if is_probed(nodes().map(|it| it.kernel).chain([own.kernel]), probes) {
        Obstacle::Probed
    } else if flow.is_disturbed(&own, position, last) {
        // The maps' own writes count too, since other workgroups still read the kernel's inputs.
        Obstacle::Disturbed
    } else if flow.is_parted(position, last) {
        Obstacle::Loop
    } else if work.is_none_or(|work| work > MAX_WORK) {
        Obstacle::Heavy
    } else if !room.delay(flow, &[position], Some(stored.memory), last) {
        Obstacle::Memory
    } else {
        return Some(Ok((positions.clone(), Host { kernel, call, hooks: vec![(hook, position)] })));
    }))
}

/// Whether the node has a thread for each element of `stored`, and each thread reads only that element of it
/// and writes only its own elements.
fn suits(node: Node<'_>, hook: Hook, stored: Region) -> bool {
    let shape = node.call.launch.shape();
    let mut buffers = node.views().zip(&node.kernel.interface().buffers);
    let is_plain = buffers.all(|((view, role, access), storage)| {
        let is_own = role != Role::Whole && view.shape == shape;
        match view.region.memory == stored.memory {
            true => is_own && view.region == stored && hook.accepts(&storage.ty),
            false => is_own || access != Access::Write,
        }
    });
    is_plain && node.call.redirects.iter().all(|it| it.1.region.memory != stored.memory)
}

/// One call that does what `first` does, with the value kernel `second` in place of its hooked stores. That
/// reads them by element. It returns `None` if they must run one after the other.
#[cfg_attr(not(feature = "rust"), expect(dead_code, reason = "only typed calls have one"))]
pub(crate) fn with_epilogue(
    (kernel, call): (&Kernel, &Call),
    second: (&Kernel, &Call),
    target: Target<'_>,
) -> Option<(Kernel, Call)> {
    let (hook, node) = (kernel.store_hook()?, Node { kernel: second.0, call: second.1 });
    // One thread runs it for many elements, and some software drivers limit a thread's iterations.
    let has_no_loop = || node.kernel.function().is_ok_and(|it| it.work().is_some());
    let can_link = node.kernel.can_be_linked()
        && (target.device.kind != crate::device::DeviceKind::Software || has_no_loop())
        && !node.call.has_images()
        && !is_probed([kernel, node.kernel].into_iter(), target.probes);
    let host = can_link.then(|| Host { kernel, call, hooks: vec![(hook, 0)] })?;
    // A long call is split, which takes a binding.
    join_calls(&[Member { node, at: 0, is_hidden: false }], Some(&host), target, true)
}
