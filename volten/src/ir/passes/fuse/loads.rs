//! Finds the maps that can move into the loads of the kernel that reads their results.

use std::collections::BTreeMap;

use volten_compiler::Hook;
use volten_compiler::interface::{Grid, Probes, Role};
use volten_types::sort::sort_by;

use super::flow::{Flow, Node};
use crate::ir::call::Call;
use crate::ir::operation::Operation;
use crate::kernel::Kernel;

/// The most operations for one element. A kernel such as a reduction gives each thread many
/// elements, so longer work is done sooner by a map, which has a thread for each.
const MAX_WORK: usize = 64;

/// A dispatch whose hooks are filled, each by the operation at a position.
pub(super) struct Consumer<'a> {
    pub kernel: &'a Kernel,
    pub call: &'a Call,
    pub hooks: Vec<(Hook, usize)>,
}

/// The positions, ascending, of the nodes that can move into the operation at `position`. `maps`
/// holds those of each group, by the last.
pub(super) fn find<'a>(
    flow: &Flow<'a>,
    maps: &BTreeMap<usize, Vec<usize>>,
    position: usize,
    probes: Probes,
) -> Option<(Vec<usize>, Consumer<'a>)> {
    let Operation::Dispatch { kernel, call } = &flow.graph.operations[position] else {
        return None;
    };
    // Logs and checks tell of each kernel's own threads, which a linked one no longer has.
    let is_probed = |kernel: &Kernel| kernel.probes().and(probes).any();
    if kernel.hooks().is_empty() || flow.nodes[position].is_some() || is_probed(kernel) {
        return None;
    }

    let (mut positions, mut hooks) = (Vec::<usize>::new(), Vec::new());
    for &hook in kernel.hooks() {
        let Some(producer) = producer(flow, position, kernel, call, hook) else { continue };
        if !positions.contains(&producer) {
            let Some(map) = maps.get(&producer) else { continue };
            let nodes = || positions.iter().chain(map).filter_map(|&at| flow.nodes[at]);
            let threads = nodes().next().map(|first| first.call.launch.threads);
            let can_move = |node: Node<'_>| {
                Some(node.call.launch.threads) == threads && !is_probed(node.kernel)
            };
            let is_disturbed = |node| flow.is_disturbed(&node, producer + 1..=position);
            let work = nodes().try_fold(0usize, |sum, node| sum.checked_add(work(node)?));
            if !nodes().all(can_move)
                || map.iter().filter_map(|&at| flow.nodes[at]).any(is_disturbed)
                || work.is_none_or(|work| work > MAX_WORK)
            {
                continue;
            }
            positions.extend(map);
        }
        hooks.push((hook, producer));
    }
    sort_by(&mut positions, Ord::cmp);
    (!hooks.is_empty()).then_some((positions, Consumer { kernel, call, hooks }))
}

/// The position of the node whose result `hook` loads, if only this dispatch's hooks read that.
fn producer(
    flow: &Flow<'_>,
    position: usize,
    kernel: &Kernel,
    call: &Call,
    hook: Hook,
) -> Option<usize> {
    let users = &flow.users[call.buffers[hook.buffer()]?.region.memory.index()];
    let producer = *users.writers.last().filter(|&&writer| writer < position)?;
    let node = flow.nodes[producer]?;
    let (result, ty) = (node.sole_result(flow.graph)?.region, node.result_type()?);
    let loads_it = |hook: &Hook| {
        call.buffers[hook.buffer()].is_some_and(|view| view.region == result) && hook.accepts(ty)
    };
    // A kernel could see the padding that completes a last word.
    let is_private = result.bytes.is_multiple_of(4)
        && users.readers.len() == kernel.hooks().iter().filter(|hook| loads_it(hook)).count();
    (loads_it(&hook) && is_private).then_some(producer)
}

/// About how many operations a node takes, if it has no loop, and a narrow element for each thread.
fn work(node: Node<'_>) -> Option<usize> {
    let threads = node.call.launch.shape().count();
    let is_light = matches!(node.kernel.interface().grid, Grid::Linear { batch: 2.., .. })
        && node.inputs().all(|(view, role)| role == Role::Whole || view.shape.count() >= threads);
    is_light.then(|| node.kernel.function().ok()?.work())?
}
