//! Finds the value kernels that can be one dispatch, and are worth it.
//!
//! Going backwards, a kernel joins the group that next uses what it writes, or else one that reads the same
//! input. A group runs where its last kernel stood, so all that a joining kernel conflicts with on the way
//! there must be in the group, and touch the same element in each thread.

use volten_compiler::interface::{Access, Role};

use super::super::Target;
use super::flow::{BARRIER_BYTES, Flow, MAX_SET, Node, after};
use super::loads;
use super::room::Room;
use crate::ir::region::View;
use crate::ir::script::Obstacle;

/// The most kernels in one dispatch. Beyond it the saving is slight, and compiling grows slow.
const MAX_NODES: usize = 32;

/// The most bytes of scalars in one dispatch, for the same reason. Every device can bind so many.
const MAX_DATA_BYTES: u64 = 4096;

/// Room for the members that volten supplies, beyond those of the nodes.
const SUPPLIED: usize = 4;

/// One more pipeline must save moving so many bytes.
const PIPELINE_BYTES: u64 = 64 << 10;

/// Dispatches that will be one.
#[derive(Default)]
pub(super) struct Group {
    /// Their positions, last first.
    pub positions: Vec<usize>,
    /// The buffers and images that it binds, each with whether it is indexed.
    bound: Vec<(View, bool)>,
    /// At least its sampled images, its storage images and its samplers.
    handles: [usize; 3],
    redirects: usize,
    members: usize,
    /// At least the size of its scalars.
    data_bytes: u64,
    work: u64,
}

pub(super) struct Grouping {
    /// Last first.
    pub groups: Vec<Group>,
    /// For each operation: whether its result is never stored, and why it is in no group with a reader.
    pub is_hidden: Vec<bool>,
    pub obstacles: Vec<Option<Obstacle>>,
    /// Whether it ends a group that a hook may take.
    pub is_hooked: Vec<bool>,
}

struct Grouper<'a> {
    flow: &'a Flow<'a>,
    room: &'a mut Room,
    target: Target<'a>,
    groups: Vec<Group>,
    /// For each operation.
    group_of: Vec<Option<usize>>,
    /// Whether a hook may take it, with a group that stores nothing else.
    is_hooked: Vec<bool>,
}

pub(super) fn group<'a>(flow: &'a Flow<'a>, room: &'a mut Room, target: Target<'a>) -> Grouping {
    let count = flow.nodes.len();
    let (group_of, is_hooked) = (vec![None; count], loads::candidates(flow));
    let mut grouper = Grouper { flow, room, target, groups: Vec::new(), group_of, is_hooked };
    let (mut is_hidden, mut obstacles) = (vec![false; count], vec![None; count]);
    for (position, node) in flow.nodes.iter().enumerate().rev() {
        let Some(node) = node else {
            obstacles[position] = Some(flow.unless_switched_off(position, Obstacle::Writer));
            continue;
        };
        let (index, hidden) = match grouper.join_reader(position, node) {
            Ok((index, hidden)) => {
                obstacles[position] = hidden.is_none().then_some(Obstacle::Shared);
                (Some(index), hidden)
            }
            Err(obstacle) => {
                obstacles[position] = Some(obstacle);
                (grouper.join_sibling(position, node), None)
            }
        };
        let index = index.unwrap_or_else(|| {
            grouper.groups.push(Group::default());
            grouper.groups.len() - 1
        });
        grouper.groups[index].add(position, node, hidden);
        (grouper.group_of[position], is_hidden[position]) = (Some(index), hidden.is_some());
    }
    Grouping { groups: grouper.groups, is_hidden, obstacles, is_hooked: grouper.is_hooked }
}

