//! How functions are connected to each other and to a kernel's buffers.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::function::{Function, Signature};
use crate::interface::{Access, ImageSlot, Role, SamplerSlot, Shaped, Storage};
use crate::types::Type;

/// Names that go in the name of a linked kernel, at most.
const MAX_NAMES: usize = 4;

/// The name of a kernel that is made of these.
pub(super) fn name_of(names: &[&str], separator: &str) -> String {
    match names.split_at(names.len().min(MAX_NAMES)) {
        (shown, []) => shown.join(separator),
        (shown, more) => format!("{}{separator}{} more", shown.join(separator), more.len()),
    }
}

/// What one buffer or image of a function is connected to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Wire {
    /// The linked kernel's buffer of this index. Indices are dense, and follow the template's own.
    /// Nodes share one only as the same type, and only if all of them read it whole, or all take their
    /// thread's element. Each then sees what the one before it left there.
    Buffer(usize),
    /// The linked kernel's image of this index. Indices are dense, in the order of first use. Later nodes
    /// share one only to read their thread's pixel, unless the first reads it whole.
    Image(usize),
    /// For a read-only [`Role::Each`]: the result of this earlier node, of the same type.
    Node(usize),
    /// For a [`Role::Result`]: only later nodes and hooks see it.
    Internal,
    /// For a read-only [`Role::Each`]: what the template stores to its hook.
    Stored,
}

impl Function {
    /// The wires that give it a kernel of its own.
    pub fn own_wires(&self) -> Vec<Wire> {
        let Signature { buffers, images, .. } = &self.signature;
        (0..buffers.len()).map(Wire::Buffer).chain((0..images.len()).map(Wire::Image)).collect()
    }
}

/// One call of a function in a linked kernel.
#[derive(Clone, Copy, Debug)]
pub struct Node<'a> {
    pub(super) function: &'a Function,
    pub(super) wires: &'a [Wire],
}

impl<'a> Node<'a> {
    /// `wires` has one for each of the function's buffers, and then for each of its images.
    pub fn new(function: &'a Function, wires: &'a [Wire]) -> Self {
        Self { function, wires }
    }

    pub(super) fn images(&self) -> impl Iterator<Item = (&'a ImageSlot, Wire)> + use<'a> {
        let Signature { buffers, images, .. } = &self.function.signature;
        images.iter().zip(self.wires.iter().copied().skip(buffers.len()))
    }

    /// The types of its buffers that are wired to [`Wire::Stored`].
    pub(super) fn stored_types(&self) -> impl Iterator<Item = &'a Type> + use<'a> {
        let buffers = self.function.signature.buffers.iter().zip(self.wires);
        buffers.filter(|(_, wire)| **wire == Wire::Stored).map(|(buffer, _)| &buffer.ty)
    }

    /// The type of the array that its result would fill, if that is [`Wire::Internal`].
    pub(super) fn internal_result(&self) -> Option<&'a Type> {
        let mut buffers = self.function.signature.buffers.iter().zip(self.wires);
        buffers.find(|(_, wire)| **wire == Wire::Internal).map(|(buffer, _)| &buffer.ty)
    }
}

