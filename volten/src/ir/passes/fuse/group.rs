//! Finds the value kernels that feed each other element by element.
//!
//! Going backwards, a kernel joins the group of its readers if they are all in one. The group runs
//! where its last kernel stood, so nothing in between may write what a joining kernel reads.

use volten_compiler::interface::{Access, Role};

use super::flow::{Flow, MAX_SET, Users};
use crate::device::Limits;
use crate::ir::region::View;

/// The most kernels in one dispatch. Beyond it the saving is slight, and compiling grows slow.
const MAX_NODES: usize = 32;

/// Room for the members that volten supplies, beyond those of the nodes.
const SUPPLIED: usize = 4;

/// Dispatches that will be one.
#[derive(Default)]
pub(super) struct Group {
    /// Their positions, last first.
    pub positions: Vec<usize>,
    /// The buffers that it binds, each with the role that it has there.
    bound: Vec<(View, Role)>,
    redirects: usize,
    members: usize,
}

/// The groups, last first.
pub(super) fn group(flow: &Flow<'_>, limits: &Limits) -> Vec<Group> {
    let Flow { graph, nodes, users } = flow;
    // One binding is kept for push constants that do not fit the device.
    let max_bindings = MAX_SET.min(limits.max_storage_buffers as usize) - 1;
    let (mut groups, mut group_of) = (Vec::<Group>::new(), vec![None::<usize>; nodes.len()]);

    for (position, node) in nodes.iter().enumerate().rev() {
        let Some(node) = node else { continue };
        let joinable = || {
            let result = node.sole_result(graph)?;
            let Users { writers, readers } = &users[result.region.memory.index()];
            let index = group_of[*readers.first()?]?;
            let group = &groups[index];
            let takes_each = |&reader: &usize| {
                group_of[reader] == Some(index)
                    && nodes[reader].is_some_and(|reader| reader.takes_each_of(node, result))
            };
            // A result of odd length has its padding filled first, which then only goes unread.
            let is_last_write = writers.last() == Some(&position);
            let is_disturbed = flow.is_disturbed(node, position + 1..=group.positions[0]);
            let added = node.inputs().filter(|input| !group.bound.contains(input)).count();
            let bindings =
                group.bound.len() - 1 + added + group.redirects + node.call.redirects.len();
            let fits = group.positions.len() < MAX_NODES
                && bindings <= max_bindings
                && group.members + node.members() + SUPPLIED <= MAX_SET;
            (is_last_write && readers.iter().all(takes_each) && !is_disturbed && fits)
                .then_some((index, result))
        };
        let index = match joinable() {
            Some((index, result)) => {
                groups[index].bound.retain(|(view, _)| *view != result);
                index
            }
            None => {
                groups.push(Group {
                    bound: node
                        .views()
                        .filter(|(_, _, access)| *access == Access::Write)
                        .map(|(view, role, _)| (view, role))
                        .collect(),
                    ..Group::default()
                });
                groups.len() - 1
            }
        };
        let group = &mut groups[index];
        group.positions.push(position);
        for input in node.inputs() {
            if !group.bound.contains(&input) {
                group.bound.push(input);
            }
        }
        group.redirects += node.call.redirects.len();
        group.members += node.members();
        group_of[position] = Some(index);
    }
    groups
}