impl Grouper<'_> {
    /// The group that next uses what the node writes, and its result if only that group sees it.
    fn join_reader(
        &mut self,
        position: usize,
        node: &Node<'_>,
    ) -> Result<(usize, Option<View>), Obstacle> {
        let written =
            || node.views().filter(|(.., access)| *access == Access::Write).map(|it| it.0);
        let users = |view: View| &self.flow.users[view.region.memory.index()];
        let next =
            written().flat_map(|view| users(view).lists().map(|it| after(it, position).first()));
        let &next = next.flatten().min().ok_or(Obstacle::Stored)?;
        let index = self.group_of[next]
            .ok_or_else(|| self.flow.unless_switched_off(next, Obstacle::Reader))?;
        // A result of odd length has its padding filled first, which then only goes unread.
        let hidden = node.own_result(self.flow.graph).filter(|&result| {
            users(result).final_write() == Some(position)
                && users(result).readers.iter().all(|&it| self.group_of[it] == Some(index))
        });
        let saved = written().map(|view| view.region.bytes).sum();
        self.join(position, node, index, hidden, saved).map(|()| (index, hidden))
    }

    /// A group that uses one of the node's inputs next. If that changes it, the two cannot overlap anyway.
    fn join_sibling(&mut self, position: usize, node: &Node<'_>) -> Option<usize> {
        node.inputs().filter(|(_, role)| *role == Role::Each).find_map(|(view, _)| {
            let [writer, reader] = self.flow.users[view.region.memory.index()]
                .lists()
                .map(|it| after(it, position).first());
            let &next = writer.into_iter().chain(reader).min()?;
            let pays = writer == Some(&next) || view.region.bytes >= PIPELINE_BYTES;
            let index = self.group_of[next]
                .filter(|&it| pays && self.groups[it].bound.contains(&(view, false)))?;
            self.join(position, node, index, None, view.region.bytes).ok().map(|()| index)
        })
    }

    /// Books the memory for the node to join a group, if it can and should. That saves reading so many bytes.
    fn join(
        &mut self,
        position: usize,
        node: &Node<'_>,
        index: usize,
        hidden: Option<View>,
        saved: u64,
    ) -> Result<(), Obstacle> {
        let group = &self.groups[index];
        let to = group.positions[0];
        self.check_order(position, node, index)?;
        let stores = node
            .views()
            .filter(|&(view, _, access)| access == Access::Write && Some(view) != hidden);
        let stores: Vec<_> =
            stores.map(|(view, ..)| &self.flow.users[view.region.memory.index()]).collect();
        if !stores.is_empty() {
            if self.is_hooked[to] || self.is_hooked[position] {
                return Err(Obstacle::Shared);
            }
            // Those who wait for either now wait for what both need.
            let levels = self.flow.levels();
            let (own, theirs) = (levels[position], levels[to]);
            let waiting =
                stores.iter().flat_map(|it| it.lists()).filter_map(|it| after(it, to).first());
            let first = waiting.map(|&it| levels[it]).min().unwrap_or(usize::MAX).max(own + 1);
            let added = (theirs + 1)
                .saturating_sub(first.saturating_add(group.positions.len()))
                .max(own.saturating_sub(theirs));
            if added as u64 * BARRIER_BYTES > saved {
                return Err(Obstacle::Barriers);
            }
        }
        if !group.has_room_for(node, hidden, self.target, self.flow.has_gates) {
            return Err(Obstacle::Limit);
        }
        let fits = self.room.delay(self.flow, &[position], hidden.map(|it| it.region.memory), to);
        fits.then_some(()).ok_or(Obstacle::Memory)
    }

    /// Whether results stay the same with the node in a group.
    fn check_order(&self, position: usize, node: &Node<'_>, index: usize) -> Result<(), Obstacle> {
        let (flow, to) = (self.flow, self.groups[index].positions[0]);
        if flow.is_parted(position, to) {
            return Err(Obstacle::Loop);
        }
        let shape = node.call.launch.shape();
        if node.views().any(|(view, role, access)| {
            access == Access::Write && (role == Role::Whole || view.shape != shape)
        }) {
            return Err(Obstacle::Stored);
        }
        if flow.nodes[to].is_none_or(|last| last.call.launch.threads != node.call.launch.threads) {
            return Err(Obstacle::Gathered);
        }
        for own in node.bindings() {
            for other in flow.conflicts(&own, position, to) {
                let other = flow.nodes[other].filter(|_| self.group_of[other] == Some(index));
                let other =
                    other.ok_or(if own.writes { Obstacle::Shared } else { Obstacle::Disturbed })?;
                if !other.bindings().all(|theirs| own.agrees_with(&theirs)) {
                    return Err(if own.writes { Obstacle::Gathered } else { Obstacle::Disturbed });
                }
            }
        }
        Ok(())
    }
}

impl Group {
    /// Whether it stays within the device's limits with `node`.
    fn has_room_for(
        &self,
        node: &Node<'_>,
        hidden: Option<View>,
        target: Target<'_>,
        is_gated: bool,
    ) -> bool {
        let limits = &target.device.limits;
        let added = node
            .views()
            .filter(|&(view, role, _)| !self.bound.contains(&(view, role == Role::Whole)));
        let buffers = self.bound.len() + added.count() - usize::from(hidden.is_some());
        // One is kept for push constants that do not fit the device.
        let tables = 1
            + usize::from(node.call.addressed != 0)
            + usize::from(target.probes.any())
            + usize::from(is_gated);
        let bindings = buffers + self.redirects + node.call.redirects.len() + tables;
        let most = [limits.max_sampled_images, limits.max_storage_images, limits.max_samplers];
        self.positions.len() < MAX_NODES
            && self
                .handles_with(node, hidden)
                .iter()
                .zip(most)
                .all(|(&count, most)| count <= most as usize)
            && bindings <= MAX_SET.min(limits.max_storage_buffers as usize)
            && self.members + node.members() + SUPPLIED <= MAX_SET
            && self.data_bytes + node.data_bytes() <= MAX_DATA_BYTES
            && self.work.saturating_add(node.call.work) <= limits.max_submission_work
    }

    fn handles_with(&self, node: &Node<'_>, hidden: Option<View>) -> [usize; 3] {
        let [mut sampled, mut storage, samplers] = self.handles;
        for (image, slot) in node.images() {
            match slot.role {
                Role::Result if Some(image.view) == hidden => sampled = sampled.saturating_sub(1),
                Role::Result => storage += 1,
                _ => sampled += 1,
            }
        }
        [sampled, storage, samplers + node.call.samplers.len()]
    }

    fn add(&mut self, position: usize, node: &Node<'_>, hidden: Option<View>) {
        self.handles = self.handles_with(node, hidden);
        self.positions.push(position);
        for (view, role, _) in node.views() {
            if !self.bound.contains(&(view, role == Role::Whole)) {
                self.bound.push((view, role == Role::Whole));
            }
        }
        self.bound.retain(|(view, _)| Some(*view) != hidden);
        self.redirects += node.call.redirects.len();
        self.members += node.members();
        self.data_bytes += node.data_bytes();
        self.work = self.work.saturating_add(node.call.work);
    }
}
