//! Lets any of the names at a binding bind it.
//!
//! A variable that the entry point does not use may be another entry point's, so it has an optional
//! slot of its own unless its type is that of the one in use. A call that fills only such a slot
//! means the binding.

use super::errors;
use super::list::{Entry, List};
use crate::error::Result;
use crate::kernel::{Kernel, Param, Target};

/// The argument that stands for `missing`, and the name under which it was given.
#[cold]
pub(super) fn find<'a>(
    kernel: &'a Kernel,
    args: &'a List,
    missing: Target,
) -> Result<(&'a Entry, &'a Param)> {
    let wanted = kernel.params().whole(missing);
    let is_alias = |param: &&Param| {
        param.target != wanted
            && std::mem::discriminant(&param.target) == std::mem::discriminant(&wanted)
            && place(kernel, wanted).is_some_and(|it| place(kernel, param.target) == Some(it))
    };
    let mut given = (args.entries().iter()).filter_map(|entry| {
        Some((entry, kernel.params().find(args.name(entry)).filter(is_alias)?))
    });
    match (given.next(), given.next()) {
        (None, _) => Err(errors::missing(kernel, missing)),
        (Some(only), None) => Ok(only),
        (_, Some((_, second))) => Err(errors::repeated(kernel, &second.name)),
    }
}

/// The last name of a complete shader's variable, which spells its set and binding.
fn place(kernel: &Kernel, target: Target) -> Option<&String> {
    let interface = kernel.interface();
    match target {
        Target::Buffer(index) => interface.buffers[index].names.last(),
        Target::Block(index) => interface.blocks[index].names.last(),
        Target::Image(index) => interface.images[index].names.last(),
        Target::Sampler(_) | Target::Member(_) => None,
    }
}
