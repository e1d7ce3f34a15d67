//! Joins value kernels that feed each other element by element into one dispatch.
//!
//! Going backwards, a kernel joins the group of its readers if they are all in one. The group runs
//! where its last kernel stood, so nothing in between may write what a joining kernel reads.

use std::collections::HashMap;

use smallvec::SmallVec;

use super::super::graph::Graph;
use crate::backend::{MemoryId, View};
use crate::call::{Call, Groups};
use crate::kernel::KernelId;
use crate::kernel::builder::fuse::{self, Family, Stage, Wire};
use crate::kernel::interface::{Access, Role, Source};
use crate::stream::Operation;
use crate::{Kernel, Limits};

/// The most kernels in one dispatch. Beyond it the saving is slight, and compiling grows slow.
const MAX_STAGES: usize = 32;

/// The most bindings and members: what a `u64` can hold a set of.
const MAX_SET: usize = 64;

/// Room for the members that volten supplies, beyond those of the stages.
const SUPPLIED: usize = 4;

/// A dispatch that can be a stage.
#[derive(Clone, Copy)]
struct Node<'a> {
    kernel: &'a Kernel,
    call: &'a Call,
    family: Family,
}

/// The positions of the operations that write a slot, and that bind it without writing.
#[derive(Clone, Default)]
struct Users {
    writers: SmallVec<[usize; 2]>,
    readers: SmallVec<[usize; 2]>,
}

/// Dispatches that will be one.
#[derive(Default)]
struct Group {
    /// Their positions, last first.
    stages: Vec<usize>,
    /// The buffers that it binds, each with the role that it has there.
    bound: Vec<(View, Role)>,
    redirects: usize,
    members: usize,
}

/// Gives the number of kernels in each dispatch that it made.
pub(super) fn fuse(graph: &mut Graph, limits: &Limits) -> Vec<usize> {
    let mut families = HashMap::new();
    let nodes: Vec<_> =
        graph.operations.iter().map(|operation| Node::of(operation, &mut families)).collect();
    let (mut kernels, mut fused) = (HashMap::new(), Vec::new());
    for Group { mut stages, .. } in group(graph, &nodes, limits).into_iter().rev() {
        stages.reverse();
        let members: Vec<_> = stages.iter().filter_map(|&position| nodes[position]).collect();
        if members.len() > 1 {
            fused.extend(join(&members, &mut kernels, limits).map(|operation| (stages, operation)));
        }
    }

    let sizes = fused.iter().map(|(stages, _)| stages.len()).collect();
    let mut operations: Vec<_> =
        std::mem::take(&mut graph.operations).into_iter().map(Some).collect();
    for (stages, operation) in fused {
        stages.iter().for_each(|&position| operations[position] = None);
        operations[stages[stages.len() - 1]] = Some(operation);
    }
    graph.operations = operations.into_iter().flatten().collect();
    sizes
}

/// The groups, last first.
fn group(graph: &Graph, nodes: &[Option<Node<'_>>], limits: &Limits) -> Vec<Group> {
    let mut users = vec![Users::default(); graph.slots.len()];
    for (position, operation) in graph.operations.iter().enumerate() {
        operation.uses(|region, what| {
            let Users { writers, readers } = &mut users[region.memory.index()];
            if what.is_some_and(|what| what.writes) { writers } else { readers }.push(position);
        });
    }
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
            let is_written_before_the_group_runs = |slot: MemoryId| {
                let writers = &users[slot.index()].writers;
                let next = writers.get(writers.partition_point(|&writer| writer <= position));
                next.is_some_and(|&writer| writer <= group.stages[0])
            };
            let mut is_disturbed = false;
            node.call.accesses(node.kernel, |region, _| {
                is_disturbed |= is_written_before_the_group_runs(region.memory)
            });

            let added = node.inputs().filter(|input| !group.bound.contains(input)).count();
            let bindings =
                group.bound.len() - 1 + added + group.redirects + node.call.redirects.len();
            let fits = group.stages.len() < MAX_STAGES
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
        group.stages.push(position);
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

impl<'a> Node<'a> {
    fn of(
        operation: &'a Operation,
        families: &mut HashMap<KernelId, Option<Family>>,
    ) -> Option<Self> {
        let Operation::Dispatch { kernel, call } = operation else { return None };
        let family = (*families.entry(kernel.id()).or_insert_with(|| fuse::family(kernel)))?;
        let is_plain = matches!(call.launch.groups, Groups::Direct(_))
            && call.empty == 0
            && call.uniforms.is_empty()
            && !call.has_images();
        (is_plain && call.buffers.iter().all(Option::is_some)).then_some(Self {
            kernel,
            call,
            family,
        })
    }

    fn views(&self) -> impl Iterator<Item = (View, Role, Access)> + use<'a> {
        let buffers = self.call.buffers.iter().flatten().zip(&self.kernel.interface().buffers);
        buffers.map(|(view, storage)| (*view, storage.role, storage.access))
    }

    fn inputs(&self) -> impl Iterator<Item = (View, Role)> + use<'a> {
        self.views()
            .filter(|(.., access)| *access != Access::Write)
            .map(|(view, role, _)| (view, role))
    }

    /// Its members that no other stage can share.
    fn members(&self) -> usize {
        self.kernel
            .interface()
            .members()
            .filter(|member| matches!(member.source, Source::Argument | Source::Shape(_)))
            .count()
    }

    /// Its result, if that is all it writes, and is a whole temporary with an element a thread.
    fn sole_result(&self, graph: &Graph) -> Option<View> {
        let result = self.call.buffers[self.kernel.params().result?]?;
        let writes = self.views().filter(|(.., access)| *access == Access::Write).count();
        let is_own = graph.is_temporary(result.region.memory) && graph.is_whole(result.region);
        (writes == 1 && is_own && result.shape == self.call.launch.shape()).then_some(result)
    }

    /// Whether each of its threads takes just that element of `result` which its twin in `producer`
    /// made, as the same type.
    fn takes_each_of(&self, producer: &Self, result: View) -> bool {
        let made = producer
            .kernel
            .params()
            .result
            .map(|index| &producer.kernel.interface().buffers[index].ty);
        let buffers = self.call.buffers.iter().flatten().zip(&self.kernel.interface().buffers);
        self.family == producer.family
            && self.call.launch.threads == producer.call.launch.threads
            && self
                .call
                .redirects
                .iter()
                .all(|(_, view)| view.region.memory != result.region.memory)
            && buffers.filter(|(view, _)| view.region.memory == result.region.memory).all(
                |(view, storage)| {
                    *view == result && storage.role == Role::Each && Some(&storage.ty) == made
                },
            )
    }
}

