//! The linker: puts functions in a template, and so makes a kernel.
//!
//! It works on SPIR-V, so it needs no front end and mixes languages. A linked kernel computes what
//! its parts would have computed one after another, with the same rounding.

mod chain;
#[cfg(feature = "rust")]
mod embed;
mod function;
mod hook;
mod hooked;
mod images;
mod import;
mod loads;
mod map;
mod memory;
pub mod sequence;
mod stores;
mod threads;
mod wires;

#[cfg(feature = "rust")]
pub(crate) use embed::Embedded;
pub use function::Function;
#[cfg(any(feature = "rust", feature = "wgsl", feature = "glsl"))]
pub(crate) use function::{MAX_VALUE_BYTES, Signature};
pub use hook::{Coverage, Hook};
#[cfg(feature = "rust")]
pub(crate) use images::declare as declare_handle;
#[cfg(any(feature = "rust", feature = "wgsl", feature = "glsl"))]
pub(crate) use memory::numbers;
#[cfg(any(feature = "wgsl", feature = "glsl"))]
pub(crate) use memory::parts;
#[cfg(feature = "rust")]
pub(crate) use memory::{declare_buffer, pointer, scalar_type, store, take_apart};
pub use wires::{Node, Wire};

use crate::error::{Error, Result};
use crate::program::Program;

/// A kernel with places for functions.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Template<'a> {
    /// Runs the nodes once for each thread. Any may write to its thread's elements, and the last to any.
    ///
    /// The kernel's buffers and images are those that the wires name, and its arguments and samplers those of the nodes, in
    /// order. The shape of a buffer that is wired to a node is the thread count.
    Map,
    /// A kernel, with each of these hooks filled by a node's internal result, or by what the nodes
    /// leave in a buffer. They run at each load, so they may write only if there is one hook, only to
    /// their thread's elements, and as its [`Coverage`] allows. They have no images.
    ///
    /// A store hook is the only one, and has [`Wire::Stored`]. The nodes then run at each store, in its
    /// place, and write only to their thread's elements.
    ///
    /// The linked kernel has this one's buffers, of which the hooked ones are no longer used, and
    /// then those that the wires name. Before this one's blocks it has a uniform block, with what a
    /// map of the nodes would have in its own.
    Kernel(&'a Program, &'a [(Hook, Wire)]),
}

/// Links `nodes` into `template`. They all have one thread count, and none reads what another writes
/// except through a wire.
///
/// # Errors
///
/// If the wires or the hooks break that contract, or the result is over a limit.
pub fn link(template: Template<'_>, nodes: &[Node<'_>]) -> Result<Program> {
    let mut names: Vec<_> = nodes.iter().map(|node| node.function.name()).collect();
    let mut before = &[][..];
    if let Template::Kernel(program, _) = template {
        names.push(program.name());
        before = &program.interface.buffers;
    }
    let name = wires::name_of(&names, " + ");
    let signature = wires::join(nodes, before).map_err(|reason| Error::InvalidKernel {
        kernel: name.clone(),
        reason: format!("its functions cannot be linked: {reason}"),
    })?;
    match template {
        Template::Map => map::link(&name, signature, nodes),
        Template::Kernel(program, &[(hook, Wire::Stored)]) if hook.is_store() => {
            stores::link(&name, signature, nodes, program, hook)
        }
        Template::Kernel(program, hooks) => loads::link(&name, signature, nodes, program, hooks),
    }
}
