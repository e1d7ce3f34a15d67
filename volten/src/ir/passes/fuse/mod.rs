//! Fusion: value kernels that feed each other element by element become one dispatch, and a short
//! chain of them moves into the loads of a kernel that has a hook for it.

mod flow;
mod group;
mod join;
mod loads;

use std::collections::BTreeMap;

use volten_compiler::interface::Probes;

use self::flow::Flow;
use crate::device::DeviceInfo;
use crate::ir::graph::Graph;

/// Returns the number of kernels in each dispatch that it made.
pub(super) fn fuse(graph: &mut Graph, device: &DeviceInfo, probes: Probes) -> Vec<usize> {
    let flow = Flow::of(graph);
    let ascending = |mut group: group::Group| {
        group.positions.reverse();
        (group.positions[group.positions.len() - 1], group.positions)
    };
    let mut maps = BTreeMap::new();
    maps.extend(group::group(&flow, &device.limits).into_iter().map(ascending));

    // Each with the positions that it replaces, of which it takes the last.
    let mut fused = Vec::new();
    for position in 0..graph.operations.len() {
        let Some((mut positions, consumer)) = loads::find(&flow, &maps, position, probes) else {
            continue;
        };
        if let Some(operation) = join::join(&flow, &positions, Some(&consumer), device) {
            positions.iter().for_each(|position| drop(maps.remove(position)));
            positions.push(position);
            fused.push((positions, operation));
        }
    }
    for positions in maps.into_values().filter(|positions| positions.len() > 1) {
        fused.extend(join::join(&flow, &positions, None, device).map(|it| (positions, it)));
    }

    let sizes = fused.iter().map(|(positions, _)| positions.len()).collect();
    let mut is_kept = vec![true; graph.operations.len()];
    for (positions, operation) in fused {
        let Some((&last, earlier)) = positions.split_last() else { continue };
        earlier.iter().for_each(|&position| is_kept[position] = false);
        graph.operations[last] = operation;
    }
    let mut verdicts = is_kept.into_iter();
    graph.operations.retain(|_| verdicts.next() == Some(true));
    sizes
}
