//! Thread counts that a kernel computed.

use volten_compiler::interface::{Grid, Source};

use super::argument::{Argument, RustType};
use super::list::{List, Size};
use super::relocate;
use crate::error::{Error, Result};
use crate::ir::{Backend, Call, FirstWriter, Groups, Memory, Origin, Unit, View};
use crate::kernel::Kernel;
use crate::kernel::own::SIZE_DISPATCH;
use crate::report::Caller;

/// Hands `call` to `backend`, after a kernel that works its size out from `counts`.
pub(super) fn dispatch<B: Backend>(
    backend: &B,
    kernel: &Kernel,
    call: &mut Call,
    counts: View,
    unit: Unit,
) -> Result<()> {
    let (interface, limits) = (kernel.interface(), &backend.info().limits);
    // The workgroups, the threads and the window each start where a binding can.
    let stride = limits.storage_alignment.max(16);
    let sizes = Memory::new(backend, 2 * stride + 20, FirstWriter::Device)?;

    let mut args = List::default();
    let words = RustType::of::<u32>(None);
    args.push_words("counts", counts.region, backend);
    args.push_words("sizes", sizes.region(), backend);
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
        ("call", Origin::number(call.origins(kernel))),
    ] {
        args.push(name, words, Argument::Value(bytemuck::bytes_of(&value)));
    }
    args.size = Some(Size::Groups([1; 3]));
    let (sizer, mut sizing) = (SIZE_DISPATCH.get()?, Call::default());
    sizing.bind(sizer, &args, backend.id(), backend.info())?;
    relocate::dispatch(backend, sizer, &mut sizing)?;

    let triple = |offset| View::of_words(sizes.region(), offset, 3);
    call.window = Some(View::of_words(sizes.region(), 2 * stride, 5));
    call.launch.groups = Groups::Indirect(triple(0).region);
    for &(member, source) in &kernel.params().supplied {
        let view = match source {
            Source::Groups => triple(2 * stride),
            Source::Threads => triple(stride),
            _ => continue,
        };
        if member >= 64 {
            let reason = "it has too many scalars to take its thread count from a buffer; group them in a struct";
            return Err(Error::Threads {
                kernel: kernel.name().into(),
                reason: reason.into(),
                at: Caller::default(),
            });
        }
        call.redirect(member, view);
    }
    relocate::dispatch(backend, kernel, call)
}
