//! What a caller must give a kernel, as the fields of a Rust struct.

use volten_compiler::interface::{Access, ImageKind};

use super::names::identifier;
use super::types::{Rust, Types};
use crate::kernel::{Kernel, Target};

/// One field.
pub(super) struct Argument {
    /// The name by which the kernel knows it.
    pub name: String,
    pub field: String,
    pub kind: Kind,
}

/// What a field takes, with the type of the value or of the buffer's elements.
pub(super) enum Kind {
    Read(Rust),
    Write(Rust),
    Value(Rust),
    /// A value whose Rust type goes on, as padding, after this many bytes.
    Padded(Rust, u32),
    ReadImage,
    WriteImage,
    /// An image with its sampler.
    Sampled,
    Sampler,
}

/// The bindings and the members of blocks that the kernel's code uses, each under the best name
/// that means it alone.
pub(super) fn of(kernel: &Kernel, types: &mut Types) -> Result<Vec<Argument>, String> {
    let (interface, params) = (kernel.interface(), kernel.params());
    let mut arguments = Vec::new();
    for &target in &params.required {
        let (names, alias, kind) = match target {
            Target::Buffer(index) => {
                let buffer = &interface.buffers[index];
                let kind = if buffer.access == Access::Write { Kind::Write } else { Kind::Read };
                (buffer.names.clone(), None, kind(types.element(&buffer.ty, kernel.name())?))
            }
            Target::Member(index) => {
                let place = &params.members[index];
                let block = &interface.blocks[place.block];
                let member = &block.members[place.index];
                let qualified = block.names.iter().map(|block| format!("{block}.{}", member.name));
                let names = [member.name.clone()].into_iter().chain(qualified).collect();
                // A uniform that is no struct is a block and its only member, under one name.
                let is_block = block.members.len() == 1 && member.offset == 0;
                let alias = is_block.then_some(Target::Block(place.block));
                let ((ty, size), used) =
                    (types.value(&member.ty, kernel.name())?, member.ty.size());
                (names, alias, if size > used { Kind::Padded(ty, used) } else { Kind::Value(ty) })
            }
            Target::Image(index) => {
                let image = &interface.images[index];
                let kind = match (image.kind, image.access) {
                    (ImageKind::Combined, _) => Kind::Sampled,
                    (_, Access::Write) => Kind::WriteImage,
                    _ => Kind::ReadImage,
                };
                (image.names.clone(), None, kind)
            }
            Target::Sampler(index) => {
                (interface.samplers[index].names.clone(), None, Kind::Sampler)
            }
            Target::Block(_) => continue,
        };
        let means_it = |name: &&String| {
            let param = params.find(name).filter(|param| !param.is_ambiguous);
            param.is_some_and(|param| param.target == target || Some(param.target) == alias)
        };
        let Some(name) = names.iter().find(means_it) else {
            return Err(format!("two of its arguments are named `{}`; rename one", names[0]));
        };
        arguments.push(Argument { name: name.clone(), field: identifier(name), kind });
    }
    match super::repeated(arguments.iter().map(|argument| &argument.field)) {
        Some(field) => Err(format!("two of its arguments are `{field}` in Rust; rename one")),
        None => Ok(arguments),
    }
}
