//! Thread counts that a kernel computed.

use super::Call;
use crate::args::{HostType, Lent, List, Loan, Name, Size, Unit};
use crate::backend::{Backend, FirstWriter, Memory, View};
use crate::build::embed::Embedded;
use crate::call::Groups;
use crate::kernel::interface::{Grid, Source};
use crate::{Error, Kernel, Result};

// SAFETY: volten's own shader build saved these bytes.
static CLAMP: Embedded = unsafe { Embedded::built_in(volten_shaders::INDIRECT) };

/// Queues a kernel that turns `counts` into workgroup and thread counts within the device's limits,
/// and makes `call` use those. They are in the memory that it gives.
pub(super) fn clamp<B: Backend>(
    backend: &B,
    kernel: &Kernel,
    call: &mut Call,
    counts: View,
    unit: Unit,
) -> Result<Memory<B>> {
    let (interface, limits) = (kernel.interface(), &backend.info().limits);
    // Each of the two triples starts where a binding can.
    let stride = limits.storage_alignment.max(16);
    let sizes = Memory::new(backend, stride + 12, FirstWriter::Device)?;

    let mut args = List::default();
    let words = HostType::of::<u32>(None);
    for (name, view) in
        [("counts", counts), ("sizes", sizes.view((stride as usize / 4 + 3).into()))]
    {
        let loan = Loan { view, owner: backend.id(), is_mutable: true, canvas: None };
        args.push(Name::Static(name), words, Lent::Buffer(loan));
    }
    let unit = if unit == Unit::Groups { interface.workgroup_size } else { [1; 3] };
    for (name, value) in
        [("per_group", interface.workgroup_size), ("max_groups", limits.max_groups), ("unit", unit)]
    {
        args.push(
            Name::Static(name),
            HostType::of::<[u32; 3]>(None),
            Lent::Value(bytemuck::bytes_of(&value)),
        );
    }
    let is_linear = matches!(interface.grid, Grid::Linear { .. });
    for (name, value) in [
        ("axes", counts.shape.count() as u32),
        ("linear", is_linear.into()),
        ("stride", stride as u32 / 4),
    ] {
        args.push(Name::Static(name), words, Lent::Value(bytemuck::bytes_of(&value)));
    }
    args.size = Some(Size::Groups([1; 3]));
    super::run(backend, CLAMP.get()?, &args)?;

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
    Ok(sizes)
}
