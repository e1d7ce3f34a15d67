//! Makes one dispatch of several.

use std::borrow::Cow;

use volten_compiler::interface::{BlockKind, Role, Source};
use volten_compiler::{Hook, Wire};

use super::super::Target;
use super::flow::{Flow, MAX_SET, Node};
use super::loads::Consumer;
use crate::ir::call::Call;
use crate::ir::operation::{HeldCall, Operation};
use crate::kernel::Kernel;
use crate::kernel::link::link;

/// One dispatch that does what the nodes at `positions` and then `consumer` do, unless they turn out
/// not to link or the result is over a limit. `is_hidden` says of each position whether its result goes unstored.
pub(super) fn join(
    flow: &Flow<'_>,
    (positions, is_hidden): (&[usize], &[bool]),
    consumer: Option<&Consumer<'_>>,
    target: Target<'_>,
) -> Option<Operation<'static>> {
    let device = target.device;
    let nodes: Vec<_> = positions.iter().filter_map(|&position| flow.nodes[position]).collect();
    let mut call = Call::default();
    consumer.inspect(|consumer| call.buffers.clone_from(&consumer.call.buffers));
    let wires = wire(&nodes, |index| is_hidden[positions[index]], &mut call);
    let hooks = consumer.iter().flat_map(|consumer| &consumer.hooks);
    let first = consumer.map_or(0, |it| it.call.buffers.len());
    let source = |&(hook, at): &(Hook, usize)| {
        let loaded = call.buffers[hook.buffer()]?.region;
        let stored =
            call.buffers[first..].iter().position(|it| it.is_some_and(|it| it.region == loaded));
        let node = Wire::Node(positions.partition_point(|&it| it < at));
        Some((hook, stored.map_or(node, |index| Wire::Buffer(first + index))))
    };
    let hooks = hooks.map(source).collect::<Option<Vec<_>>>()?;
    let parts: Vec<_> =
        nodes.iter().zip(&wires).map(|(node, wires)| (node.kernel, &wires[..])).collect();
    let kernel = link(consumer.map(|consumer| (consumer.kernel, &hooks[..])), &parts);
    let kernel =
        kernel.inspect_err(|error| tracing::warn!("left kernels unfused: {error}")).ok()?;

    let consuming = consumer.map(|consumer| (consumer.kernel, consumer.call));
    for (kernel, part) in nodes.iter().map(|node| (node.kernel, node.call)).chain(consuming) {
        (call.at, call.work) = (part.at, call.work.saturating_add(part.work));
        call.parts.extend(part.origins(kernel));
    }
    call.data.resize(kernel.params().data_bytes(), 0);
    let sources =
        nodes.iter().flat_map(|node| arguments(node.kernel).map(move |from| (node, from)));
    for ((node, from), to) in sources.zip(arguments(&kernel)) {
        let bytes = &node.call.data[node.kernel.params().members[from].bytes.clone()];
        call.data[kernel.params().members[to].bytes.clone()].copy_from_slice(bytes);
        if let Some(&(_, view)) = node.call.redirects.iter().find(|(member, _)| *member == from) {
            call.redirect(to, view);
        }
    }
    match consumer {
        None => call.launch_threads(&kernel, nodes[0].call.launch.shape(), &device.limits).ok()?,
        Some(consumer) => {
            call.launch = nodes[0].call.launch;
            call.supply(&kernel);
            take_over(&mut call, &kernel, consumer);
        }
    }
    call.addressed = call.oversized(&kernel, &device.limits);
    fits(&kernel, &call, target, flow.has_gates).then_some(Operation::Dispatch {
        kernel: Cow::Owned(kernel),
        call: HeldCall::Owned(call.into()),
    })
}

/// The wires of each node. It adds what they bind to `call`.
fn wire<'a>(
    nodes: &[Node<'a>],
    is_hidden: impl Fn(usize) -> bool,
    call: &mut Call,
) -> Vec<Vec<Wire>> {
    // What later nodes can share: a view, whether it is indexed, a buffer's type, and its wire.
    let mut known = Vec::<(_, Wire)>::new();
    let wires_of = |(index, node): (usize, &Node<'a>)| {
        call.samplers.extend(&node.call.samplers);
        let types = &node.kernel.interface().buffers;
        let wires = node.views().enumerate().map(|(at, (view, role, _))| {
            let key = (view, role == Role::Whole, types.get(at).map(|it| &it.ty));
            if role == Role::Result && is_hidden(index) {
                known.push((key, Wire::Node(index)));
                return Wire::Internal;
            }
            let image = at.checked_sub(types.len()).map(|at| node.call.images[at]);
            let shared = known
                .iter()
                .rfind(|it| it.0 == key)
                .filter(|_| image.is_none() || role == Role::Each);
            shared.map(|it| it.1).unwrap_or_else(|| {
                let wire = if let Some(image) = image {
                    call.images.push(image);
                    Wire::Image(call.images.len() - 1)
                } else {
                    call.buffers.push(Some(view));
                    Wire::Buffer(call.buffers.len() - 1)
                };
                known.push((key, wire));
                wire
            })
        });
        wires.collect()
    };
    nodes.iter().enumerate().map(wires_of).collect()
}

/// Completes the call of `kernel` with all that the consumer's own had. Its blocks follow the nodes'.
fn take_over(call: &mut Call, kernel: &Kernel, consumer: &Consumer<'_>) {
    let own = consumer.call;
    consumer.hooks.iter().for_each(|(hook, _)| call.buffers[hook.buffer()] = None);
    call.data[kernel.params().blocks[0].end..].copy_from_slice(&own.data);
    let members = kernel.interface().blocks[0].members.len();
    call.redirects.extend(own.redirects.iter().map(|&(member, view)| (members + member, view)));
    call.uniforms.extend(own.uniforms.iter().map(|&(block, view)| (block + 1, view)));
    (call.images, call.samplers) = (own.images.clone(), own.samplers.clone());
    (call.launch, call.window, call.empty) = (own.launch, own.window, own.empty);
}

/// Whether the device can run it.
fn fits(
    kernel: &Kernel,
    call: &Call,
    Target { device, probes, .. }: Target<'_>,
    is_gated: bool,
) -> bool {
    let (interface, limits) = (kernel.interface(), &device.limits);
    let uniforms = interface.blocks.iter().filter(|block| block.kind == BlockKind::Uniform).count();
    // One binding is kept for push constants that do not fit the device.
    let tables = usize::from(call.window.is_some())
        + usize::from(call.addressed != 0)
        + usize::from(kernel.probes().and(probes).any());
    let storage = call.buffers.len() + call.redirects.len() + tables + usize::from(is_gated) + 1;
    call.work <= limits.max_submission_work
        && storage <= limits.max_storage_buffers as usize
        && uniforms <= limits.max_uniform_buffers as usize
        && storage + uniforms + call.images.len() <= limits.max_resources as usize
        && call.redirects.iter().all(|&(member, _)| member < MAX_SET)
        && interface.blocks.iter().all(|block| u64::from(block.size) <= limits.max_uniform_range)
        && interface.features.iter().all(|feature| device.has(feature))
}

/// The indices of the members that a caller supplies.
fn arguments(kernel: &Kernel) -> impl Iterator<Item = usize> {
    let members = kernel.interface().members().enumerate();
    members.filter(|(_, member)| member.source == Source::Argument).map(|(index, _)| index)
}
