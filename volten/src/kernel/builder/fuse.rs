//! Joins value kernels that feed each other element by element into one kernel.
//!
//! This works on their SPIR-V, so it needs no compiler and mixes languages.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::link::{Body, Outline, Part, link};
use crate::kernel::interface::{Access, Grid, Role, Shaped, Source, Storage};
use crate::types::Type;
use crate::{Error, Kernel, Result};

/// Names that go in the name of a fused kernel, at most.
const MAX_NAMES: usize = 4;

#[cfg(all(test, feature = "wgsl", feature = "glsl", feature = "derive", feature = "half-2"))]
mod tests;

/// Kernels of one family can be stages of one fused kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Family(u8);

/// What one storage buffer of a stage is connected to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Wire {
    /// The fused kernel's buffer of this index. Indices are dense. Stages share one only if all
    /// of them only read it, in the same role and as the same type.
    Buffer(usize),
    /// For a read-only `Role::Each` buffer: the result of this earlier stage, of the same type.
    Stage(usize),
    /// For a `Role::Result` buffer: only later stages see it.
    Internal,
}

/// One kernel in a fusion, with a wire for each of its storage buffers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stage<'a> {
    pub kernel: &'a Kernel,
    pub wires: &'a [Wire],
}

/// `None` for a kernel that cannot be fused, such as one with images.
pub(crate) fn family(kernel: &Kernel) -> Option<Family> {
    let interface = kernel.interface();
    let is_linear = matches!(interface.grid, Grid::Linear { .. });
    let has_images = !interface.images.is_empty() || !interface.samplers.is_empty();
    (is_linear && !has_images && Body::is_in(kernel.program())).then_some(Family(0))
}

/// One kernel that does what `stages` do in turn on one thread count, with the same rounding.
///
/// Only the last stage writes anything but its result, or has its result wired to a buffer, and no
/// stage reads what another writes except through [`Wire::Stage`]. The `Source::Argument` members
/// of the fused kernel are those of the stages, in order, with their types unchanged. The shape
/// of a buffer wired to a stage is the thread count.
pub(crate) fn fuse(stages: &[Stage<'_>]) -> Result<Kernel> {
    let name = name(stages);
    let invalid = |reason: &str| Error::InvalidKernel {
        kernel: name.clone(),
        reason: format!("its stages cannot be fused: {reason}"),
    };
    let last = stages.last().ok_or_else(|| invalid("there are none"))?;
    let buffers = buffers(stages).map_err(invalid)?;

    let mut bodies = HashMap::new();
    for Stage { kernel, .. } in stages {
        if let Entry::Vacant(entry) = bodies.entry(kernel.id()) {
            entry.insert(Body::recover(kernel.program())?);
        }
    }
    let (mut parts, mut arguments, mut threads) = (Vec::new(), Vec::new(), None);
    for &Stage { kernel, wires } in stages {
        parts.push(Part { body: &bodies[&kernel.id()], wires, first_argument: arguments.len() });
        let interface = kernel.interface();
        for member in interface.members().filter(|member| member.source == Source::Argument) {
            arguments.push((numbered(&member.name, arguments.len()), member.ty.clone()));
        }
        if let Some(Shaped::Buffer(index)) = interface.threads
            && let Wire::Buffer(buffer) = wires[index]
        {
            threads.get_or_insert(Shaped::Buffer(buffer));
        }
    }
    let outline = Outline {
        name: &name,
        buffers,
        images: Vec::new(),
        samplers: Vec::new(),
        arguments,
        threads,
        workgroup_size: last.kernel.interface().workgroup_size,
        is_linear: true,
    };
    Ok(Kernel::new(link(outline, &parts)?))
}

/// The fused kernel's buffers, or how the wires break the contract of [`fuse`].
fn buffers(stages: &[Stage<'_>]) -> Result<Vec<Storage>, &'static str> {
    let (mut buffers, mut results) = (HashMap::<usize, Storage>::new(), HashMap::<_, &Type>::new());
    for (place, Stage { kernel, wires }) in stages.iter().enumerate() {
        let own = &kernel.interface().buffers;
        if own.len() != wires.len() {
            return Err("a stage needs one wire for each buffer");
        }
        for (buffer, &wire) in own.iter().zip(*wires) {
            let writes = buffer.access == Access::Write;
            match wire {
                Wire::Internal if buffer.role == Role::Result => {
                    results.insert(place, &buffer.ty);
                }
                Wire::Stage(earlier)
                    if (buffer.role, writes) == (Role::Each, false)
                        && earlier < place
                        && results.get(&earlier) == Some(&&buffer.ty) => {}
                Wire::Internal | Wire::Stage(_) => {
                    return Err("a wire must lead from a result to a later `each` of its type");
                }
                Wire::Buffer(_) if writes && place + 1 < stages.len() => {
                    return Err("only the last may write to a buffer");
                }
                Wire::Buffer(index) => match buffers.entry(index) {
                    Entry::Vacant(entry) => {
                        let names = vec![numbered(&buffer.names[0], index)];
                        entry.insert(Storage { names, ..buffer.clone() });
                    }
                    Entry::Occupied(mut entry) => {
                        let shared = entry.get_mut();
                        shared.access = shared.access.max(buffer.access);
                        if shared.access == Access::Write
                            || (shared.role, &shared.ty) != (buffer.role, &buffer.ty)
                        {
                            return Err("a shared buffer must be read, and in one way");
                        }
                    }
                },
            }
        }
    }
    let dense: Option<_> = (0..buffers.len()).map(|index| buffers.remove(&index)).collect();
    dense.ok_or("the indices of its buffers have a gap")
}

/// Tells apart what stages call by one name.
fn numbered(name: &str, index: usize) -> String {
    format!("{name}#{index}")
}

fn name(stages: &[Stage<'_>]) -> String {
    let names: Vec<_> = stages.iter().take(MAX_NAMES).map(|stage| stage.kernel.name()).collect();
    match stages.len() - names.len() {
        0 => names.join(" + "),
        more => format!("{} + {more} more", names.join(" + ")),
    }
}
