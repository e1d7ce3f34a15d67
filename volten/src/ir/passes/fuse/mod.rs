//! Fusion: value kernels that feed each other element by element, or share an input, become one dispatch, and a short
//! chain of them moves into the loads or the stores of a kernel that has a hook for it.

mod epilogue;
mod flow;
mod group;
mod join;
mod loads;
mod room;
mod stores;

use std::collections::BTreeMap;

#[cfg(feature = "rust")]
pub(crate) use self::epilogue::with_epilogue;
use self::flow::Flow;
use self::room::Room;
use super::Target;
use crate::ir::graph::Graph;
use crate::ir::operation::Operation;
use crate::ir::script::Obstacle;

/// What has become of an operation.
pub(super) struct Fate {
    /// The position of the operation that now does its work.
    pub position: usize,
    /// The original operation, if another now does its work.
    pub unfused: Option<Operation<'static>>,
    pub obstacle: Option<Obstacle>,
}

/// Fuses as much as it can while at most `limit` bytes are alive, and returns the fate of each operation.
pub(super) fn fuse(graph: &mut Graph, target: Target<'_>, limit: u64) -> Vec<Fate> {
    let (flow, mut room) = (Flow::of(graph), Room::of(graph, limit));
    let group::Grouping { groups, mut is_hidden, mut obstacles, is_hooked } =
        group::group(&flow, &mut room, target);
    let ascending = |mut group: group::Group| {
        group.positions.reverse();
        (group.positions[group.positions.len() - 1], group.positions)
    };
    let mut maps = BTreeMap::new();
    maps.extend(groups.into_iter().map(ascending));
    // For each operation, where its group runs.
    let mut ends = Vec::from_iter(0..graph.operations.len());
    maps.iter().for_each(|(&last, all)| all.iter().for_each(|&it| ends[it] = last));

    // Each fused operation with the positions that it replaces. It takes the last of them.
    let mut fused = Vec::new();
    for position in 0..graph.operations.len() {
        let found = loads::find(
            &flow,
            (&maps, &is_hooked),
            position,
            (&mut room, &mut obstacles),
            target.probes,
        );
        for &(_, producer) in found.iter().flat_map(|(_, host)| &host.hooks) {
            is_hidden[producer] = true;
        }
        let found = found
            .or_else(|| stores::find(&flow, (&maps, &ends), position, &mut room, target.probes));
        let found = found.or_else(|| {
            let found = epilogue::find(&flow, (&maps, &ends), position, &mut room, target.probes)?;
            found.inspect_err(|&it| obstacles[position] = Some(it)).ok()
        });
        let Some((mut positions, host)) = found else { continue };
        if let Some(operation) = join::join(&flow, (&positions, &is_hidden), Some(&host), target) {
            positions.insert(positions.partition_point(|&it| it < position), position);
            for &moved in &positions {
                maps.remove(&moved);
                ends[moved] = positions[positions.len() - 1];
            }
            fused.push((positions, operation));
        } else {
            host.hooks.iter().for_each(|&(_, producer)| {
                (is_hidden[producer], obstacles[producer]) = (false, Some(Obstacle::Limit))
            });
        }
    }
    for positions in maps.into_values().filter(|positions| positions.len() > 1) {
        match join::join(&flow, (&positions, &is_hidden), None, target) {
            Some(operation) => fused.push((positions, operation)),
            None => {
                positions.iter().rev().skip(1).for_each(|&it| obstacles[it] = Some(Obstacle::Limit))
            }
        }
    }
    replace(graph, fused, obstacles)
}

fn replace(
    graph: &mut Graph,
    fused: Vec<(Vec<usize>, Operation<'static>)>,
    obstacles: Vec<Option<Obstacle>>,
) -> Vec<Fate> {
    let fate = |(position, obstacle)| Fate { position, unfused: None, obstacle };
    let mut fates: Vec<_> = obstacles.into_iter().enumerate().map(fate).collect();
    let mut operations: Vec<_> = graph.operations.drain(..).map(Some).collect();
    for (positions, operation) in fused {
        let last = positions[positions.len() - 1];
        for position in positions {
            (fates[position].position, fates[position].unfused) =
                (last, operations[position].take());
        }
        operations[last] = Some(operation);
    }
    let new_positions = graph.replace(operations.into_iter());
    fates.iter_mut().for_each(|fate| fate.position = new_positions[fate.position]);
    fates
}