/// The kernels and wires that a fused kernel was made of.
type Recipe = Vec<(KernelId, Vec<Wire>)>;

/// One dispatch that does what `nodes` do in turn, unless the kernels turn out not to link.
fn join(
    nodes: &[Node<'_>],
    kernels: &mut HashMap<Recipe, Option<Kernel>>,
    limits: &Limits,
) -> Option<Operation> {
    let (mut bound, mut results, mut recipe) = (Vec::new(), Vec::new(), Recipe::new());
    for (index, node) in nodes.iter().enumerate() {
        let mut wires = Vec::new();
        for (&view, storage) in
            node.call.buffers.iter().flatten().zip(&node.kernel.interface().buffers)
        {
            let binding = (view, storage.role, &storage.ty, storage.access == Access::Write);
            wires.push(if storage.role == Role::Result && index + 1 < nodes.len() {
                results.push(view);
                Wire::Internal
            } else if let Some(stage) = results.iter().position(|result| *result == view) {
                Wire::Stage(stage)
            } else {
                Wire::Buffer(bound.iter().position(|other| *other == binding).unwrap_or_else(
                    || {
                        bound.push(binding);
                        bound.len() - 1
                    },
                ))
            });
        }
        recipe.push((node.kernel.id(), wires));
    }
    let kernel = kernels.entry(recipe).or_insert_with_key(|recipe| {
        let stages: Vec<_> = nodes
            .iter()
            .zip(recipe)
            .map(|(node, (_, wires))| Stage { kernel: node.kernel, wires })
            .collect();
        fuse::fuse(&stages)
            .inspect_err(|error| tracing::warn!("left kernels unfused: {error}"))
            .ok()
    });
    let kernel = kernel.clone()?;

    let mut call = Box::<Call>::default();
    call.buffers.extend(bound.iter().map(|&(view, ..)| Some(view)));
    call.data.resize(kernel.params().data_bytes(), 0);
    let sources =
        nodes.iter().flat_map(|node| arguments(node.kernel).map(move |from| (node, from)));
    for ((node, from), to) in sources.zip(arguments(&kernel)) {
        let bytes = &node.call.data[node.kernel.params().members[from].bytes.clone()];
        call.data[kernel.params().members[to].bytes.clone()].copy_from_slice(bytes);
        if let Some(&(_, view)) = node.call.redirects.iter().find(|(member, _)| *member == from) {
            call.redirect((to < MAX_SET).then_some(to)?, view);
        }
    }
    call.launch_threads(&kernel, nodes[0].call.launch.shape(), limits).ok()?;
    let fits = call.buffers.len() + call.redirects.len() < limits.max_storage_buffers as usize;
    fits.then_some(Operation::Dispatch { kernel, call })
}

/// The indices of the members that a caller gives.
fn arguments(kernel: &Kernel) -> impl Iterator<Item = usize> {
    let members = kernel.interface().members().enumerate();
    members.filter(|(_, member)| member.source == Source::Argument).map(|(index, _)| index)
}
