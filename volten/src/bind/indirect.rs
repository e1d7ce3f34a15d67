//! Thread counts that a kernel computed.

use std::sync::OnceLock;

use volten_compiler::interface::{Grid, Source};

use super::argument::{Argument, Borrowed, RustType};
use super::list::{List, Size};
use super::relocate;
use crate::error::{Error, Result};
use crate::ir::{Backend, Call, FirstWriter, Groups, Memory, Unit, View};
use crate::kernel::Kernel;

/// The kernel that turns counts into workgroup and thread counts within the device's limits.
fn clamp() -> Result<&'static Kernel> {
    static CLAMP: OnceLock<Kernel> = OnceLock::new();
    if let Some(kernel) = CLAMP.get() {
        return Ok(kernel);
    }
    // SAFETY: volten's own shader build saved these bytes.
    let kernel = unsafe { Kernel::from_bytes(volten_shaders::INDIRECT) }?;
    Ok(CLAMP.get_or_init(|| kernel.allow_out_of_range()))
}

/// Hands `call` to `backend`, after a kernel that works its size out from `counts`.
pub(super) fn dispatch<B: Backend>(
    backend: &B,
    kernel: &Kernel,
    call: &mut Call,
    counts: View,
    unit: Unit,
) -> Result<()> {
    let (interface, limits) = (kernel.interface(), &backend.info().limits);
    // Each of the two triples starts where a binding can.
    let stride = limits.storage_alignment.max(16);
    let sizes = Memory::new(backend, stride + 12, FirstWriter::Device)?;

    let mut args = List::default();
    let words = RustType::of::<u32>(None);
    for (name, view) in
        [("counts", counts), ("sizes", sizes.view((stride as usize / 4 + 3).into()))]
    {
        let borrowed = Borrowed { view, owner: backend.id(), is_mutable: true, image_desc: None };
        args.push(name, words, Argument::Buffer(borrowed));
    }
    let unit = if unit == Unit::Groups { interface.workgroup_size } else { [1; 3] };
    for (name, value) in
        [("per_group", interface.workgroup_size), ("max_groups", limits.max_groups), ("unit", unit)]
    {
        args.push(
            name,
            RustType::of::<[u32; 3]>(None),
            Argument::Value(bytemuck::bytes_of(&value)),
        );
    }
    let is_linear = matches!(interface.grid, Grid::Linear { .. });
    for (name, value) in [
        ("axes", counts.shape.count() as u32),
        ("linear", is_linear.into()),
        ("stride", stride as u32 / 4),
    ] {
        args.push(name, words, Argument::Value(bytemuck::bytes_of(&value)));
    }
    args.size = Some(Size::Groups([1; 3]));
    let (clamp, mut clamping) = (clamp()?, Call::default());
    clamping.bind(clamp, &args, backend.id(), backend.info())?;
    relocate::dispatch(backend, clamp, &mut clamping)?;

    let triple =
        |offset| View { region: sizes.region().part(offset, 12), shape: 1.into(), is_tail: false };
    call.launch.groups = Groups::Indirect(triple(0).region);
    for &(member, source) in &kernel.params().supplied {
        let view = match source {
            Source::Groups => triple(0),
            Source::Threads => triple(stride),
            _ => continue,
        };
        if member >= 64 {
            let reason = "it has too many scalars to take its thread count from a buffer; group them in a struct";
            return Err(Error::Threads { kernel: kernel.name().into(), reason: reason.into() });
        }
        call.redirect(member, view);
    }
    relocate::dispatch(backend, kernel, call)
}