/// The signature of `nodes` as one function, whose buffers follow `before`. Otherwise, how the wires
/// break the contract of [`link`](super::link()).
pub(super) fn join(nodes: &[Node<'_>], before: &[Storage]) -> Result<Signature, &'static str> {
    let last = &nodes.last().ok_or("there are none")?.function.signature;
    let is_alone = nodes.len() == 1 && before.is_empty();
    // A number tells apart what functions call by one name.
    let name =
        |name: &str, index| if is_alone { name.to_owned() } else { format!("{name}#{index}") };
    let buffers = [before, &buffers(nodes, before.len(), name)?].concat();
    let arguments = nodes.iter().flat_map(|node| &node.function.signature.arguments).enumerate();
    let signatures = || nodes.iter().map(|node| &node.function.signature);
    let threads = nodes.iter().find_map(|node| {
        let own = &node.function.signature;
        match node.wires[match own.threads? {
            Shaped::Buffer(index) => index,
            Shaped::Image(index) => own.buffers.len() + index,
        }] {
            Wire::Buffer(buffer) => Some(Shaped::Buffer(buffer)),
            Wire::Image(image) => Some(Shaped::Image(image)),
            Wire::Node(_) | Wire::Internal | Wire::Stored => None,
        }
    });
    let sampler = |(index, own): (_, &SamplerSlot)| SamplerSlot {
        names: vec![name(&own.names[0], index)],
        ..*own
    };
    let tiled = signatures().rfind(|it| it.has_images());
    Ok(Signature {
        buffers,
        images: images(nodes, name)?,
        samplers: signatures().flat_map(|it| &it.samplers).enumerate().map(sampler).collect(),
        arguments: arguments.map(|(index, (own, ty))| (name(own, index), ty.clone())).collect(),
        threads,
        ..*tiled.unwrap_or(last)
    })
}

/// The images that the wires name.
fn images(
    nodes: &[Node<'_>],
    name: impl Fn(&str, usize) -> String,
) -> Result<Vec<ImageSlot>, &'static str> {
    let mut images = Vec::<ImageSlot>::new();
    for (place, node) in nodes.iter().enumerate() {
        for (image, wire) in node.images() {
            match (wire, image.role) {
                (Wire::Internal, Role::Result) => {}
                (Wire::Node(earlier), Role::Each)
                    if earlier < place
                        && nodes[earlier].images().any(|it| it.1 == Wire::Internal) => {}
                (Wire::Image(index), _) if index == images.len() => {
                    images.push(ImageSlot { names: vec![name(&image.names[0], index)], ..*image });
                }
                (Wire::Image(index), Role::Each)
                    if images.get(index).is_some_and(|it| it.role != Role::Whole) => {}
                _ => return Err("an image is wired to neither a new one nor a pixel"),
            }
        }
    }
    Ok(images)
}

/// The buffers that the wires name, whose indices start at `first`.
fn buffers(
    nodes: &[Node<'_>],
    first: usize,
    name: impl Fn(&str, usize) -> String,
) -> Result<Vec<Storage>, &'static str> {
    let mut buffers = FxHashMap::<usize, Storage>::default();
    for (place, Node { function, wires }) in nodes.iter().enumerate() {
        let own = &function.signature.buffers;
        if own.len() + function.signature.images.len() != wires.len() {
            return Err("a node needs one wire for each buffer and image");
        }
        for (buffer, &wire) in own.iter().zip(*wires) {
            let writes = buffer.access == Access::Write;
            match wire {
                Wire::Internal if buffer.role == Role::Result => {}
                Wire::Node(earlier)
                    if (buffer.role, writes) == (Role::Each, false)
                        && earlier < place
                        && nodes[earlier].internal_result() == Some(&buffer.ty) => {}
                Wire::Stored if (buffer.role, writes) == (Role::Each, false) && first > 0 => {}
                Wire::Internal | Wire::Node(_) | Wire::Image(_) | Wire::Stored => {
                    return Err("a wire must lead from a result to a later `each` of its type");
                }
                Wire::Buffer(_)
                    if writes && buffer.role == Role::Whole && place + 1 < nodes.len() =>
                {
                    return Err("only the last may write to a buffer by index");
                }
                Wire::Buffer(index) => match buffers.entry(index) {
                    Entry::Vacant(entry) => {
                        let names = vec![name(&buffer.names[0], index)];
                        entry.insert(Storage { names, ..buffer.clone() });
                    }
                    Entry::Occupied(mut entry) => {
                        let shared = entry.get_mut();
                        shared.access = shared.access.max(buffer.access);
                        let is_whole = shared.role == Role::Whole;
                        if is_whole && shared.access == Access::Write
                            || (is_whole, &shared.ty) != (buffer.role == Role::Whole, &buffer.ty)
                        {
                            return Err(
                                "a shared buffer must be used in one way, and not written by index",
                            );
                        }
                    }
                },
            }
        }
    }
    let dense: Option<_> =
        (first..first + buffers.len()).map(|index| buffers.remove(&index)).collect();
    dense.ok_or("the indices of its buffers have a gap")
}
