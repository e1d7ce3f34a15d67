//! Makes one dispatch of several.

use std::borrow::Cow;

use volten_compiler::interface::{BlockKind, Role, Source};
use volten_compiler::{Hook, Wire};

use super::super::Target;
use super::flow::{Flow, MAX_SET, Node};
use crate::ir::call::Call;
use crate::ir::operation::{HeldCall, Operation};
use crate::ir::region::Region;
use crate::kernel::Kernel;
use crate::kernel::link::link;

/// A dispatch whose hooks are filled, each by the operation at a position.
pub(super) struct Host<'a> {
    pub kernel: &'a Kernel,
    pub call: &'a Call,
    pub hooks: Vec<(Hook, usize)>,
}

/// One dispatch that does what the nodes at `positions` and `host` do, unless they turn out not to link or
/// the result is over a limit. `is_hidden` says of each position whether its result goes unstored.
pub(super) fn join(
    flow: &Flow<'_>,
    (positions, is_hidden): (&[usize], &[bool]),
    host: Option<&Host<'_>>,
    target: Target<'_>,
) -> Option<Operation<'static>> {
    let node =
        |&at: &usize| flow.nodes[at].map(|node| Member { node, at, is_hidden: is_hidden[at] });
    let members: Vec<_> = positions.iter().filter_map(node).collect();
    let (kernel, call) = join_calls(&members, host, target, flow.has_gates)?;
    (call.work <= target.device.limits.max_submission_work).then(|| Operation::Dispatch {
        kernel: Cow::Owned(kernel),
        call: HeldCall::Owned(call.into()),
    })
}

/// A node of a dispatch that is being made, with its position.
pub(super) struct Member<'a> {
    pub node: Node<'a>,
    pub at: usize,
    /// Whether its result goes unstored.
    pub is_hidden: bool,
}

/// The same for calls that need be in no graph. `needs_table` keeps one more binding free.
pub(super) fn join_calls(
    members: &[Member<'_>],
    host: Option<&Host<'_>>,
    target: Target<'_>,
    needs_table: bool,
) -> Option<(Kernel, Call)> {
    let (device, mut call) = (target.device, Call::default());
    host.inspect(|host| call.buffers.clone_from(&host.call.buffers));
    let hooks = host.iter().flat_map(|host| &host.hooks);
    let region = |hook: Hook| Some(host?.call.buffers[hook.buffer()]?.region);
    let stored = hooks.clone().find(|it| it.0.is_store()).and_then(|it| region(it.0));
    let (first, wires) = (call.buffers.len(), wire(members, stored, &mut call));
    let source = |&(hook, at): &(Hook, usize)| {
        let mut buffers = call.buffers[first..].iter();
        let wire = match buffers.position(|it| it.map(|it| it.region) == region(hook)) {
            _ if hook.is_store() => Wire::Stored,
            Some(index) => Wire::Buffer(first + index),
            None => Wire::Node(members.partition_point(|it| it.at < at)),
        };
        (hook, wire)
    };
    let (hooks, nodes) = (Vec::from_iter(hooks.map(source)), members.iter().map(|it| it.node));
    let parts: Vec<_> =
        nodes.clone().zip(&wires).map(|(node, wires)| (node.kernel, &wires[..])).collect();
    let kernel = link(host.map(|host| (host.kernel, &hooks[..])), &parts);
    let kernel =
        kernel.inspect_err(|error| tracing::warn!("left kernels unfused: {error}")).ok()?;

    let own = host.map(|&Host { kernel, call, .. }| Node { kernel, call });
    let (before, after) = if stored.is_some() { (own, None) } else { (None, own) };
    for Node { kernel, call: part } in before.into_iter().chain(nodes.clone()).chain(after) {
        (call.at, call.work) = (part.at, call.work.saturating_add(part.work));
        call.parts.extend(part.origins(kernel));
    }
    call.data.resize(kernel.params().data_bytes(), 0);
    let sources = nodes.flat_map(|node| arguments(node.kernel).map(move |from| (node, from)));
    for ((node, from), to) in sources.zip(arguments(&kernel)) {
        let bytes = &node.call.data[node.kernel.params().members[from].bytes.clone()];
        call.data[kernel.params().members[to].bytes.clone()].copy_from_slice(bytes);
        if let Some(&(_, view)) = node.call.redirects.iter().find(|(member, _)| *member == from) {
            call.redirect(to, view);
        }
    }
    let launch = members[0].node.call.launch;
    match host {
        None => call.launch_threads(&kernel, launch.shape(), &device.limits).ok()?,
        Some(host) => {
            call.launch = launch;
            call.supply(&kernel);
            take_over(&mut call, &kernel, host);
        }
    }
    call.addressed = call.oversized(&kernel, &device.limits);
    fits(&kernel, &call, target, needs_table).then_some((kernel, call))
}

/// The wires of each node, where a store hook stands for `stored`. It adds what they bind to `call`.
fn wire<'a>(members: &[Member<'a>], stored: Option<Region>, call: &mut Call) -> Vec<Vec<Wire>> {
    // What later nodes can share: a view, whether it is indexed, a buffer's type, and its wire.
    let mut known = Vec::<(_, Wire)>::new();
    let wires_of = |(index, &Member { node, is_hidden, .. }): (usize, &Member<'a>)| {
        call.samplers.extend(&node.call.samplers);
        let types = &node.kernel.interface().buffers;
        let wires = node.views().enumerate().map(|(at, (view, role, _))| {
            let key = (view, role == Role::Whole, types.get(at).map(|it| &it.ty));
            if Some(view.region) == stored {
                return Wire::Stored;
            }
            if role == Role::Result && is_hidden {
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
    members.iter().enumerate().map(wires_of).collect()
}

/// Completes the call of `kernel` with all that the host's own had. Its blocks follow the nodes'.
fn take_over(call: &mut Call, kernel: &Kernel, host: &Host<'_>) {
    let own = host.call;
    host.hooks.iter().for_each(|(hook, _)| call.buffers[hook.buffer()] = None);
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
    needs_table: bool,
) -> bool {
    let (interface, limits) = (kernel.interface(), &device.limits);
    let uniforms = interface.blocks.iter().filter(|block| block.kind == BlockKind::Uniform).count();
    // One binding is kept for push constants that do not fit the device.
    let tables = usize::from(call.window.is_some())
        + usize::from(call.addressed != 0)
        + usize::from(kernel.probes().and(probes).any());
    let storage = call.buffers.len() + call.redirects.len() + tables + usize::from(needs_table) + 1;
    storage <= limits.max_storage_buffers as usize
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
